package term

import (
	"io"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/term"

	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/panichook"
	"github.com/drover/drover/internal/report"
)

func TestLiveView_RestoresTerminalOnPanic(t *testing.T) {
	const child = "DROVER_PANICKING_CHILD"
	if os.Getenv(child) != "" {
		panicDuringLiveView()
	}
	ptmx, tty, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer ptmx.Close()
	defer tty.Close()
	before := getTerminalState(tty)
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$", "-test.timeout=1m")
	cmd.Env, cmd.Stdin, cmd.Stderr = []string{child + "=1", "TERM=xterm"}, tty, tty
	output := make(chan []byte)
	go func() {
		all, _ := io.ReadAll(ptmx) // the read returns an error once tty is closed
		output <- all
	}()
	if cmd.Run() == nil {
		t.Error("got exit code 0, expected a panic")
	}
	if after := getTerminalState(tty); !reflect.DeepEqual(after, before) {
		t.Errorf("got the terminal modes %v, expected %v", after, before)
	}
	tty.Close()
	if text := string(<-output); !strings.Contains(text, "panic: a bug") || !strings.Contains(text, "term.raisePanic(") {
		t.Errorf("got %q, expected the panic message and its stack trace", text)
	}
}

func panicDuringLiveView() {
	cooked := getTerminalState(os.Stdin)
	New().StartLiveView(func() []report.Job { return []report.Job{{Record: &job.Record{}}} })
	for reflect.DeepEqual(getTerminalState(os.Stdin), cooked) {
		time.Sleep(time.Millisecond)
	}
	panichook.Go(raisePanic)
	select {}
}

func raisePanic() { panic("a bug") }

func getTerminalState(tty *os.File) *term.State {
	state, _ := term.GetState(int(tty.Fd())) // fails only if tty is not a terminal
	return state
}
