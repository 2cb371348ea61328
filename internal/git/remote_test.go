package git_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/drover/drover/internal/forge/forgetest/gitserver"
	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/testenv"
)

func TestFetch_DoesNotSendCredentialsToRedirectHost(t *testing.T) {
	repository := gitserver.New(t, gitserver.Options{}).Handler(gitserver.Hooks{Authenticate: func(string) string { return "anyone" }})
	var leaked atomic.Bool
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		leaked.CompareAndSwap(false, r.Header.Get("Authorization") != "")
		repository.ServeHTTP(w, r)
	}))
	defer other.Close()
	origin := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, other.URL+r.URL.RequestURI(), http.StatusFound)
	}))
	defer origin.Close()
	checkout := git.Checkout{Root: t.TempDir(), Origin: origin.URL + "/shop.git"}
	mirror, err := git.OpenMirror(t.Context(), filepath.Join(t.TempDir(), "mirror"), checkout, git.Credentials{URL: origin.URL, User: "drover", Password: "token"})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := mirror.Fetch(t.Context()); err != nil || leaked.Load() {
		t.Errorf("got %v and leaked credentials = %t, expected neither", err, leaked.Load())
	}
}

func TestMirror_RenewsRejectedPassword(t *testing.T) {
	testenv.SkipIfShort(t)
	var version atomic.Int64 // of the only password that the server accepts
	getPassword := func() string { return fmt.Sprint("token-", version.Load()) }
	origin := httptest.NewServer(gitserver.New(t, gitserver.Options{}).Handler(gitserver.Hooks{
		Authenticate: func(password string) string { return map[string]string{getPassword(): "drover"}[password] },
		CanPush:      func(string) bool { return true }, OnPush: func(string) {},
	}))
	defer origin.Close()
	cached, renewalErr := getPassword(), error(nil)
	login := git.Credentials{URL: origin.URL, User: "drover", RenewPassword: func(_ context.Context, rejected string) (string, error) {
		if rejected == cached && renewalErr != nil {
			return "", renewalErr
		} else if rejected == cached {
			cached = getPassword()
		}
		return cached, nil
	}}
	ctx := t.Context()
	mirror, err := git.OpenMirror(ctx, filepath.Join(t.TempDir(), "mirror"), git.Checkout{Root: t.TempDir(), Origin: origin.URL + "/shop.git"}, login)
	if err != nil {
		t.Fatal(err)
	}
	commit, err := mirror.WriteRecordCommit(ctx, "note", nil)
	if err != nil {
		t.Fatal(err)
	}
	version.Add(1)
	if err := mirror.Push(ctx, []git.RefUpdate{{Ref: "refs/heads/main", New: commit}}); err != nil {
		t.Errorf("Push: %v", err)
	}
	version.Add(1)
	if refs, err := mirror.Fetch(ctx); refs["refs/heads/main"].ID != commit {
		t.Errorf("Fetch: got %v and %v, expected main at %s", refs, err, commit)
	}
	version.Add(1)
	renewalErr = errors.New("the key was revoked")
	if _, err := mirror.Fetch(ctx); !errors.Is(err, renewalErr) {
		t.Errorf("Fetch: got %v, expected the renewal's error", err)
	}
}
