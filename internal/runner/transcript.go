package runner

import (
	"fmt"
	"io"
	"strings"

	"github.com/drover/drover/internal/store"
	"github.com/drover/drover/internal/textutil"
)

const (
	// maxDetailBytes limits one tool input, tool output or message in a log, and maxTranscriptBytes their sum in one call.
	maxDetailBytes, maxTranscriptBytes = 16 << 10, 4 << 20
	// redactionMarginBytes is the text beyond the retained part that is searched, so that truncation splits no secret.
	redactionMarginBytes = 16 << 10
)

// LogDetail implements agent.Host. It redacts text before it adds store.DetailPrefix to each line, which would hide a
// multi-line secret from a reader's redaction.
func (s *session) LogDetail(text string) {
	if s.transcriptBytes.Load() > maxTranscriptBytes {
		return
	}
	detail := formatDetail(text, s.localRunner.Redact)
	if total := s.transcriptBytes.Add(int64(len(detail))); total > maxTranscriptBytes && total-int64(len(detail)) <= maxTranscriptBytes {
		detail += fmt.Sprintf("[the transcript exceeds %d MiB, so later tool output is omitted]\n", maxTranscriptBytes>>20)
	}
	if detail != "" {
		_, _ = io.WriteString(s.log, detail) // a log ignores write errors
	}
}

// formatDetail returns the log lines for text, with at most about maxDetailBytes from its start and end.
func formatDetail(text string, redact RedactFunc) string {
	sanitize := func(text string) string { return redact.apply(textutil.StripInvisible(textutil.Decode([]byte(text)))) }
	const halfBytes, windowBytes = maxDetailBytes / 2, maxDetailBytes/2 + redactionMarginBytes
	if len(text) <= 2*windowBytes {
		text = textutil.TruncateMiddle(sanitize(text), maxDetailBytes)
	} else {
		head, tail := sanitize(text[:windowBytes]), sanitize(text[len(text)-windowBytes:])
		head, tail = head[:min(len(head)/2, halfBytes)], tail[len(tail)-min(len(tail)/2, halfBytes):]
		text = strings.ToValidUTF8(fmt.Sprintf("%s\n[… %d bytes left out …]\n%s", head, len(text)-len(head)-len(tail), tail), "")
	}
	var lines strings.Builder
	for line := range strings.Lines(strings.TrimLeft(strings.TrimRight(text, " \t\n"), "\n")) {
		lines.WriteString(store.DetailPrefix + strings.TrimSuffix(line, "\n") + "\n")
	}
	return lines.String()
}
