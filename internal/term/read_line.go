package term

import (
	"bufio"
	"context"
	"fmt"
	"strings"

	"golang.org/x/term"

	"github.com/drover/drover/internal/textutil"
)

// ReadLine prints prompt and reads a line from a terminal or a pipe, with no timeout. It returns false at EOF. It must
// not be used while the live view runs. On a terminal, a multi-line paste is returned as one result.
func (t *Terminal) ReadLine(ctx context.Context, prompt string) (string, bool) {
	prompt = textutil.StripInvisible(prompt)
	if !t.IsInteractive() {
		fmt.Fprint(t.err, prompt)
		return t.readPiped(ctx)
	}
	flushInput(t.in)
	fmt.Fprint(t.err, wrapText(prompt, queryWidth(t.err)))
	line, ok := readLine(ctx, t.in)
	if ok {
		line = strings.TrimSpace(line + "\n" + t.readRemainingPaste())
	}
	return line, ok
}

// readRemainingPaste reads the input that was pasted with the previous line. It uses raw mode, because canonical mode
// does not deliver an unterminated last line.
func (t *Terminal) readRemainingPaste() string {
	savedState, err := term.MakeRaw(int(t.in.Fd()))
	if err != nil {
		return ""
	}
	defer func() { _ = term.Restore(int(t.in.Fd()), savedState) }()
	var rest []byte
	for buffer := make([]byte, 4096); waitForInput(t.in, 4*typeaheadDelay); {
		n, err := t.in.Read(buffer)
		if rest = append(rest, buffer[:n]...); err != nil {
			break
		}
	}
	return textutil.StripInvisible(textutil.Decode(rest))
}

func (t *Terminal) readPiped(ctx context.Context) (string, bool) {
	if t.pipeReader == nil {
		t.pipeReader = bufio.NewReader(t.in)
	}
	read := make(chan string, 1)
	go func() {
		line, _ := t.pipeReader.ReadString('\n') // any error is treated as EOF
		read <- line
	}()
	select {
	case line := <-read:
		return strings.TrimSpace(line), line != ""
	case <-ctx.Done():
		return "", false
	}
}
