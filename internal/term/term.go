// Package term handles all terminal I/O. Results go to standard output and everything else to standard error. Control
// sequences are removed from untrusted text, so it cannot move the cursor or set a color.
package term

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/textutil"
)

// Terminal wraps the standard input, output and error of the process. It is safe for concurrent use.
type Terminal struct {
	in       *os.File
	out, err *os.File
	// jsonLog replaces the text on standard error if it is not nil.
	jsonLog slog.Handler

	mu sync.Mutex
	// buffered collects the output of Infof while a question is pending in line mode.
	buffered *strings.Builder
	program  *liveProgram
	live     *liveChannels

	questionMu sync.Mutex
	pipeReader *bufio.Reader
}

// New returns the Terminal of the process. It sends no terminal query, and so never blocks on a response.
func New() *Terminal {
	return &Terminal{in: os.Stdin, out: os.Stdout, err: os.Stderr}
}

// IsInteractive reports whether standard input and standard error are both terminals.
func (t *Terminal) IsInteractive() bool {
	return term.IsTerminal(int(t.in.Fd())) && term.IsTerminal(int(t.err.Fd()))
}

// Printf writes a formatted line to standard output.
func (t *Terminal) Printf(format string, args ...any) { t.Write(fmt.Sprintf(format, args...) + "\n") }

// PrintWrapped is like Printf, but wraps the text to the window width.
func (t *Terminal) PrintWrapped(format string, args ...any) {
	t.Printf("%s", wrapText(textutil.StripInvisible(fmt.Sprintf(format, args...)), queryWidth(t.out)))
}

// Write writes text to standard output, with control characters removed.
func (t *Terminal) Write(text string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if s := t.runningProgram(); s != nil && term.IsTerminal(int(t.out.Fd())) {
		s.Println(strings.TrimSuffix(textutil.StripInvisible(text), "\n"))
		return
	}
	fmt.Fprint(t.out, textutil.StripInvisible(text))
}

// PrintJSON writes value to standard output as indented JSON.
func (t *Terminal) PrintJSON(value any) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(t.out, escapeControls(data))
	return err
}

// Infof writes a formatted progress or informational line to standard error.
func (t *Terminal) Infof(format string, args ...any) {
	if t.jsonLog != nil {
		t.logMessage(slog.LevelInfo, fmt.Sprintf(format, args...))
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	text := textutil.StripInvisible(fmt.Sprintf(format, args...))
	switch s := t.runningProgram(); {
	case s != nil:
		s.Println(cmp.Or(text, " "))
	case t.buffered != nil:
		fmt.Fprintln(t.buffered, text)
	default:
		fmt.Fprintln(t.err, text)
	}
}

// ShowEvent is an event.Sink that prints e. It omits routine events while the live view is running.
func (t *Terminal) ShowEvent(e event.Event) {
	if t.jsonLog != nil {
		_ = t.jsonLog.Handle(context.Background(), e.ToRecord()) // nothing can report a failure to write to standard error
		return
	}
	t.mu.Lock()
	drawn := t.runningProgram() != nil
	if t.live != nil {
		trySend(t.live.refresh)
	}
	t.mu.Unlock()
	switch {
	case !drawn:
		t.Infof("%s", FormatEvent(e))
	case e.Level != event.Verbose:
		timestamp, rest, _ := strings.Cut(textutil.StripInvisible(FormatEvent(e)), " ")
		indent := strings.Repeat(" ", len(timestamp)+1)
		t.Infof("%s %s", timestamp, strings.TrimPrefix(wrapText(indent+rest, queryWidth(t.err)), indent))
	}
}

// FormatEvent formats e as human-readable text.
func FormatEvent(e event.Event) string {
	prefix := e.At.Local().Format(time.TimeOnly) + " "
	if e.Job != "" {
		prefix += fmt.Sprintf("#%s ", e.Job)
	}
	indent := "\n" + strings.Repeat(" ", len(prefix))
	if e.Level == event.Warning {
		prefix += "warning: "
	}
	return prefix + strings.ReplaceAll(strings.TrimSpace(e.Text), "\n", indent)
}
