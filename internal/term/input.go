package term

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/muesli/cancelreader"
	"golang.org/x/sys/unix"
)

// isInBackground reports whether another process group is in the foreground of the terminal in. A background process
// that reads the terminal or changes its modes is stopped until a user resumes it.
func isInBackground(in *os.File) bool {
	group, err := unix.IoctlGetInt(int(in.Fd()), unix.TIOCGPGRP)
	return err == nil && group != syscall.Getpgrp()
}

// foregroundReader is a terminal file that returns io.EOF when read by a background process.
type foregroundReader struct{ *os.File }

func (k foregroundReader) Read(p []byte) (int, error) {
	if isInBackground(k.File) {
		return 0, io.EOF
	}
	return k.File.Read(p)
}

// withCancelableReader calls read with a reader for file that is canceled when ctx is done, so no pending read consumes
// later input.
func withCancelableReader(ctx context.Context, file cancelreader.File, read func(io.Reader)) {
	in, err := cancelreader.NewReader(file)
	if err != nil {
		return
	}
	defer in.Close()
	defer context.AfterFunc(ctx, func() { in.Cancel() })()
	read(in)
}

// readLine reads a line from the terminal file. ok is false if no line arrives before EOF or cancellation.
func readLine(ctx context.Context, file cancelreader.File) (line string, ok bool) {
	withCancelableReader(ctx, file, func(in io.Reader) {
		text, err := bufio.NewReader(in).ReadString('\n') // in canonical mode, each read returns at most one line
		line, ok = strings.TrimSpace(text), err == nil || text != "" && errors.Is(err, io.EOF)
	})
	return line, ok
}

// waitForInput reports whether in is readable within timeout. Input that is already queued always counts, however late
// the process is scheduled. It uses select, because poll does not support terminals on macOS.
func waitForInput(in *os.File, timeout time.Duration) bool {
	for {
		var readable unix.FdSet
		readable.Set(int(in.Fd()))
		limit := unix.NsecToTimeval(timeout.Nanoseconds())
		if count, err := unix.Select(int(in.Fd())+1, &readable, nil, nil, &limit); !errors.Is(err, unix.EINTR) {
			return err == nil && count > 0
		}
	}
}
