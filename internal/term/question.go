package term

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/drover/drover/internal/textutil"
)

const (
	// answerTimeout is how long a question waits for user input.
	answerTimeout = 3 * time.Minute
	// typeaheadDelay is the time allowed for in-flight keystrokes to arrive.
	typeaheadDelay = 50 * time.Millisecond
)

// Question is an interactive prompt for the user.
type Question struct {
	Text, Prompt string
	Choices      []string // the candidates for Tab completion
	// Validate returns an error if line is not a valid answer.
	Validate func(line string) error
}

// Ask shows q and returns the first line that q.Validate accepts. It returns "" for an empty line, on timeout, and if
// the process is in the background. Concurrent calls are serialized.
func (t *Terminal) Ask(ctx context.Context, q Question) string {
	t.questionMu.Lock()
	defer t.questionMu.Unlock()
	for ctx.Err() == nil {
		t.mu.Lock()
		if isInBackground(t.in) {
			t.mu.Unlock()
			return ""
		}
		s := t.ensureProgram()
		if s == nil {
			t.buffered = &strings.Builder{}
		}
		t.mu.Unlock()
		if s == nil {
			defer t.flushBuffered()
			return t.askInLineMode(ctx, q)
		}
		if line, asked := t.askInView(ctx, s, q); asked {
			return line
		}
	}
	return ""
}

// askInView asks q in the live view. asked is false if the view exits before q is answered.
func (t *Terminal) askInView(ctx context.Context, s *liveProgram, q Question) (line string, asked bool) {
	t.Infof("\n%s", wrapText(textutil.StripInvisible(strings.TrimSpace(q.Text)), queryWidth(t.err)))
	timeout := time.NewTimer(answerTimeout)
	defer timeout.Stop()
	i := &questionMsg{Question: q, onInput: func() { timeout.Reset(answerTimeout) }, answered: make(chan string, 1)}
	s.Send(i)
	select {
	case line = <-i.answered:
		t.Infof("%s%s", q.Prompt, line)
		return line, true
	case <-s.done:
		return "", false
	case <-timeout.C:
	case <-ctx.Done():
	}
	s.Send((*questionMsg)(nil))
	return "", true
}

// askInLineMode asks q without the live view. Progress output is buffered while it waits.
func (t *Terminal) askInLineMode(ctx context.Context, q Question) string {
	flushInput(t.in)
	fmt.Fprintf(t.err, "\n%s\n", textutil.StripInvisible(q.Text))
	for {
		fmt.Fprint(t.err, q.Prompt)
		readCtx, cancel := context.WithTimeout(ctx, answerTimeout)
		line, ok := readLine(readCtx, foregroundReader{t.in})
		cancel()
		if !ok {
			fmt.Fprintln(t.err)
		}
		if line == "" {
			return ""
		}
		err := q.Validate(line)
		if err == nil {
			return line
		}
		fmt.Fprintln(t.err, textutil.StripInvisible(err.Error()))
	}
}

func (t *Terminal) flushBuffered() {
	t.mu.Lock()
	defer t.mu.Unlock()
	fmt.Fprint(t.err, t.buffered.String())
	t.buffered = nil
}
