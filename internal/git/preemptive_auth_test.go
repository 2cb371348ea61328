package git

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/drover/drover/internal/forge/forgetest/gitserver"
	"github.com/drover/drover/internal/testenv"
)

// With -v, this test prints the request counts that docs/performance.md states.
func TestPreemptiveAuth_SavesOneRequestPerCommand(t *testing.T) {
	testenv.SkipIfShort(t)
	repository := gitserver.New(t, gitserver.Options{}).Handler(gitserver.Hooks{
		Authenticate: func(password string) string { return map[string]string{"token": "drover"}[password] },
		CanPush:      func(string) bool { return true }, OnPush: func(string) {},
	})
	var requestCount atomic.Int64
	origin := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requestCount.Add(1)
		repository.ServeHTTP(w, r)
	}))
	defer origin.Close()
	ctx := t.Context()
	mirror, err := OpenMirror(ctx, filepath.Join(t.TempDir(), "mirror"), Checkout{Root: t.TempDir(), Origin: origin.URL + "/shop.git"},
		Credentials{URL: origin.URL, User: "drover", Password: "token"})
	if err != nil {
		t.Fatal(err)
	}
	countRequests := func(ref string) (pushCount, fetchCount int64) {
		commit, err := mirror.WriteRecordCommit(ctx, ref, nil)
		if err == nil {
			err = mirror.Push(ctx, []RefUpdate{{Ref: ref, New: commit}})
		}
		if err != nil {
			t.Fatal(err)
		}
		pushCount = requestCount.Swap(0)
		if _, err := mirror.Fetch(ctx); err != nil {
			t.Fatal(err)
		}
		return pushCount, requestCount.Swap(0)
	}

	headerPush, headerFetch := countRequests("refs/heads/header")
	mirror.isRedirected.Store(true)
	helperPush, helperFetch := countRequests("refs/heads/helper")

	t.Logf("requests with the header: push %d, fetch %d; with the helper: push %d, fetch %d", headerPush, headerFetch, helperPush, helperFetch)
	if headerPush >= helperPush || headerFetch >= helperFetch {
		t.Error("got no fewer requests with the header, expected fewer than with the helper")
	}
}
