package runner

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/drover/drover/internal/store"
)

const (
	// A log retains the head and the tail of a call's output, up to these sizes.
	maxLogHeadBytes = 8 << 20
	maxLogTailBytes = 256 << 10
)

// logFile is a call's output on disk. Write errors are ignored, so a full disk does not fail the call.
type logFile struct {
	mu           sync.Mutex
	file         *os.File
	bytesWritten int
	tail         *tailBuffer
	action       *actionReporter
	echo         io.Writer
}

func createLog(path string, echo io.Writer, action func(line, partial string)) (*logFile, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	return &logFile{file: file, tail: newTailBuffer(maxLogTailBytes), echo: echo, action: newActionReporter(action)}, err
}

func (l *logFile) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	n := min(len(p), max(maxLogHeadBytes-l.bytesWritten, 0))
	l.bytesWritten += len(p)
	_, _ = l.file.Write(p[:n])
	_, _ = l.tail.Write(p[n:])
	_, _ = l.echo.Write(p)
	return l.action.Write(p)
}

// savePrompt writes the agent's prompt to a file next to the log.
func (l *logFile) savePrompt(text string) error {
	return os.WriteFile(store.ToPromptPath(l.file.Name()), []byte(text), 0o600)
}

func (l *logFile) close() {
	end := l.tail.String()
	if skipped := l.bytesWritten - maxLogHeadBytes - len(end); skipped > 0 {
		end = fmt.Sprintf("\n[… %d bytes omitted …]\n%s", skipped, end)
	}
	_, _ = l.file.WriteString(end)
	_ = l.file.Close()
}

// tailBuffer retains the last limit bytes written to it.
type tailBuffer struct {
	limit int
	data  []byte
}

func newTailBuffer(limit int) *tailBuffer { return &tailBuffer{limit: limit} }

func (t *tailBuffer) Write(p []byte) (int, error) {
	if t.data = append(t.data, p...); len(t.data) > 2*t.limit {
		t.data = append(t.data[:0], t.data[len(t.data)-t.limit:]...)
	}
	return len(p), nil
}

func (t *tailBuffer) String() string {
	return strings.ToValidUTF8(string(t.data[max(len(t.data)-t.limit, 0):]), "")
}
