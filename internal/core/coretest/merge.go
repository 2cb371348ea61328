package coretest

import (
	"errors"
	"strings"

	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/forge"
)

// The checkpoints of CreatePullRequestWithBlockingGate.
const (
	GateReached  = "gate-reached"
	GateReleased = "gate-released"
)

// CICheckName is the name of the check that ConfigureCI defines.
const CICheckName = "test"

// ConfigureCI makes check the only CI check, and lets jobs merge once it has passed. A nil check always succeeds. check
// can read the Commit, Files and Attempt of its run, and must not block.
func (w *Fixture) ConfigureCI(check fake.CheckFunc) {
	w.Config.Merge.CIGrace.Duration = 0
	w.SetCI(CICheckName, func(run fake.CIRun) fake.CIResult {
		if check != nil {
			if err := check(&fake.CheckRun{CheckInput: fake.CheckInput{Commit: run.Commit, Files: run.Files, Attempt: run.Attempt}}); err != nil {
				return fake.FailCI(err.Error())
			}
		}
		return fake.PassCI(run)
	})
}

// CreatePullRequestWithBlockingGate runs issue 1 until it has a pull request, and advances the base. The check on their
// merge result signals GateReached, and blocks until GateReleased.
func (w *Fixture) CreatePullRequestWithBlockingGate() forge.PullRequest {
	w.t.Helper()
	w.ConfigureMergeWithoutCI(func(c *fake.CheckRun) error {
		if c.Files.HasFile("moved.txt") && c.Files.HasFile("issue-1.txt") {
			c.SignalCheckpoint(GateReached)
			c.WaitForCheckpoint(GateReleased)
		}
		return nil
	})
	pr := w.RunUntilPullRequest()
	w.CommitFiles("moved.txt", "moved\n")
	return pr
}

// RequirePricesFile is a fake.CheckFunc that fails on a commit with issue-1.txt and without prices.txt.
func RequirePricesFile(c *fake.CheckRun) error {
	if c.Files.HasFile("issue-1.txt") && !c.Files.HasFile("prices.txt") {
		return errors.New("error: prices.txt is missing")
	}
	return nil
}

// FeedbackReply is the summary that ApplyFeedback reports.
const FeedbackReply = "Changed as requested."

// ApplyFeedback is a fake.AgentFunc that appends a line to requested.txt, and reports FeedbackReply.
func ApplyFeedback(c *fake.Call) {
	c.Files["requested.txt"], c.Result.Summary = strings.Repeat("change\n", c.Attempt), FeedbackReply
}
