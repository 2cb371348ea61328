package term

import (
	"os"

	"golang.org/x/sys/unix"
)

// flushInput flushes the input queue of in, so that earlier keystrokes are not read as an answer.
func flushInput(in *os.File) {
	_ = unix.IoctlSetPointerInt(int(in.Fd()), unix.TIOCFLUSH, unix.TCIFLUSH)
}
