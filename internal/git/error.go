package git

import (
	"errors"
	"fmt"
	"strings"

	"github.com/drover/drover/internal/textutil"
)

// fatalExitCode is git's exit status for a fatal error.
const fatalExitCode = 128

// maxStderrRunes is the maximum length of Error.Stderr.
const maxStderrRunes = 600

// Error is a git command that failed.
type Error struct {
	Command  string
	ExitCode int
	Stderr   string // collapsed to one line, and truncated
	cause    failureCause
}

// newError classifies stderr before it truncates it, because a server's banner can precede git's own message.
func newError(command string, exitCode int, stderr string) *Error {
	return &Error{Command: command, ExitCode: exitCode, Stderr: textutil.TruncateLine(stderr, maxStderrRunes), cause: classifyStderr(stderr)}
}

func (e *Error) Error() string { return fmt.Sprintf("git %s: %s", e.Command, e.Stderr) }

// hasExitCode reports whether err is an *Error with the given exit code.
func hasExitCode(err error, code int) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.ExitCode == code
}

// hasCause reports whether err is an *Error with the given cause.
func hasCause(err error, cause failureCause) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.cause == cause
}

// failureCause is a reason for a failure that git reports only in stderr, and not in its exit code.
type failureCause string

const (
	causeUnknown           failureCause = ""
	causeNotRepository     failureCause = "not a repository"
	causeUnauthorized      failureCause = "HTTP 401"
	causeRedirect          failureCause = "HTTP redirect"
	causeAtomicUnsupported failureCause = "atomic push unsupported"
	// causeRefLocked means that another git process has locked or just updated a ref. A git process outlives a killed
	// drover and does not hold the mirror lock.
	causeRefLocked failureCause = "ref locked"
	causeLFS       failureCause = "Git LFS failed"
)

// classifyStderr returns the cause that stderr reports. Commands run with LC_ALL=C, so the messages are in English.
func classifyStderr(stderr string) failureCause {
	// The first match wins. causeLFS is last, because Git LFS also reports the other causes.
	for _, rule := range []struct {
		cause     failureCause
		fragments []string
	}{
		{causeUnauthorized, []string{"Authentication failed", "Authentication required", "returned error: 401", "Bad credentials"}},
		{causeRedirect, []string{"returned error: 30"}},
		{causeAtomicUnsupported, []string{"does not support --atomic"}},
		{causeRefLocked, []string{".lock': File exists", "but expected"}},
		{causeNotRepository, []string{"not a git repository"}},
		{causeLFS, []string{"git-lfs"}},
	} {
		for _, fragment := range rule.fragments {
			if strings.Contains(stderr, fragment) {
				return rule.cause
			}
		}
	}
	return causeUnknown
}
