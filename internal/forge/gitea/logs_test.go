package gitea_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/forge/gitea"
)

// countingWriter counts the bytes written and discards them.
type countingWriter int

func (c *countingWriter) Write(p []byte) (int, error) {
	*c += countingWriter(len(p))
	return len(p), nil
}

// The responses follow Forgejo's source. The log exceeds the size limit for buffered responses.
func TestCheckLog_StreamsForgejoJobLog(t *testing.T) {
	t.Parallel()
	const api, page, megabytes = "/api/v1/repos/acme/shop/actions", "/acme/shop/actions/runs/3/jobs/1", 65
	newRepeatHandler := func(text string, count int) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			for range count {
				_, _ = io.WriteString(w, text)
			}
		})
	}
	log := newRepeatHandler(strings.Repeat("x", 1<<20), megabytes)
	for name, routes := range map[string]map[string]http.Handler{
		"with jobs in the API": {api + "/runs/70/jobs": newRepeatHandler(`[{"id": 800}, {"id": 801}]`, 1), api + "/jobs/801/logs": log},
		"without": {
			page: http.RedirectHandler(page+"/attempt/2", http.StatusTemporaryRedirect), page + "/attempt/2": newRepeatHandler("<html>", 1),
			page + "/attempt/2/logs": log,
		},
	} {
		mux := http.NewServeMux()
		mux.Handle(api+"/runs", newRepeatHandler(`{"workflow_runs": [{"id": 70, "html_url": "https://git.invalid/acme/shop/actions/runs/3"}]}`, 1))
		for path, handler := range routes {
			mux.Handle(path, handler)
		}
		server := httptest.NewServer(mux)
		t.Cleanup(server.Close)
		f, err := gitea.New(gitea.Options{URL: server.URL, Repo: "acme/shop", Token: "made-up"})
		requireNoError(t, err)
		var actual countingWriter
		if err := f.WriteCheckLog(t.Context(), forge.Check{URL: server.URL + page, RunID: "abc/1", Description: "Failing"}, &actual); err != nil || actual != megabytes<<20 {
			t.Errorf("%s: got %d bytes, %v", name, actual, err)
		}
	}
}
