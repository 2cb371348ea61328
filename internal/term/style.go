package term

import (
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"
)

// The styles use the terminal's 16-color ANSI palette, which is readable on any background.
var (
	bold   = lipgloss.NewStyle().Bold(true)
	faint  = lipgloss.NewStyle().Faint(true)
	red    = lipgloss.NewStyle().Foreground(lipgloss.Red)
	green  = lipgloss.NewStyle().Foreground(lipgloss.Green)
	yellow = lipgloss.NewStyle().Foreground(lipgloss.Yellow)
	cyan   = lipgloss.NewStyle().Foreground(lipgloss.Cyan)
)

// selectStateStyle returns the color and the symbol for the state of a job, task or issue. The symbol identifies the
// state without color.
func selectStateStyle(state string) (lipgloss.Style, string) {
	switch state {
	case "ready", "in-review", "merged", "finished", "done":
		return green, "✓"
	case "waiting", "stuck":
		return yellow, "?"
	case "failed", "cycle":
		return red, "✗"
	case "paused", "stopped", "backoff", "edited", "unclear-blocker", "unready-label":
		return yellow, "‖"
	case "running", "claimed":
		return cyan, "•"
	}
	return faint, "·"
}

// padCell pads or truncates text to width terminal cells.
func padCell(text string, width int, alignRight bool) string {
	text = truncateText(text, width)
	gap := strings.Repeat(" ", max(width-lipgloss.Width(text), 0))
	if alignRight {
		return gap + text
	}
	return text + gap
}

func truncateText(text string, width int) string { return ansi.Truncate(text, width, "…") }
