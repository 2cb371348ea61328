package basebranch

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// fakeRemote has the branches main and release.
type fakeRemote struct {
	defaultBranch              string
	defaultBranchErr, fetchErr error
}

func (r *fakeRemote) newResolver(configured string) *Resolver {
	return &Resolver{
		Configured:       configured,
		GetDefaultBranch: func(context.Context) (string, error) { return r.defaultBranch, r.defaultBranchErr },
		FetchBranches: func(context.Context) (map[string]string, error) {
			return map[string]string{"main": "aaa", "release": "bbb"}, r.fetchErr
		},
	}
}

func assertName(t *testing.T, getName func(context.Context) (string, error), expected string) {
	t.Helper()
	if actual, err := getName(t.Context()); actual != expected || err != nil {
		t.Errorf("got %q, %v, expected %q", actual, err, expected)
	}
}

func TestResolver_UsesConfiguredBaseWithoutQueryingRemote(t *testing.T) {
	remote := fakeRemote{defaultBranchErr: io.EOF}
	resolver := remote.newResolver("release")
	assertName(t, resolver.GetName, "release")
	assertName(t, resolver.RefreshName, "release")
	if configured, unset := resolver.IsExplicit(), remote.newResolver("").IsExplicit(); !configured || unset {
		t.Errorf("got IsExplicit %t with a base and %t without, expected true and false", configured, unset)
	}
}

func TestGetName_CachesDefaultBranchUntilTTLExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		remote := fakeRemote{defaultBranch: "main"}
		resolver := remote.newResolver("")
		assertName(t, resolver.GetName, "main")
		remote.defaultBranch = "release"
		time.Sleep(defaultBranchTTL - time.Second)
		assertName(t, resolver.GetName, "main")
		time.Sleep(time.Second)
		assertName(t, resolver.GetName, "release")
	})
}

func TestGetName_DoesNotCacheErrors(t *testing.T) {
	remote := fakeRemote{defaultBranchErr: io.EOF}
	resolver := remote.newResolver("")
	if _, err := resolver.GetName(t.Context()); !errors.Is(err, io.EOF) {
		t.Errorf("got the error %v, expected %v", err, io.EOF)
	}
	remote = fakeRemote{defaultBranch: "main"}
	assertName(t, resolver.GetName, "main")
}

func TestRefreshName_BypassesAndUpdatesCache(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		remote := fakeRemote{defaultBranch: "main"}
		resolver := remote.newResolver("")
		assertName(t, resolver.GetName, "main")
		remote.defaultBranch = "release"
		assertName(t, resolver.RefreshName, "release")
		remote.defaultBranch = "main"
		assertName(t, resolver.GetName, "release")
	})
}

func TestFetchTip_ReturnsNameAndTipOfBase(t *testing.T) {
	remote := fakeRemote{defaultBranch: "release"}
	if name, tip, err := remote.newResolver("").FetchTip(t.Context()); name != "release" || tip != "bbb" || err != nil {
		t.Errorf("got %q, %q, %v, expected release at bbb", name, tip, err)
	}
}

func TestFetchTip_ReturnsRemoteErrors(t *testing.T) {
	for _, remote := range []fakeRemote{{defaultBranch: "main", fetchErr: io.EOF}, {defaultBranchErr: io.EOF}} {
		if _, _, err := remote.newResolver("").FetchTip(t.Context()); !errors.Is(err, io.EOF) {
			t.Errorf("%+v: got the error %v, expected %v", remote, err, io.EOF)
		}
	}
}

func TestFetchTip_NamesMissingBranch(t *testing.T) {
	if _, _, err := new(fakeRemote).newResolver("develop").FetchTip(t.Context()); err == nil || !strings.Contains(err.Error(), "develop") {
		t.Errorf("got the error %v, expected one that names develop", err)
	}
}
