package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/secret"
	"github.com/drover/drover/internal/store"
)

func assertFileContent(t *testing.T, path, expected string) {
	t.Helper()
	if actual, err := os.ReadFile(path); err != nil || string(actual) != expected {
		t.Errorf("%s: got %q (error: %v), expected %q", path, actual, err, expected)
	}
}

func TestRecorder_StoresCallWithLogAndPrompt(t *testing.T) {
	runWithLayers(t, func(t *testing.T, f *layersFixture) {
		usage, startedAt := job.Usage{USD: 1, InputTokens: 20, OutputTokens: 3}, time.Now()
		f.execute = func(_ context.Context, _ Spec, progress Progress) (Outcome, error) {
			fmt.Fprintln(progress.Output, "editing tax.go")
			for _, total := range []job.Usage{usage, usage, {}} {
				progress.OnUsage(total)
			}
			time.Sleep(time.Minute)
			return doneOutcome, nil
		}
		var echo strings.Builder
		var totals []job.Usage

		_, err := New(f, f.options).RunAgent(t.Context(), newImplementerSpec("step"), Progress{Output: &echo, OnUsage: func(total job.Usage) { totals = append(totals, total) }})

		expected := store.Call{
			ID: 1, Job: "1", Issue: "2", Role: "implementer", Agent: "claude", Model: "large", Attempt: 3,
			StartedAt: startedAt, EndedAt: startedAt.Add(time.Minute), Outcome: "done", Usage: usage, Action: "editing tax.go",
		}
		assertNoDiff(t, "the error", err, nil)
		assertNoDiff(t, "the records", f.listRecords(), []store.Call{expected})
		assertNoDiff(t, "the reported totals", totals, []job.Usage{usage})
		assertNoDiff(t, "the echo", echo.String(), "editing tax.go\n")
		logPath := f.options.Store.LogPath(expected)
		assertFileContent(t, logPath, "editing tax.go\n")
		assertFileContent(t, strings.TrimSuffix(logPath, ".log")+".brief.md", "Add tax.")
	})
}

func TestRecorder_StoresChecks(t *testing.T) {
	runWithLayers(t, func(t *testing.T, f *layersFixture) {
		_, err := New(f, f.options).RunChecks(t.Context(), CheckSpec{Job: "1", Attempt: 3, Commands: []string{"make test"}}, Progress{})

		expected := store.Call{ID: 1, Job: "1", Issue: "1", Role: "checks", Attempt: 3, StartedAt: time.Now(), EndedAt: time.Now(), Outcome: "`make test` failed"}
		assertNoDiff(t, "the error", err, nil)
		assertNoDiff(t, "the records", f.listRecords(), []store.Call{expected})
		assertFileContent(t, f.options.Store.LogPath(expected), "1 test failed\n")
	})
}

func TestRecorder_RedactsError(t *testing.T) {
	runWithLayers(t, func(t *testing.T, f *layersFixture) {
		const token = "a-token-that-this-machine-knows"
		f.options.Redact = secret.NewFinder(token).Redact
		f.execute = func(context.Context, Spec, Progress) (Outcome, error) {
			return Outcome{}, errors.New("rejected " + token)
		}

		if _, err := New(f, f.options).RunAgent(t.Context(), newImplementerSpec("step"), Progress{}); err == nil {
			t.Error("got no error, expected that of the executor")
		}

		assertNoDiff(t, "the recorded outcome", f.listRecords()[0].Outcome, "failed: rejected [redacted]")
	})
}

func TestLog_RetainsHeadAndTailOfLongOutput(t *testing.T) {
	runWithLayers(t, func(t *testing.T, f *layersFixture) {
		head, tail := strings.Repeat("h", maxLogHeadBytes), strings.Repeat("t", maxLogTailBytes)
		f.execute = func(_ context.Context, _ Spec, progress Progress) (Outcome, error) {
			fmt.Fprint(progress.Output, head, "middle", tail)
			return doneOutcome, nil
		}

		f.runCall(newImplementerSpec("step"))

		if actual, _ := os.ReadFile(f.options.Store.LogPath(f.listRecords()[0])); string(actual) != head+"\n[… 6 bytes omitted …]\n"+tail {
			t.Errorf("got a log of %d bytes, expected the head, a notice and the tail", len(actual))
		}
	})
}
