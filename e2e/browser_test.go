package e2e

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/drover/drover/internal/testenv"
)

// browserTab is a page in headless Chromium. Any exception or Content Security Policy violation fails the test.
type browserTab struct {
	t   *testing.T
	ctx context.Context
}

func openTab(t *testing.T) *browserTab {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.RequireProgram(t, "chromium")), chromedp.DisableGPU, chromedp.WindowSize(1280, 700),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Env("HOME="+t.TempDir()), chromedp.StartTimeout(waitTimeout), chromedp.WSURLReadTimeout(waitTimeout))
	var mu sync.Mutex
	var browserErrors []string
	t.Cleanup(func() {
		mu.Lock()
		defer mu.Unlock()
		if len(browserErrors) > 0 {
			t.Errorf("got the browser errors %q, expected none", browserErrors)
		}
	})
	ctx, cancel := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx, chromedp.WithListener(func(event any) {
		mu.Lock()
		defer mu.Unlock()
		switch e := event.(type) {
		case *runtime.EventExceptionThrown:
			browserErrors = append(browserErrors, e.ExceptionDetails.Exception.Description)
		case *log.EventEntryAdded:
			if e.Entry.Source == log.EntrySourceSecurity {
				browserErrors = append(browserErrors, e.Entry.Text)
			}
		}
	}))
	t.Cleanup(cancel)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatal(err)
	}
	return &browserTab{t, ctx}
}

func (b *browserTab) runActions(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, waitTimeout)
	defer cancel()
	if err := chromedp.Do(ctx, actions...); err != nil {
		b.t.Fatal(err)
	}
}

// waitUntil waits until the formatted JavaScript expression is truthy. In the expression, $ is querySelector.
func (b *browserTab) waitUntil(format string, args ...any) {
	b.t.Helper()
	expression := fmt.Sprintf(format, args...)
	for deadline := time.Now().Add(waitTimeout); ; time.Sleep(100 * time.Millisecond) {
		condition, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("($ => Boolean("+expression+"))(s => document.querySelector(s))"))
		if condition {
			return
		}
		if time.Now().After(deadline) {
			text, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("document.body.innerText"))
			b.t.Fatalf("timed out waiting until %s (%v):\n%s", expression, err, text)
		}
	}
}

// hoverElement moves the mouse to the element, and returns its position.
func (b *browserTab) hoverElement(selector string) (x, y float64) {
	b.t.Helper()
	point, err := chromedp.Run(b.ctx, chromedp.Evaluate[[]float64](fmt.Sprintf(
		`(e => (e.scrollIntoView({block: 'nearest'}), e = e.getBoundingClientRect(), [e.x + 20, e.y + 10]))(document.querySelector(%q))`, selector)))
	if err != nil {
		b.t.Fatal(err)
	}
	b.runActions(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, point[0], point[1]))
	return point[0], point[1]
}

const markupTitle = `<img src=x onerror="window.ran = true"> & </svg><script>window.ran = true</script>`

// Each of three jobs deletes a file, and so raises a guard question.
func TestBrowser_FollowsJobsSubmitsAnswersAndSurvivesRestart(t *testing.T) {
	fx := newLocalFixture(t)
	b := openTab(t)
	fx.commitFiles("1.txt", "one\n", "2.txt", "two\n", "3.txt", fmt.Sprintf("three%200send\n", ""), "other.txt", "other\n")
	for _, title := range []string{markupTitle, "Second", "Third"} {
		fx.addReadyIssue(title, "")
	}
	fx.addReadyIssue("Blocked", "Blocked by #1")
	fx.setAgentScript("implementer", `rm $DROVER_ISSUE.txt`)
	fx.setAgentScriptForIssue("implementer", "1", `printf Downloading; await rows; seq -f ' row %g.' 3000; await more; seq -f ' row %g.' 3001 4000
		echo '</pre><img src=x onerror="window.ran = true">'; await flood; seq 100000; echo last; await end; rm 1.txt`)
	fx.setAgentScriptForIssue("fixer", "1", fmt.Sprintf(`cat %s/repos/*/dashboard/token >"$SHARED/token"; await fix; echo one >1.txt; rm other.txt`, fx.stateDir))
	fx.setAgentScriptForIssue("fixer", "3", `printf 'three%200send\n' '' >3.txt; work`)
	watch := fx.startDrover("watch", "--web", "0")
	address := waitForDashboardURL(watch)

	b.runActions(chromedp.Navigate(address + "board"))
	b.waitUntil(`$('.box .name')?.textContent === %q && !$('main img') && !window.ran`, markupTitle)

	waitForPageText(t, address+"job?issue=1", "Downloading")
	b.runActions(chromedp.Navigate(address + "job?issue=1"))
	assertLogKeepsScrollPosition(fx, b)

	b.waitUntil(`document.title.startsWith('(3)')`)
	b.runActions(chromedp.KeyEvent("3"))
	b.waitUntil(`$('#question-3 .del') && document.readyState === 'complete'`)
	assertInboxAnswersOnlyIntendedQuestion(fx, b, address)
	if token, err := os.ReadFile(fx.sharedPath("token")); err != nil || len(token) > 0 {
		t.Errorf("got %q and %v, expected the agent to read nothing from the token file", token, err)
	}

	watch.sendSignal(syscall.SIGINT)
	watch.assertExitCode(0)
	b.waitUntil(`!$('#offline').hidden`)
	fx.startDrover("watch", "--web", "0")
	b.waitUntil(`$('#offline').hidden && $('#revoked').hidden && window.focused.isConnected`)

	b.runActions(chromedp.Navigate(address + "job?issue=3"))
	assertJobPageKeepsNoteAndShowsResult(b)

	fx.runDrover(1, "web", strings.Split(address, "/")[2]).assertOutput("another port")
	web := fx.startDrover("web", "--rotate-token")
	waitForDashboardURL(web)
	b.waitUntil(`!$('#revoked').hidden`)
	web.sendSignal(syscall.SIGINT)
	web.assertExitCode(0)
}

