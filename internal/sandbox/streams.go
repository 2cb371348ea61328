//go:build unix

package sandbox

import (
	"fmt"
	"io"
	"os"
	"reflect"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

// streams are a program's standard input, output and error. They are always
// pipes, so that it never holds the user's terminal or a file outside its policy.
type streams struct {
	childEnds, parentEnds []*os.File
	copies                errgroup.Group
	exited                atomic.Bool
}

func openStreams(c Command, stop func()) (*streams, error) {
	s := &streams{}
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	s.childEnds, s.parentEnds = append(s.childEnds, r), append(s.parentEnds, w)
	go func() {
		if c.Stdin != nil {
			_, _ = io.Copy(w, c.Stdin) // the program need not read all of its input
		}
		w.Close()
	}()

	if err = s.addOutput(c.Stdout, stop); err == nil {
		if reflect.ValueOf(c.Stdout).Comparable() && c.Stdout == c.Stderr {
			s.childEnds = append(s.childEnds, s.childEnds[1]) // a shared pipe preserves the write order
		} else {
			err = s.addOutput(c.Stderr, stop)
		}
	}
	if err == nil && len(c.Services) > 0 {
		err = s.addOutput(c.ServiceOutput, stop)
	} else {
		s.childEnds = append(s.childEnds, nil) // the supervisor's descriptor stays closed
	}
	if err != nil {
		_ = s.finish(false)
		return nil, err
	}
	return s, nil
}

func (s *streams) addOutput(output io.Writer, stop func()) error {
	r, w, err := os.Pipe()
	if err != nil {
		return err
	}
	s.childEnds, s.parentEnds = append(s.childEnds, w), append(s.parentEnds, r)
	if output == nil {
		output = io.Discard
	}
	s.copies.Go(func() error {
		_, err := io.Copy(output, outputPipe{r, &s.exited})
		if err != nil {
			err = fmt.Errorf("copy the program's output: %w", err)
			stop()
		}
		return err
	})
	return nil
}

// outputPipe applies a read deadline after the program has exited, in case a process outside the supervisor's
// control holds the write end. Each read resets the deadline, so a slow consumer loses no output.
type outputPipe struct {
	pipe   *os.File
	exited *atomic.Bool
}

func (o outputPipe) Read(p []byte) (int, error) {
	if o.exited.Load() {
		_ = o.pipe.SetReadDeadline(time.Now().Add(gracePeriod))
	}
	n, err := o.pipe.Read(p)
	if os.IsTimeout(err) {
		return o.readBuffered(p)
	}
	return n, err
}

// readBuffered returns the data that is in the pipe, or io.EOF. If drover was suspended or starved of CPU, the deadline
// has expired without a read.
func (o outputPipe) readBuffered(p []byte) (n int, err error) {
	raw, err := o.pipe.SyscallConn()
	if err != nil {
		return 0, err
	}
	if err := raw.Control(func(fd uintptr) { n, _ = syscall.Read(int(fd), p) }); err != nil || n <= 0 { // the pipe is non-blocking
		return 0, io.EOF
	}
	return n, nil
}

// finish closes the pipes. If drain is set, it first reads the output to its end.
func (s *streams) finish(drain bool) error {
	closeAll(s.childEnds)
	if drain {
		defer closeAll(s.parentEnds)
		s.exited.Store(true)
		for _, pipe := range s.parentEnds {
			_ = pipe.SetReadDeadline(time.Now().Add(gracePeriod))
		}
	} else {
		closeAll(s.parentEnds)
	}
	return s.copies.Wait()
}

func closeAll(files []*os.File) {
	for _, file := range files {
		file.Close()
	}
}
