package term

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/drover/drover/internal/event"
)

// NewJSONLogger returns a Terminal that writes one JSON object per line to standard error, and has no live view.
func NewJSONLogger() *Terminal {
	t := New()
	t.jsonLog = slog.NewJSONHandler(escapingWriter{t.err}, nil)
	return t
}

// Errorf is Infof for the error that ends a command.
func (t *Terminal) Errorf(format string, args ...any) {
	if t.jsonLog == nil {
		t.Infof(format, args...)
		return
	}
	t.logMessage(slog.LevelError, fmt.Sprintf(format, args...))
}

func (t *Terminal) logMessage(level slog.Level, text string) {
	slog.New(t.jsonLog).Log(context.Background(), level, strings.TrimSpace(text), "kind", event.Message)
}

// PrintEvent writes a stored event to standard output, in the log format.
func (t *Terminal) PrintEvent(e event.Event) {
	if t.jsonLog == nil {
		t.Printf("%s", FormatEvent(e))
		return
	}
	_ = slog.NewJSONHandler(escapingWriter{t.out}, nil).Handle(context.Background(), e.ToRecord())
}

// escapingWriter applies escapeControls to each write, which must be complete JSON.
type escapingWriter struct{ out io.Writer }

func (w escapingWriter) Write(data []byte) (int, error) {
	_, err := io.WriteString(w.out, escapeControls(data))
	return len(data), err
}

// escapeControls escapes the control and format characters in JSON text, which preserves its value and keeps a terminal
// from interpreting them.
func escapeControls(data []byte) string {
	var text strings.Builder
	for _, r := range string(data) {
		if r < 0x7f || !unicode.In(r, unicode.Cc, unicode.Cf) {
			text.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&text, `\u%04x`, unit)
		}
	}
	return text.String()
}
