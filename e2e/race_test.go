package e2e

import "testing"

func filterExited(processes []*process) (ended []*process) {
	for _, p := range processes {
		select {
		case <-p.done:
			ended = append(ended, p)
		default:
		}
	}
	return ended
}

func TestClaimRace_OneOfThreeMachinesWins(t *testing.T) {
	fx := newLocalFixture(t)
	key := fx.addReadyIssue("Greet the customer", "Say hello.")
	fx.setAgentScript("implementer", "await decided; work")

	var processes, losers []*process
	for range 3 {
		processes = append(processes, fx.newMachine().startDrover("run", key))
	}
	waitUntil(t, "two processes have exited, or two have called the implementer", func() bool {
		losers = filterExited(processes)
		return len(losers) >= 2 || len(fx.listCalls("implementer")) > 1
	})
	fx.signalCheckpoint("decided")

	var stdout string
	for _, p := range processes {
		stdout += p.assertExitCode(0).stdout()
	}
	for _, p := range losers {
		p.assertOutput("skipped", "another drover")
	}
	if pr := fx.requireSinglePullRequest(); pr.Draft || stdout != pr.URL+"\n" {
		t.Errorf("got the output %q and %+v, expected one URL of a ready pull request", stdout, pr)
	}
	fx.assertCallCount("implementer", 1)
}
