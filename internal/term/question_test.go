package term

import (
	"context"
	"errors"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/creack/pty"
)

// testTerminal is a Terminal on a pseudo-terminal, and the user's end of it.
type testTerminal struct {
	*Terminal
	t      *testing.T
	ptmx   *os.File
	unread string
}

func newTestTerminal(t *testing.T) *testTerminal {
	ptmx, tty, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = ptmx.Close(), tty.Close() })
	return &testTerminal{Terminal: &Terminal{in: tty, out: tty, err: tty}, t: t, ptmx: ptmx}
}

func (u *testTerminal) typeText(text string) {
	u.t.Helper()
	if _, err := u.ptmx.WriteString(text); err != nil {
		u.t.Fatal(err)
	}
}

// readUntil reads the terminal's output up to the next occurrence of text, and returns the output before it.
func (u *testTerminal) readUntil(text string) string {
	u.t.Helper()
	for buffer := make([]byte, 4096); !strings.Contains(u.unread, text); {
		n, err := u.ptmx.Read(buffer)
		if err != nil {
			u.t.Fatalf("got %q and %v, expected %q", u.unread, err, text)
		}
		u.unread += string(buffer[:n])
	}
	var before string
	before, u.unread, _ = strings.Cut(u.unread, text)
	return before
}

// typeAhead types a line, and waits for its echo.
func (u *testTerminal) typeAhead(line string) {
	u.typeText(line + "\n")
	u.readUntil(line + "\r\n")
}

func newRetryQuestion() Question {
	return Question{Text: "Which currency?", Prompt: "Your answer: ", Choices: []string{"retry", "skip"}, Validate: func(line string) error {
		if !strings.HasPrefix(line, "retry") {
			return errors.New("not a choice")
		}
		return nil
	}}
}

func (u *testTerminal) startAsk(ctx context.Context) <-chan string {
	answer := make(chan string, 1)
	go func() { answer <- u.Ask(ctx, newRetryQuestion()) }()
	u.readUntil("Which currency?\r\nYour answer: ")
	return answer
}

func TestAsk_DiscardsTypeAhead(t *testing.T) {
	u := newTestTerminal(t)
	u.typeAhead("retry")
	u.typeAhead("retry again")

	answer := u.startAsk(t.Context())
	u.typeText("\n")

	if actual := <-answer; actual != "" {
		t.Errorf("got %q, expected no answer", actual)
	}
}

func TestAsk_RepromptsAfterInvalidAnswerAndBuffersProgress(t *testing.T) {
	u := newTestTerminal(t)
	answer := u.startAsk(t.Context())

	u.Infof("progress")
	u.typeText("perhaps\n")
	if output := u.readUntil("not a choice\r\nYour answer: "); strings.Contains(output, "progress") {
		t.Errorf("got %q, expected no progress output before the answer", output)
	}
	u.typeText(" retry Euros \n")

	if actual := <-answer; actual != "retry Euros" {
		t.Errorf("got %q, expected %q", actual, "retry Euros")
	}
	u.readUntil("progress")
}

func TestAsk_ReturnsNoAnswerOnCancellation(t *testing.T) {
	u := newTestTerminal(t)
	ctx, cancel := context.WithCancel(t.Context())
	answer := u.startAsk(ctx)

	cancel()

	if actual := <-answer; actual != "" {
		t.Errorf("got %q, expected no answer", actual)
	}
}

func TestReadLine_DiscardsTypeAheadAndReturnsPasteAsOneAnswer(t *testing.T) {
	u := newTestTerminal(t)
	expectedState := getTerminalState(u.in)
	u.typeAhead("typed ahead")
	answer := make(chan string, 1)
	go func() {
		line, _ := u.ReadLine(t.Context(), "Who? ")
		answer <- line
	}()
	u.readUntil("Who? ")

	u.typeText("Guests\rand members\rbut no staff")

	if actual, expected := <-answer, "Guests\nand members\nbut no staff"; actual != expected {
		t.Errorf("got %q, expected %q", actual, expected)
	}
	if actual := getTerminalState(u.in); !reflect.DeepEqual(actual, expectedState) {
		t.Errorf("got the terminal modes %v, expected %v", actual, expectedState)
	}
}

func TestReadLine_ReturnsFalseOnCancellation(t *testing.T) {
	u := newTestTerminal(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()

	if line, ok := u.ReadLine(ctx, "Who? "); ok {
		t.Errorf("got %q, expected no line", line)
	}
}
