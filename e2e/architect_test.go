package e2e

import (
	"testing"
)

func TestArchitect_PrintsIssueAndSkipsWhileLockIsHeld(t *testing.T) {
	fx := newLocalFixture(t)
	fx.setAgentScript("architect", `reach started; await skipped; result '{"status": "done", "title": "Split the mailer", "summary": "It does two jobs."}'`)
	first := fx.startDrover("architect", "the mailer")
	fx.waitForCheckpoint("started")

	fx.startDrover("architect").assertSkipped("holds the lock")
	fx.signalCheckpoint("skipped")

	if actual, expected := first.assertExitCode(0).stdout(), fx.getIssue("1").URL+"\n"; actual != expected {
		t.Errorf("got the output %q, expected %q", actual, expected)
	}
	assertContains(t, "the prompt", fx.readPrompt("architect", 0, 1), "the mailer")
}
