// Package jsonl decodes the events of a program that writes one JSON value per line.
package jsonl

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/textutil"
)

const (
	// GracePeriod is the time allowed for a program to exit after its result.
	GracePeriod = 3 * time.Second

	// maxEventBytes fits the largest result, which an event may contain twice, once escaped. Longer lines are tool
	// output, which is not needed.
	maxEventBytes    = 8 * agent.MaxResultBytes
	maxMessageLength = 300
)

// RunProgram runs p and calls handle for each event. p is killed gracePeriod after handle returns true. Non-JSON
// lines go to the call's log.
func RunProgram[E any](ctx context.Context, host agent.Host, p agent.Program, gracePeriod time.Duration, handle func(*E) (last bool)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	d := &Decoder[E]{
		HandleText: func(text string) { LogMessage(host, text) },
		Handle: func(e *E) {
			if handle(e) {
				time.AfterFunc(gracePeriod, cancel)
			}
		},
	}
	p.Stdout = d
	defer d.flushLine()
	return host.Exec(ctx, p)
}

// Poll calls poll every interval, to observe activity for which a program prints no event, until ctx is canceled or
// stop is called. stop waits for a running poll to return.
func Poll(ctx context.Context, interval time.Duration, poll func()) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var polling sync.WaitGroup
	polling.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(interval):
				poll()
			}
		}
	})
	return func() {
		cancel()
		polling.Wait()
	}
}

// Decoder is a writer that decodes each line as an E.
type Decoder[E any] struct {
	Handle     func(*E)
	HandleText func(text string) // called for each line that is not JSON

	line    []byte
	tooLong bool
}

func (d *Decoder[E]) Write(p []byte) (int, error) {
	for chunk := range bytes.Lines(p) {
		if d.tooLong = d.tooLong || len(d.line)+len(chunk) > maxEventBytes; !d.tooLong {
			d.line = append(d.line, chunk...)
		}
		if chunk[len(chunk)-1] == '\n' {
			d.flushLine()
		}
	}
	return len(p), nil
}

func (d *Decoder[E]) flushLine() {
	line, tooLong := d.line, d.tooLong
	d.line, d.tooLong = d.line[:0], false
	if tooLong {
		d.HandleText("(an event too long to read was skipped)")
		return
	}
	var e E
	// Event kinds reuse field names with different types. On a type error, the matching fields are still set.
	if _, notJSON := errors.AsType[*json.SyntaxError](json.Unmarshal(line, &e)); notJSON {
		d.HandleText(string(line))
		return
	}
	d.Handle(&e)
}

// TruncateMessage converts text to a single line, truncated to maxMessageLength.
func TruncateMessage(text string) string {
	// Truncating first bounds the processing time for very large text.
	return textutil.TruncateLine(textutil.TruncateMiddle(text, 64<<10), maxMessageLength)
}

// LogMessage appends text to the call's log as one truncated line, unless text is blank.
func LogMessage(host agent.Host, text string) {
	if line := TruncateMessage(text); line != "" {
		host.LogLine(line)
	}
}
