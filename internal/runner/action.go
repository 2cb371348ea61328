package runner

import (
	"bytes"
	"strings"
	"sync"
	"time"

	"github.com/drover/drover/internal/store"
)

const (
	// actionDebounceDelay is the delay before an action is reported, which limits store writes for verbose programs.
	actionDebounceDelay = 300 * time.Millisecond
	// maxActionBytes is the length of the reported line prefix. It far exceeds the displayed length, so that a secret in
	// the displayed part is complete and can be redacted.
	maxActionBytes = 4 << 10
)

// actionReporter periodically reports the prefix of the last line of a call's output. It reports only complete
// lines, because a partial secret cannot be redacted.
type actionReporter struct {
	report func(line, partial string)

	mu                    sync.Mutex
	lastLine, partialLine []byte
	timer                 *time.Timer // non-nil while a report is scheduled
}

func newActionReporter(report func(line, partial string)) *actionReporter {
	return &actionReporter{report: report}
}

func (a *actionReporter) Write(p []byte) (int, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.timer == nil {
		a.timer = time.AfterFunc(actionDebounceDelay, a.flush)
	}
	for rest := p; ; {
		end := bytes.IndexAny(rest, "\r\n")
		if end < 0 {
			a.appendPartial(rest)
			return len(p), nil
		}
		a.appendPartial(rest[:end])
		if len(bytes.TrimSpace(a.partialLine)) > 0 && !bytes.HasPrefix(a.partialLine, []byte(store.DetailPrefix)) {
			a.lastLine, a.partialLine = a.partialLine, a.lastLine
		}
		a.partialLine, rest = a.partialLine[:0], rest[end+1:]
	}
}

func (a *actionReporter) appendPartial(p []byte) {
	a.partialLine = append(a.partialLine, p[:min(len(p), maxActionBytes-len(a.partialLine))]...)
}

func (a *actionReporter) flush() {
	a.mu.Lock()
	line, partial := string(a.lastLine), string(a.partialLine)
	a.timer = nil
	a.mu.Unlock()
	a.report(strings.ToValidUTF8(line, ""), strings.ToValidUTF8(partial, ""))
}
