package web

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/drover/drover/internal/textutil"
)

// sanitizeURL returns rawURL without user info if it is an absolute HTTP or HTTPS URL, and "" otherwise.
func sanitizeURL(rawURL string) string {
	if u, err := url.Parse(rawURL); err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https") {
		u.User = nil
		return u.String()
	}
	return ""
}

func formatUSD(dollars float64) string {
	return "$" + humanize.FormatFloat("#,###.##", roundCents(dollars))
}

// roundCents rounds as the %.2f of `drover report` does. humanize rounds a half cent up.
func roundCents(dollars float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(dollars, 'f', 2, 64), 64)
	return rounded
}

func formatNumber(n int) string { return humanize.Comma(int64(n)) }

func formatCount(n int, noun string) string {
	return formatNumber(n) + strings.TrimLeft(textutil.FormatCount(n, noun), "0123456789")
}

// formatPercent formats part/total, clamped to [0, 1], as an SVG percentage length.
func formatPercent(part, total float64) string {
	if total <= 0 {
		return "0%"
	}
	return fmt.Sprintf("%.3f%%", 100*min(max(part/total, 0), 1))
}

func formatCompactNumber(n int64) string {
	switch {
	case n >= 1e9:
		return fmt.Sprintf("%.1fB", float64(n)/1e9)
	case n >= 1e6:
		return fmt.Sprintf("%.1fM", float64(n)/1e6)
	case n >= 1e3:
		return fmt.Sprintf("%.1fk", float64(n)/1e3)
	}
	return fmt.Sprint(n)
}

// formatDuration formats d with its two largest units.
func formatDuration(d time.Duration) string {
	seconds := int(max(d, 0).Seconds())
	switch {
	case d > 0 && seconds == 0:
		return "<1s"
	case seconds < 60:
		return fmt.Sprintf("%ds", seconds)
	case seconds < 3600:
		return fmt.Sprintf("%dm %02ds", seconds/60, seconds%60)
	case seconds < 48*3600:
		return fmt.Sprintf("%dh %02dm", seconds/3600, seconds/60%60)
	}
	return fmt.Sprintf("%dd %dh", seconds/86400, seconds/3600%24)
}

// formatTime formats t as a local time of day, and includes the date unless t is today.
func formatTime(t time.Time) string {
	if t = t.Local(); t.Format(time.DateOnly) == time.Now().Format(time.DateOnly) {
		return t.Format(time.TimeOnly)
	}
	return t.Format("Jan 2 15:04")
}

// formatLabel formats a state or a reason for display, replacing hyphens and underscores with spaces.
func formatLabel(value any) string {
	return strings.NewReplacer("-", " ", "_", " ").Replace(fmt.Sprint(value))
}
