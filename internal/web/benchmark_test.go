package web

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/store"
)

const benchmarkIssueCount = 1000

// BenchmarkDashboard renders each page with 1,000 open issues, 1,000 jobs and 10,000 calls in the store. The store and
// the job's log change before each request, as they do while jobs run.
func BenchmarkDashboard(b *testing.B) {
	f, random := newFixture(b), rand.New(rand.NewPCG(1, 1))
	f.addLinkedIssues(random)
	f.addMonthOfJobs(random)
	f.readBoard()
	callCount := 0
	for _, path := range []string{"", "board", "board?focus=500", "inbox", "timeline", "timeline?hours=168", "spend", "stacks", "job?issue=1"} {
		b.Run(cmp.Or(path, "now"), func(b *testing.B) {
			var slowest time.Duration
			for b.Loop() {
				callCount++
				log := strings.Repeat(fmt.Sprintf("ok   shop/api/auth: TestAnExpiredTokenIsRefused/key=%d (0.01s)\n", callCount), 2000)
				f.addCallWithLog(store.Call{Job: "1", Issue: "1", Role: "checks", StartedAt: time.Now()}, log)
				startTime := time.Now()
				f.getPage(path)
				slowest = max(slowest, time.Since(startTime))
			}
			b.ReportMetric(float64(slowest.Microseconds())/1000, "slowest-ms")
		})
	}
}

func generateTitle(issue int) string {
	return []string{"Add", "Speed up", "Validate", "Document", "Translate"}[issue%5] + " " +
		[]string{"the cart", "refunds by card", "tax for each region", "the order history page", "gift vouchers", "stock alerts", "the export of invoices"}[issue%7]
}

// addLinkedIssues writes benchmarkIssueCount issues, of which two thirds have blockers.
func (f *fixture) addLinkedIssues(random *rand.Rand) {
	for n := 1; n <= benchmarkIssueCount; n++ {
		var blockers []string
		for range random.IntN(3) * min(n-1, 1) {
			blockers = append(blockers, fmt.Sprint(n-1-random.IntN(min(n-1, 40))))
		}
		text := fmt.Sprintf("---\ntitle: %s\nlabels: [ready-for-agent]\nblocked_by: [%s]\n---\nDo it.\n", generateTitle(n), strings.Join(blockers, ", "))
		writeFile(f.t, filepath.Join(f.testForge.CheckoutDir(), ".drover", "issues", fmt.Sprint(n, ".md")), text)
	}
}

// addMonthOfJobs stores benchmarkIssueCount jobs with ten calls each. The latest 30 are open.
func (f *fixture) addMonthOfJobs(random *rand.Rand) {
	roles := []string{"researcher", "spec-writer", "implementer", "checks", "reviewer", "fixer", "checks", "reviewer", "test-writer", "docs-writer"}
	for n := benchmarkIssueCount; n > 0; n-- {
		at, number := time.Now().Add(-time.Duration((n+3)/4)*170*time.Minute+time.Duration(n%4)*time.Second), n
		if n > 30 {
			number += benchmarkIssueCount
		}
		r := newRecord(issue.FromNumber(number))
		r.Title, r.StartedAt, r.Tasks[0].Summary = generateTitle(number), at, strings.Repeat("What was done. ", 150)
		for _, role := range roles {
			c := store.Call{Job: issue.FromNumber(number), Issue: issue.FromNumber(number), Role: role, StartedAt: at, Outcome: "done"}
			if at = at.Add(time.Duration(60+random.IntN(900)) * time.Second); role != "checks" {
				c.Usage = job.Usage{USD: random.Float64() / 2, InputTokens: 90000, OutputTokens: 4000}
			}
			c.EndedAt, r.Usage = at, r.Usage.Add(c.Usage)
			f.addCall(c)
		}
		if r.UpdatedAt = at; n > 30 {
			r.Outcome = &job.Outcome{State: job.Merged}
		} else if n%2 == 0 {
			r.Question = &job.Question{Kind: job.AskBudget, Text: "the job has spent its budget, and is not finished", CommentID: fmt.Sprint(n)}
		}
		f.saveJob(r)
	}
}
