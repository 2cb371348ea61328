package term

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"charm.land/lipgloss/v2"

	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/report"
	"github.com/drover/drover/internal/textutil"
)

const (
	spinnerFrames = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
	phaseWidth    = 16
	// The minimum window widths at which a row includes the agent's action, and the elapsed time and cost.
	minWidthForActions, minWidthForMetrics = 76, 52
)

// displayRow is a row and its priority, which selects the rows to show when not all fit.
type displayRow struct {
	row      report.Row
	isTask   bool
	priority int
}

// renderJobs renders jobs in at most height lines. The last line is the progress bar.
func renderJobs(jobs []report.Job, width, height int, now time.Time) string {
	lines, hiddenCount := selectRows(jobs, height-1)
	name := 0
	for _, l := range lines {
		name = max(name, lipgloss.Width(l.formatName()))
	}
	// The name and the action share the width that remains after the symbol, the phase, the time and the cost.
	available := width - 2 - len(columnGap) - phaseWidth
	if width >= minWidthForMetrics {
		available -= 2*len(columnGap) + 7 + 6
	}
	if width >= minWidthForActions {
		available /= 2
	}
	var out strings.Builder
	for _, l := range lines {
		out.WriteString(truncateText(l.render(min(name, max(available, 8)), width, now), width) + "\n")
	}
	return out.String() + truncateText(renderProgress(jobs, hiddenCount, width), width)
}

// selectRows returns the rows with the highest priority that fit in available lines, in their original order.
func selectRows(jobs []report.Job, available int) (lines []displayRow, hiddenCount int) {
	for _, j := range jobs {
		priority := map[job.State]int{job.Running: 5, job.Waiting: 3, job.Failed: 3, job.Paused: 3}[j.Record.State()]
		lines = append(lines, displayRow{j.Row, false, max(priority, 2)})
		for _, t := range j.Tasks {
			if t.Active {
				lines = append(lines, displayRow{t, true, 4})
			} else if priority > 0 {
				lines = append(lines, displayRow{t, true, 1})
			}
		}
	}
	if hiddenCount = max(len(lines)-max(available, 0), 0); hiddenCount == 0 {
		return lines, 0
	}
	order := make([]int, len(lines))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(lines[b].priority, lines[a].priority), lines[b].row.Ended.Compare(lines[a].row.Ended))
	})
	var selected []displayRow
	for _, i := range slices.Sorted(slices.Values(order[:len(lines)-hiddenCount])) {
		selected = append(selected, lines[i])
	}
	return selected, hiddenCount
}

func (l displayRow) formatName() string {
	name := fmt.Sprintf("#%s %s", l.row.Issue, textutil.TruncateLine(l.row.Title, 80))
	if l.isTask {
		return columnGap + name
	}
	return name
}

func (l displayRow) render(nameWidth, width int, now time.Time) string {
	style, symbol := selectStateStyle(l.row.Phase)
	if l.row.Active || l.row.Ended.IsZero() && !l.isTask && l.row.Phase != "queued" {
		frames := []rune(spinnerFrames)
		style, symbol = cyan, string(frames[now.UnixMilli()/frameInterval.Milliseconds()%int64(len(frames))])
	}
	text := style.Render(symbol) + " " + padCell(l.formatName(), nameWidth, false) + columnGap + style.Render(padCell(abbreviatePhase(l.row.Phase), phaseWidth, false))
	if width >= minWidthForMetrics && !l.row.Started.IsZero() {
		text += columnGap + faint.Render(padCell(formatElapsed(l.row.Elapsed(now)), 7, true)) + columnGap + padCell(fmt.Sprintf("$%.2f", l.row.CostUSD), 6, true)
	} else if width >= minWidthForMetrics {
		text += padCell("", 2*len(columnGap)+7+6, false)
	}
	if width >= minWidthForActions {
		text += columnGap + faint.Render(textutil.TruncateLine(l.row.Detail, width))
	}
	return text
}

// abbreviatePhase shortens a list of activities that exceeds phaseWidth to the first activity and a count of the others.
func abbreviatePhase(phase string) string {
	if activities := strings.Split(phase, ", "); len(phase) > phaseWidth && len(activities) > 1 {
		return fmt.Sprintf("%s +%d", truncateText(activities[0], phaseWidth-3), len(activities)-1)
	}
	return phase
}

func formatElapsed(d time.Duration) string {
	s := int(d.Seconds())
	if s >= 3600 {
		return fmt.Sprintf("%d:%02d:%02d", s/3600, s/60%60, s%60)
	}
	return fmt.Sprintf("%d:%02d", s/60, s%60)
}

func renderProgress(jobs []report.Job, hiddenCount, width int) string {
	var done, all int
	var usd float64
	states := map[job.State]int{}
	for _, j := range jobs {
		d, a := j.Progress()
		done, all, usd = done+d, all+a, usd+j.CostUSD
		states[j.Record.State()]++
	}
	parts := []string{fmt.Sprintf("%d/%d tasks", done, all), fmt.Sprintf("$%.2f", usd)}
	for _, state := range []job.State{job.Running, job.Waiting, job.Failed, job.Paused, job.InReview, job.Merged} {
		if states[state] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", states[state], state))
		}
	}
	if hiddenCount > 0 {
		parts = append(parts, textutil.FormatCount(hiddenCount, "more row"))
	}
	size := min(width/5, 20)
	full := size * done / max(all, 1)
	return green.Render(strings.Repeat("━", full)) + faint.Render(strings.Repeat("─", size-full)) + " " + strings.Join(parts, faint.Render(" · "))
}