func assertLogKeepsScrollPosition(fx *fixture, b *browserTab) {
	b.waitUntil(`$('.log')?.innerText === 'Downloading'`)
	fx.signalCheckpoint("rows")
	b.waitUntil(`$('.log').innerText.endsWith('row 3000.') && ($('.log').focus(), $('.log').scrollTop = -30000, scrollTo(0, 50), scrollY === 50)`)
	const caret = `(r => document.caretRangeFromPoint(r.x + 20, r.y + 100))($('.log').getBoundingClientRect())`
	const visibleRow = `(c => c.startContainer.data.slice(c.startOffset).match(/\d+/)[0])(` + caret + `)`
	b.waitUntil(`window.row = %s`, visibleRow)
	fx.signalCheckpoint("more")
	b.waitUntil(`$('.log').innerText.includes('</pre><img') && !$('main img') && !window.ran`)
	b.waitUntil(`document.activeElement === $('.log') && %s === window.row && scrollY === 50`, visibleRow)
	fx.signalCheckpoint("flood")
	b.waitUntil(`$('#log[data-paused]') && %s === window.row`, visibleRow)
	b.waitUntil(`($('.log').scrollTop = 0, $('.log').innerText.endsWith('last'))`)
	fx.signalCheckpoint("end")
	b.waitUntil(`$('#phase').innerText !== 'implementing'`)
}

func assertInboxAnswersOnlyIntendedQuestion(fx *fixture, b *browserTab, address string) {
	// A digit shortcut does not navigate away from a partly typed note, and a reload restores the note.
	b.runActions(chromedp.SendKeys(chromedp.CSS("#question-1 textarea"), "Keep it\t2"))
	b.waitUntil(`location.pathname.endsWith('/inbox') && document.activeElement.value === 'reject'`)
	b.runActions(chromedp.Navigate(address + "inbox"))
	b.waitUntil(`$('#question-1 textarea').value === 'Keep it'`)

	// Approve does not discard the note, and a long diff line wraps.
	b.waitUntil(`($('#question-1 button[value=approve]').form.requestSubmit(), $('#notice').textContent.includes('sent only with Reject'))`)
	b.waitUntil(`(row => row.scrollWidth <= $('#question-3 .changes').clientWidth && row.offsetHeight > 30)($('#question-3 .del'))`)

	b.waitUntil(`($('#question-1 button[value=reject]').focus(), window.focused = document.activeElement)`)
	b.runActions(chromedp.KeyEvent("\r\r"))
	b.waitUntil(`document.title.startsWith('(2)') && $('.outcome').innerText.includes('answered: reject')`)
	b.runActions(chromedp.KeyEvent("\r"))
	b.waitUntil(`document.activeElement === window.focused && $('#notice').textContent.includes('#1 is recorded')`)

	// #1 raises a question about another deletion while the pointer is over #2.
	x, y := b.hoverElement("#question-2 button[value=approve]")
	fx.signalCheckpoint("fix")
	b.waitUntil(`$('#question-1')?.innerText.includes('other.txt')`)
	b.runActions(chromedp.MouseClickXY(x, y))
	b.waitUntil(`document.title.startsWith('(2)') && !$('#question-2')`)
	b.runActions(chromedp.MouseClickXY(x, y))

	// A button that moves under a stationary pointer ignores clicks.
	b.waitUntil(`document.elementFromPoint(%v, %v).closest('.question').querySelector('.dismiss').click() ?? true`, x, y)
	b.runActions(chromedp.MouseClickXY(x, y))
	b.waitUntil(`$('#notice').textContent.startsWith('Not sent')`)
	// Every button ignores clicks until the click filter script has loaded.
	b.waitUntil(`(document.documentElement.removeAttribute('data-click-filter'), !document.elementFromPoint(%v, %v).matches('button'))`, x, y)
	fx.assertQuestion("1", "guard")
	fx.assertQuestion("3", "guard")
}

func assertJobPageKeepsNoteAndShowsResult(b *browserTab) {
	b.waitUntil(`window.mark = $('#phase').innerText === 'waiting'`) // a reload would reset window.mark
	b.runActions(chromedp.SendKeys(chromedp.CSS("#question textarea"), "Keep the"))
	// On visibilitychange the page refetches immediately, which removes attributes that the server did not render.
	b.waitUntil(`$('#page').toggleAttribute('data-old', true) && document.dispatchEvent(new Event('visibilitychange'))`)
	b.waitUntil(`!$('#page').hasAttribute('data-old')`)
	b.runActions(chromedp.KeyEvent(" file"))
	b.waitUntil(`document.activeElement.value === 'Keep the file'`)
	b.runActions(chromedp.KeyEvent("\t\r"))
	b.waitUntil(`$('#notice').textContent.includes('is recorded') && !$('#question')`)

	b.waitUntil(`window.mark && $('#phase').innerText === 'in review' && $('#changes').innerText.includes('work on 3')`)
	b.waitUntil(`$('#checks').innerText.includes('approved') && $('#events').innerText.includes('answered reject on the dashboard')`)
}
