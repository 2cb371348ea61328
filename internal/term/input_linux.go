package term

import (
	"os"

	"golang.org/x/sys/unix"
)

// flushInput flushes the input queue of in, so that earlier keystrokes are not read as an answer.
func flushInput(in *os.File) { _ = unix.IoctlSetInt(int(in.Fd()), unix.TCFLSH, unix.TCIFLUSH) }
