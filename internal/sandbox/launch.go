//go:build unix

package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
)

// supervisorStopTimeout is the time that a supervisor has to exit after the grace period, before it is killed.
const supervisorStopTimeout = 10 * time.Second

// launchSupervisor starts a supervisor and waits for it. Its standard input carries the spec and stop requests, and
// closes if drover exits. Its standard output carries the exitReport. The streams and control, if non-nil, are
// passed as additional descriptors.
func launchSupervisor(parent context.Context, s spec, c Command, control *os.File) error {
	ctx, stop := context.WithCancel(parent)
	defer stop()
	streams, err := openStreams(c, stop)
	if err != nil {
		return err
	}
	r, err := runSupervisor(ctx, s, append(slices.Clone(streams.childEnds), control))
	outputErr := streams.finish(err == nil)
	switch {
	case parent.Err() != nil && (err != nil || r.Stopped):
		return parent.Err()
	case err != nil:
		return err
	case outputErr != nil:
		return cmp.Or(parent.Err(), outputErr)
	}
	return r.toError()
}

func runSupervisor(ctx context.Context, s spec, streams []*os.File) (exitReport, error) {
	cmd, err := newSupervisorCommand(ctx, s)
	if err != nil {
		return exitReport{}, err
	}
	var stdout, stderr bytes.Buffer
	cmd.Args, cmd.Env, cmd.Dir = []string{supervisorName}, []string{}, "/"
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = &stdout, &stderr, streams
	cmd.SysProcAttr.Setsid = true
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return exitReport{}, err
	}
	encoder := gob.NewEncoder(stdin)
	sent := make(chan struct{})
	cmd.WaitDelay = s.GracePeriod + supervisorStopTimeout
	cmd.Cancel = func() error {
		go func() {
			<-sent
			_ = encoder.Encode(true)
		}()
		return nil
	}
	if err := cmd.Start(); err != nil {
		return exitReport{}, fmt.Errorf("start the supervisor: %w", err)
	}
	if parent := findRunCgroups(); parent != "" { // the supervisor starts nothing before it has s
		remove, _ := limitMemory(parent, cmd.Process.Pid, s.MemoryLimit) // on failure, the command runs without a memory limit
		defer remove()
	}
	_ = encoder.Encode(s) // a failure is detected by the missing exitReport
	close(sent)
	_ = cmd.Wait()

	var r exitReport
	if gob.NewDecoder(&stdout).Decode(&r) == nil {
		return r, nil
	}
	if s.Method != namespaces {
		killOrphans(cmd.Process.Pid, s)
		_ = RemoveAll(s.Temp)
	}
	detail, _, _ := strings.Cut(stderr.String(), "\n")
	return r, errors.New(strings.TrimSpace(
		fmt.Sprintf("the supervisor of %s exited without a report (%s) %s", s.Argv[0], cmd.ProcessState, detail)))
}
