package e2e

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/drover/drover/internal/notify/notifytest"
)

func (fx *fixture) startMailServer() *notifytest.Mailbox {
	mailbox := notifytest.StartMailpit(fx.t)
	fx.setConfig("notify.smtp", fmt.Sprintf("%q", mailbox.URL))
	fx.setConfig("notify.email", `"me@example.com"`)
	return mailbox
}

// startWebhookServer sets notify.webhook to a server that responds with status, and returns a channel of the posted
// texts.
func (fx *fixture) startWebhookServer(status int) chan string {
	webhook := notifytest.StartWebhook(fx.t, status)
	fx.setConfig("notify.webhook", fmt.Sprintf("%q", webhook.URL))
	return webhook.Posts
}

func TestWatch_NotifiesAfterEachActiveCycleAndReportsHealth(t *testing.T) {
	fx := newLocalFixture(t)
	fx.setTimeZoneAwayFromMidnight()
	fx.setConfig("pickup.poll", `"500ms"`)
	mailbox, posts := fx.startMailServer(), fx.startWebhookServer(http.StatusOK)
	fx.setAgentScriptForIssue("implementer", "1", `work; result '{"status": "done", "cost_usd": 0.25}'`)
	fx.setAgentScript("implementer", failWithoutChangesScript)
	watch := fx.startDrover("watch", "--web", "0")
	dashboard := waitForDashboardURL(watch)
	root := strings.Join(strings.Split(dashboard, "/")[:3], "/")

	for i, title := range []string{"A private title", "Failing"} {
		fx.addReadyIssue(title, "")
		waitUntil(t, "the report is sent", func() bool { return len(posts) > i && len(mailbox.Messages()) > i })
	}
	mails := mailbox.Messages()
	if len(mails) != 2 || len(posts) != 2 {
		t.Fatalf("got %d mails and %d posts, expected 2 of each", len(mails), len(posts))
	}
	assertContains(t, "the first subject", mails[0].Subject, "1 in review")
	assertContains(t, "the first mail", mails[0].Text, "#1 A private title", fx.requireSinglePullRequest().URL, "Cost: $0.25")
	assertContains(t, "the second mail", mails[1].Text, "cannot start")

	metrics := waitForPageText(t, root+"/metrics", `drover_jobs{state="in-review"} 1`)
	assertContains(t, "the metrics", metrics, `drover_cost_usd_total{role="implementer"} 0.25`, "drover_spend_today_usd 0.25", "drover_healthy 1")
	assertNotContains(t, "the metrics", metrics, "private")
	waitForPageText(t, dashboard+"board", "A private title")

	remote := fx.RunGit("remote", "get-url", "origin")
	if err := os.Rename(remote, remote+".away"); err != nil {
		t.Fatal(err)
	}
	fx.addReadyIssue("Blocked", "Blocked by #1")
	waitUntil(t, "/healthz fails", func() bool {
		status, _ := sendHTTPGet(t, root+"/healthz")
		return status == http.StatusServiceUnavailable
	})
	assertContains(t, "the board", waitForPageText(t, dashboard+"board", "The board cannot be read"), "git remote", "A private title")

	if err := os.Rename(remote+".away", remote); err != nil {
		t.Fatal(err)
	}
	waitForPageText(t, root+"/healthz", "ok\n")
	watch.sendSignal(syscall.SIGINT)
	watch.assertExitCode(0)
}
