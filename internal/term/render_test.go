package term

import (
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/google/go-cmp/cmp"

	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/report"
)

func TestRenderJobs_FitsWindow(t *testing.T) {
	now := time.UnixMilli(0).Add(1000 * time.Hour)
	jobs := []report.Job{
		{
			Record: &job.Record{Tasks: []job.Task{{}}, Question: &job.Question{}},
			Row:    report.Row{Issue: "1", Title: "価格を表示する", Phase: "waiting", Started: now.Add(-time.Hour), Ended: now, Detail: "Which currency?"},
		},
		{
			Record: &job.Record{Tasks: []job.Task{{}}},
			Row: report.Row{
				Issue: "2", Title: "Show the prices of everything", Phase: "implementing", Active: true, Started: now.Add(-65 * time.Second),
				CostUSD: 0.5, Detail: "Editing \x1b]0;title\a\x1b[2Jcart.go",
			},
		},
	}
	for name, c := range map[string]struct {
		width, height int
		expected      []string
	}{
		"wide": {110, 10, []string{
			"? #1 価格を表示する                 waiting           1:00:00   $0.00  Which currency?",
			"⠋ #2 Show the prices of everything  implementing         1:05   $0.50  Editing cart.go",
			"──────────────────── 0/2 tasks · $0.50 · 1 running · 1 waiting",
		}},
		"narrow": {40, 10, []string{
			"? #1 価格を表示する     waiting         ",
			"⠋ #2 Show the prices …  implementing    ",
			"──────── 0/2 tasks · $0.50 · 1 running …",
		}},
		"short, so only the running job fits": {72, 2, []string{
			"⠋ #2 Show the prices of everything  implementing         1:05   $0.50",
			"────────────── 0/2 tasks · $0.50 · 1 running · 1 waiting · 1 more row",
		}},
	} {
		screen := renderJobs(jobs, c.width, c.height, now)
		if diff := cmp.Diff(c.expected, strings.Split(ansi.Strip(screen), "\n")); diff != "" {
			t.Errorf("%s (-expected +got):\n%s", name, diff)
		}
		if strings.Contains(screen, "\x1b]") || strings.Contains(screen, "\x1b[2J") {
			t.Errorf("%s: got %q, expected no escape sequence of the agent", name, screen)
		}
	}
}
