package runner_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/runner"
	"github.com/drover/drover/internal/runner/runnertest"
)

func TestCall_ReportsFailureOfProgramAndKeepsItsEdits(t *testing.T) {
	f := newSandboxedFixture(t, "echo shop >README.md")
	for script, cause := range map[string][]string{
		"echo 'out of ideas' >&2; exit 7": {"exit status 7", "out of ideas"},
		"kill -9 $$":                      {"SIGKILL"},
		fmt.Sprintf("head -c %d /dev/zero", agent.MaxLineBytes+1): {"line longer than"},
	} {
		outcome := f.runCall(job.Implementer, "echo half >half.txt; "+script)
		for _, part := range cause {
			if !strings.Contains(outcome.Failure, part) || len(outcome.Failure) > 10_000 || outcome.Changeset == (job.Changeset{}) {
				t.Errorf("%s: got the failure %.200q and the changeset %v, expected a short failure with %q and the edit", script, outcome.Failure, outcome.Changeset, part)
			}
		}
	}
	if outcome := f.requireCall(job.Implementer, "touch undone.txt; rm undone.txt"); outcome.Changeset != (job.Changeset{}) {
		t.Errorf("got the changeset %v for an undone edit, expected none", outcome.Changeset)
	}
}

// hangingAgent runs until it is canceled. It has written result, if that is not empty, at its start.
type hangingAgent struct {
	agent.Agent
	result string
}

func (a hangingAgent) Run(ctx context.Context, _ agent.Call, _ agent.Host) (reply agent.Reply, err error) {
	if a.result != "" {
		reply = agent.Reply{Result: []byte(a.result), ResultWrittenAt: time.Now()}
	}
	<-ctx.Done()
	return reply, ctx.Err()
}

func TestCall_FailsAtTimeoutUnlessResultWasWritten(t *testing.T) {
	f := newSandboxedFixture(t, "echo shop >README.md")
	for _, c := range []struct {
		timeout, idleTimeout     time.Duration
		result, outcome, warning string
	}{
		{time.Millisecond, time.Hour, "", "agent.timeout", ""},
		{time.Hour, time.Millisecond, "", "agent.silence", ""},
		{time.Hour, time.Millisecond, `{"status": "no_change"}`, "no_change", "had already written its result"},
	} {
		var warnings strings.Builder
		f.local.Timeout, f.local.IdleTimeout, f.local.Events = c.timeout, c.idleTimeout, func(e event.Event) { warnings.WriteString(e.Text) }
		spec := runnertest.NewSpec(job.Implementer, f.base, "")
		spec.Binding.Agent = hangingAgent{result: c.result}

		outcome, err := f.local.RunAgent(t.Context(), spec, runner.Progress{})

		if err != nil || !strings.Contains(outcome.String(), c.outcome) || !strings.Contains(warnings.String(), c.warning) {
			t.Errorf("got the outcome %q, the warnings %q and the error %v, expected %q and %q", outcome, &warnings, err, c.outcome, c.warning)
		}
	}
}

func TestCheck_ExcerptOfLargeLogKeepsFailure(t *testing.T) {
	f := newSandboxedFixture(t, "echo shop >README.md")
	for _, noise := range []string{`seq -f 'ok   test number %g of a long, long suite' 25000`, `head -c 1000000 /dev/zero | tr '\0' .; echo`} {
		failure := f.runChecks(f.base, fmt.Sprintf(`%[1]s; echo "--- FAIL: Test$((1+1))"; %[1]s; echo "summary $((1+2))"; exit 1`, noise)).CommandError
		if failure == nil || len(failure.Log) > 40_000 || !strings.Contains(failure.Log, "--- FAIL: Test2") || !strings.Contains(failure.Log, "summary 3") {
			t.Errorf("%s: got %.2000v, expected a log of at most 40,000 bytes with the failure and the summary", noise, failure)
		}
	}
}
