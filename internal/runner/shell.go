package runner

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"

	"github.com/drover/drover/internal/logexcerpt"
	"github.com/drover/drover/internal/retry"
	"github.com/drover/drover/internal/sandbox"
	"github.com/drover/drover/internal/secret"
)

// sequenceScript runs its arguments as commands, up to the first that fails, and prints $0 before each.
// Errors go to standard output, so that they stay beside the lines that led to them.
const sequenceScript = `exec 2>&1; for command; do printf %s "$0"; /bin/sh -c "$command" || exit; done`

// runSequence runs commands sequentially in one sandbox, each with the check timeout. c holds additional settings.
// It returns a *CommandError for the first command that fails.
func (s *session) runSequence(ctx context.Context, c sandbox.Command, commands ...string) (err error) {
	if s.home, err = s.workspace.NewHome(); err != nil {
		return err
	}
	limitedCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	output := &sequenceOutput{marker: []byte("\x1e" + rand.Text()), commands: commands, log: s.log, masker: s.localRunner.SetupSecrets, startTimer: func() *retry.Timer {
		return retry.NewTimer(s.localRunner.CheckTimeout, cancel)
	}}
	c.Argv = append([]string{"/bin/sh", "-c", sequenceScript, string(output.marker)}, commands...)
	c.Env, c.Stdout, c.Stderr = append([]string{"CI=true"}, c.Env...), output, s.log // CI keeps test runners out of watch mode
	err = s.runCommand(limitedCtx, c, nil, nil)
	output.close()

	var exit *sandbox.ExitError
	switch fault := s.workspace.CheckIntegrity(); {
	case ctx.Err() != nil:
		return ctx.Err()
	case fault != nil:
		return fault
	case errors.As(err, &exit):
		output.emit(fmt.Appendf(nil, "\n[%v]\n", exit))
	case err != nil && limitedCtx.Err() != nil:
		output.emit(fmt.Appendf(nil, "\n[timed out after %s (workspace.check_timeout)]\n", s.localRunner.CheckTimeout))
	default:
		return err
	}
	return &CommandError{Command: commands[max(output.startedCount, 1)-1], Log: output.current.String(), TimedOut: exit == nil}
}

// sequenceOutput splits the output of sequenceScript at its markers.
type sequenceOutput struct {
	marker     []byte
	commands   []string
	log        io.Writer
	masker     secret.Masker
	startTimer func() *retry.Timer

	startedCount int            // number of commands started
	current      logexcerpt.Log // output of the most recently started command
	timer        *retry.Timer
	pending      []byte // may be the start of a marker
	unmasked     []byte // may be the start of a secret
}

func (o *sequenceOutput) Write(p []byte) (int, error) {
	rest := append(o.pending, p...) //nolint:gocritic // pending is replaced below
	for o.startedCount < len(o.commands) {
		before, after, found := bytes.Cut(rest, o.marker)
		if !found {
			break
		}
		o.emit(before)
		o.beginCommand()
		rest = after
	}
	pendingStart := bytes.LastIndexByte(rest, o.marker[0])
	if pendingStart < 0 || !bytes.HasPrefix(o.marker, rest[pendingStart:]) {
		pendingStart = len(rest)
	}
	o.emit(rest[:pendingStart])
	o.pending = bytes.Clone(rest[pendingStart:])
	return len(p), nil
}

func (o *sequenceOutput) beginCommand() {
	o.flush()
	fmt.Fprintln(o.log, "$", o.commands[o.startedCount])
	if o.startedCount, o.current = o.startedCount+1, (logexcerpt.Log{}); o.timer == nil {
		o.timer = o.startTimer()
	} else {
		o.timer.Restart()
	}
}

func (o *sequenceOutput) emit(p []byte) {
	p, o.unmasked = o.masker.MaskChunk(append(o.unmasked, p...))
	o.writeLog(p)
}

func (o *sequenceOutput) flush() {
	o.writeLog(o.unmasked)
	o.unmasked = nil
}

func (o *sequenceOutput) writeLog(p []byte) { _, _ = io.MultiWriter(o.log, &o.current).Write(p) } // neither writer returns an error

func (o *sequenceOutput) close() {
	o.emit(o.pending)
	if o.flush(); o.timer != nil {
		o.timer.Stop()
	}
}
