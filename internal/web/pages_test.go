package web

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/report"
	"github.com/drover/drover/internal/store"
	"github.com/drover/drover/internal/testenv"
)

func (f *fixture) addPaidCall(jobIssue, key issue.Key, age time.Duration, costUSD float64) {
	startedAt := time.Now().Add(-age)
	f.addCall(store.Call{Job: jobIssue, Issue: key, Role: "implementer", StartedAt: startedAt, EndedAt: startedAt.Add(time.Minute), Usage: job.Usage{USD: costUSD}})
}

func TestNowPage_ShowsReportTotalsAndAllFailures(t *testing.T) {
	f := newFixture(t)
	for number := 1; number <= 14; number++ {
		r := newRecord(issue.FromNumber(number))
		switch {
		case number <= 8:
			r.Question = &job.Question{Kind: job.AskBlocked, Text: "Which port?"}
		case number <= 12:
			r.Halt = &job.Halt{State: job.Failed, Cause: fmt.Sprint("failure ", number)}
		case number == 13:
			r.Outcome, r.Failures, r.ClaimedIssues[0].AppliedLabels.BlockingLabel = &job.Outcome{State: job.Failed, Cause: "failure 13"}, 3, job.NeedsHuman
		default:
			r.Outcome = &job.Outcome{State: job.Failed, Cause: "failure 14"}
		}
		f.saveJob(r)
		f.addPaidCall(issue.FromNumber(number), issue.FromNumber(number), time.Duration(number)*100*time.Minute, 0.25)
	}
	f.addPaidCall("1", "1", 30*time.Hour, 5)

	report, err := f.reader.LoadPeriod(t.Context(), time.Now().Add(-24*time.Hour))
	if err != nil || len(report.Jobs) != 14 || report.Total.Usage.USD != 3.5 {
		t.Fatalf("got %d jobs, %+v and %v, expected 14 jobs and $3.50", len(report.Jobs), report.Total, err)
	}
	assertTextInOrder(t, f.getPage(""), "14 jobs, $3.50", "8 waiting 6 failed 14 calls", "Needs you 13", "#8 Job",
		"Failure 9", "Failure 10", "Failure 11", "Failure 12", "gave up after 3 failed attempts", "Failure 13", "Failed 1", "Failure 14")
	assertTextInOrder(t, f.getPage("?since=2d"), "14 jobs, $8.50")

	f.readBoard() // #13 is not open on the board
	assertTextInOrder(t, f.getPage(""), "Needs you 12", "Failed 2")
}

func TestJobCost_MatchesAcrossPagesAndReport(t *testing.T) {
	testenv.SkipIfShort(t)
	for name, c := range map[string]struct {
		recordUSD       float64
		secondCallIssue issue.Key
		secondCallAge   time.Duration
	}{
		"an epic":                 {3.25, "2", time.Hour},
		"released and retried":    {1.25, "1", time.Hour},
		"begun before the period": {3.25, "1", 40 * 24 * time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			r := newRecord("1")
			r.Usage.USD = c.recordUSD
			f.saveJob(r)
			f.addPaidCall("1", "1", time.Hour, 1.25)
			f.addPaidCall("1", c.secondCallIssue, c.secondCallAge, 2)

			for _, path := range []string{"", "spend", "job?issue=1"} {
				page := f.getPage(path)
				_, text, _ := strings.Cut(extractText(page), "#1 Job")
				if cost := findSubmatch(text, `(\$[\d.]+)`); cost != "$3.25" {
					t.Errorf("page %q: got the cost %s, expected $3.25", path, cost)
				}
			}
			if report, err := f.reader.LoadPeriod(t.Context(), time.Now().Add(-24*time.Hour)); err != nil || report.Jobs[0].TotalUSD != 3.25 {
				t.Errorf("got %+v and %v, expected a total of $3.25", report.Jobs, err)
			}
		})
	}
}

func TestJobPage_ShowsTheStageAndCauseOfAPause(t *testing.T) {
	f := newFixture(t)
	r := newRecord("1")
	r.Halt = &job.Halt{State: job.Paused, Cause: "it is labelled do-not-merge"}
	f.saveJob(r)

	for _, c := range []struct {
		callAge  time.Duration
		expected string
	}{{2 * time.Hour, "Research"}, {time.Minute, "Implement"}} { // the first call belongs to an earlier attempt
		f.addPaidCall("1", "1", c.callAge, 0)
		page := f.getPage("job?issue=1")
		if stage := findSubmatch(page, `aria-current="step"><span>(\w+)`); stage != c.expected {
			t.Errorf("got the stage %q, expected %q", stage, c.expected)
		}
		assertTextInOrder(t, page, "Paused: it is labelled do-not-merge")
	}
}

func TestBoardPage_ShowsQueuePositionAndLimit(t *testing.T) {
	testenv.SkipIfShort(t)
	f := newFixture(t)
	for range 3 {
		f.testForge.AddIssue(forgetest.Writer, "Task", "Do it.", "ready-for-agent")
	}
	f.putClaim(newGuardedRecord("1"))

	f.Board.(*report.BoardWatcher).Limits.MaxOpen = 2
	f.readBoard()
	assertTextInOrder(t, f.getPage("board"), "position 1 of 2 in the pickup order; the next pass can start it", "position 2 of 2 in the pickup order; deferred: pickup.max_open is 2")

	f.Board.(*report.BoardWatcher).Limits.MaxOpen = 1
	f.readBoard()
	assertTextInOrder(t, f.getPage("board?focus=2"), "Position 1 of 2 in the pickup order; deferred: 1 job is open already (pickup.max_open)")
	assertTextInOrder(t, f.getPage(""), "Up next 2", "pickup.max_open")
}

func TestBoardPage_RanksExactMatchFirstAndShowsRootBlocker(t *testing.T) {
	testenv.SkipIfShort(t)
	f := newFixture(t)
	f.testForge.AddIssue(forgetest.Writer, "The root", "")
	for blocker := 1; blocker < maxBoxes+5; blocker++ {
		f.testForge.AddIssue(forgetest.Writer, "Step", fmt.Sprint("Blocked by #", blocker))
	}
	f.testForge.AddIssue(forgetest.Writer, "Ready", "", "ready-for-agent")
	f.readBoard()

	for _, search := range []string{"%233", "3"} {
		if row := findSubmatch(f.getPage("board?q="+search), `<tr id="([^"]+)"`); row != "issue-3" {
			t.Errorf("search %s: got %s first, expected issue-3", search, row)
		}
	}
	assertTextInOrder(t, f.getPage("board?focus=29"), "Root blocker #1 The root")
}
