package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
)

// waitForURLs waits until the process has printed at least count pull request URLs.
func (p *process) waitForURLs(count int) {
	p.t.Helper()
	p.waitUntil(fmt.Sprint(count, " pull requests were printed"), func() bool { return strings.Count(p.stdout(), "\n") >= count })
}

func (p *process) waitForOutput(text string) {
	p.t.Helper()
	p.waitUntil("drover printed "+text, func() bool { return strings.Contains(p.stderr(), text) })
}

func (p *process) waitUntil(description string, condition func() bool) {
	p.t.Helper()
	defer func() {
		if !condition() {
			p.t.Logf("stderr:\n%s", p.stderr())
		}
	}()
	waitUntil(p.t, description, condition)
}

func (p *process) assertCleanShutdown() {
	p.t.Helper()
	p.sendSignal(syscall.SIGTERM)
	p.assertExitCode(0)
}

func TestWatch_ReceivesLocalCommandsAndPausesJobsOnShutdown(t *testing.T) {
	fx := newLocalFixture(t)
	fx.setConfig("pickup.poll", `"24h"`)
	answered, interrupted := fx.addReadyIssue("Paint it", ""), fx.addReadyIssue("Interrupted", "")
	fx.setAgentScriptForIssue("researcher", interrupted, `reach researching; await never`)
	fx.setAgentScript("implementer", `if [ $N = 1 ]; then result '{"status": "blocked", "summary": "Which colour?"}'; else reach answered; await never; fi`)
	watch := fx.startDrover("watch")
	watch.waitForOutput("Which colour?")
	fx.waitForCheckpoint("researching")

	fx.runDrover(0, "answer", answered, "retry")
	fx.waitForCheckpoint("answered")
	fx.runDrover(0, "stop", answered).assertOutput("is stopped", "drover run 1")
	watch.assertCleanShutdown()

	fx.assertState(answered, "stopped")
	fx.assertState(interrupted, "paused")
	fx.runDrover(0, "release", "#1").assertOutput("is released")
	fx.assertLabels(answered, readyLabel)
}
