package fleet_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/config"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/fleet"
	"github.com/drover/drover/internal/fleet/fleettest"
	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/runner"
	"github.com/drover/drover/internal/runner/runnertest"
	"github.com/drover/drover/internal/testenv"
)

// fixture is a Dispatcher on its own task queue, for a repository with the commit base.
type fixture struct {
	*testing.T
	temporal   *fleettest.Server
	dispatcher *fleet.Dispatcher
	base       string
}

func TestFleet_OnTemporal(t *testing.T) {
	testenv.SkipIfShort(t)
	program := testenv.RequireProgram(t, "temporal")
	if !testenv.RunInLoopbackNamespace(t) { // no other process can take the server's ports
		return
	}
	t.Setenv(fleet.SecretVariable, "made-up-secret-of-the-tests-own-fleet")
	temporal, err := fleettest.StartServer(program, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer temporal.Stop()
	for name, test := range map[string]func(*fixture){
		"transfers large and LFS files between workers": testTransfersFilesBetweenWorkers,
		"returns the edits of a canceled call":          testReturnsEditsOfCanceledCall,
		"streams usage and stops a call at its budget":  testStopsCallAtBudget,
		"reports why it is unavailable":                 testReportsUnavailability,
	} {
		t.Run(name, func(t *testing.T) {
			repository := runnertest.NewRepository(t)
			f := &fixture{T: t, temporal: temporal, base: repository.CreateCommit(`echo '*.bin filter=lfs -text' >.gitattributes`)}
			f.useNewTaskQueue(repository.OpenMirror())
			test(f)
		})
	}
}

// useNewTaskQueue replaces the dispatcher with one whose task queue no worker has polled.
func (f *fixture) useNewTaskQueue(mirror *git.Mirror) {
	f.dispatcher = &fleet.Dispatcher{
		Config: config.Fleet{Address: f.temporal.Address, Namespace: "default", TaskQueue: rand.Text(), Heartbeat: config.Duration{Duration: time.Hour}},
		Mirror: mirror, GetRepositorySpec: func() (fleet.RepositorySpec, error) { return fleet.RepositorySpec{Git: mirror.Config()}, nil },
	}
	f.Cleanup(f.dispatcher.Close)
}

func (f *fixture) requireNoError(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// startWorker starts a worker with an empty mirror, whose agent is run.
func (f *fixture) startWorker(run runnertest.AgentFunc) (stop func()) {
	mirror, err := git.OpenMirrorWithConfig(f.Context(), filepath.Join(f.TempDir(), "mirror.git"), f.TempDir(), f.dispatcher.Mirror.Config())
	f.requireNoError(err)
	local, db := runnertest.NewRunner(f.T, runnertest.NewLocalRunner(f.T, mirror), run)
	worker := &fleet.Worker{
		Config: f.dispatcher.Config, Parallel: 1, ListSecrets: func() []string { return nil }, Events: func(event.Event) {},
		AcquireRunner: func(context.Context, fleet.RepositorySpec) (fleet.Repository, func(), error) {
			return fleet.Repository{Runner: local, Mirror: mirror, Store: db}, func() {}, nil
		},
	}
	ctx, cancel := context.WithCancel(f.Context())
	var running sync.WaitGroup
	running.Go(func() {
		if err := worker.Run(ctx); err != nil {
			f.Error(err)
		}
	})
	return func() {
		cancel()
		running.Wait()
	}
}

// sendCall runs script as the implementer on the base.
func (f *fixture) sendCall(ctx context.Context, script string, output io.Writer, onUsage func(job.Usage)) runner.Outcome {
	spec := runnertest.NewSpec(job.Implementer, f.base, script)
	response, err := f.dispatcher.Send(ctx, spec.ID, runner.Request{Call: &spec},
		runner.Callbacks{Output: output, OnUsage: onUsage, StoreResponse: func(runner.Response) error { return nil }})
	f.requireNoError(err)
	return response.Outcome
}

func ignoreUsage(job.Usage) {}

func testTransfersFilesBetweenWorkers(f *fixture) {
	testenv.RequireProgram(f, "git-lfs")
	defer f.startWorker(runnertest.RunPromptInShell)()
	outcome := f.sendCall(f.Context(), `head -c 20000000 /dev/zero >large; echo blue >logo.bin`, io.Discard, ignoreUsage)
	mirror := f.dispatcher.Mirror
	head, err := mirror.CreateCommit(f.Context(), outcome.Changeset.Tree, []string{f.base}, "Change")
	f.requireNoError(err)
	if hashes, err := mirror.ListLFSObjects(f.Context(), f.base, head); len(hashes) != 1 {
		f.Errorf("got the LFS objects %q and the error %v, expected one object", hashes, err)
	}

	f.useNewTaskQueue(mirror)
	defer f.startWorker(runnertest.RunPromptInShell)()
	remote := runner.RemoteRunner{Send: f.dispatcher.Send}
	result, err := remote.RunChecks(f.Context(), runner.CheckSpec{Base: f.base, Commit: head, Commands: []string{`test $(wc -c <large) = 20000000 && grep -x blue logo.bin`}}, runner.Progress{})
	if err != nil || result.CommandError != nil {
		f.Errorf("got %#v and the error %v, expected the checks to pass", result.CommandError, err)
	}
}

// triggerWriter calls onMatch when its output contains text.
type triggerWriter struct {
	text    string
	onMatch func()
	output  strings.Builder
}

func (w *triggerWriter) Write(p []byte) (int, error) {
	if w.output.Write(p); strings.Contains(w.output.String(), w.text) {
		w.onMatch()
	}
	return len(p), nil
}

func testReturnsEditsOfCanceledCall(f *fixture) {
	defer f.startWorker(runnertest.RunPromptInShell)()
	ctx, cancel := context.WithCancel(f.Context())
	defer cancel()

	outcome := f.sendCall(ctx, `echo half >half.txt; echo still working; sleep 3600`, &triggerWriter{text: "still working", onMatch: cancel}, ignoreUsage)

	if files, err := f.dispatcher.Mirror.ListFiles(f.Context(), outcome.Changeset.Tree, "half.txt"); !outcome.Interrupted || len(files) != 1 {
		f.Errorf("got the outcome %q with the files %v (%v), expected an interruption with half.txt", outcome, files, err)
	}
}

func testStopsCallAtBudget(f *fixture) {
	received := make(chan struct{})
	defer f.startWorker(func(ctx context.Context, call agent.Call, host agent.Host) error {
		host.ReportUsage(agent.Usage{CostUSD: 4})
		<-received
		host.ReportUsage(agent.Usage{CostUSD: call.BudgetUSD + 1})
		<-ctx.Done()
		return ctx.Err()
	})()
	acknowledge := sync.OnceFunc(func() { close(received) })
	var total job.Usage

	outcome := f.sendCall(f.Context(), "", io.Discard, func(usage job.Usage) {
		if total = usage; usage.USD == 4 {
			acknowledge()
		}
	})

	if !outcome.Interrupted || total.USD != 11 {
		f.Errorf("got the outcome %q at $%v, expected an interruption at $11", outcome, total.USD)
	}
}

func testReportsUnavailability(f *fixture) {
	const key = "made-up-key-of-the-tests-own-temporal"
	proxy, err := f.temporal.StartAuthProxy(f.TempDir(), key)
	f.requireNoError(err)
	defer proxy.Close()
	otherServer := httptest.NewServer(http.NotFoundHandler())
	defer otherServer.Close()
	assertError := func(key string, modify func(*config.Fleet), expected ...string) {
		f.Setenv("TEMPORAL_API_KEY", key)
		d := &fleet.Dispatcher{Config: f.dispatcher.Config}
		defer d.Close()
		d.Config.Address, d.Config.CAFile, d.Config.CertFile, d.Config.KeyFile = proxy.Address, proxy.CertFile, proxy.CertFile, proxy.KeyFile
		modify(&d.Config)
		_, err := d.CountWorkers(f.Context())
		for _, text := range expected {
			if !errors.Is(err, runner.ErrNoRunner) || !strings.Contains(fmt.Sprint(err), text) {
				f.Errorf("got the error %v, expected ErrNoRunner with %q", err, text)
			}
		}
	}

	assertError(key, func(*config.Fleet) {}, "no worker listens", "`drover worker`")
	assertError("", func(*config.Fleet) {}, "no such API key")
	assertError(key, func(c *config.Fleet) { c.CAFile = "" }, "unknown authority")
	assertError("", func(c *config.Fleet) {
		*c = config.Fleet{Address: otherServer.Listener.Addr().String(), Heartbeat: config.Duration{Duration: 100 * time.Millisecond}}
	}, "Temporal at 127.0.0.1", "check that Temporal is running")
}
