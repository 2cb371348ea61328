package runner

import (
	"strings"
	"testing"
)

func TestLogDetail_RedactsBeforeTruncating(t *testing.T) {
	const secret = "made-up\nsecret"
	redact := func(text string) string { return strings.ReplaceAll(text, secret, "[redacted]") }
	if actual, expected := formatDetail("\n\x1b[31ma\r\n"+secret+"\u202e\n\n", redact), "  ┆ a\n  ┆ [redacted]\n"; actual != expected {
		t.Errorf("got %q, expected %q", actual, expected)
	}
	for _, size := range []int{maxDetailBytes, 1 << 20} {
		margin := strings.Repeat("x", maxDetailBytes/2-len("made-up"))
		actual := formatDetail("S"+margin+secret+strings.Repeat("y", size)+secret+margin+"E", redact)
		if len(actual) > maxDetailBytes+100 || strings.Contains(actual, "made-") || strings.Contains(actual, "ecret") || !strings.Contains(actual, "Sx") || !strings.Contains(actual, "xE") {
			t.Errorf("got %d bytes for an output of %d bytes, expected its ends without a part of the secret", len(actual), size)
		}
	}
}

func TestLogDetail_StopsAtLimitAndIsNoAction(t *testing.T) {
	var log strings.Builder
	s := &session{log: &log, localRunner: &LocalRunner{}}
	s.transcriptBytes.Store(maxTranscriptBytes - 1)

	s.LogLine("Bash ls")
	s.LogDetail("first")
	s.LogDetail("second")

	if expected := "Bash ls\n  ┆ first\n[the transcript exceeds 4 MiB, so later tool output is omitted]\n"; log.String() != expected {
		t.Errorf("got the log %q, expected %q", log.String(), expected)
	}
	action := newActionReporter(func(string, string) {})
	if _, _ = action.Write([]byte("Bash ls\n  ┆ first\n")); string(action.lastLine) != "Bash ls" {
		t.Errorf("got the action %q, expected the command", action.lastLine)
	}
}
