// Package event defines drover's event stream. The terminal prints it, and the store persists it for other
// processes.
package event

import (
	"cmp"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/lazyregexp"
)

// Level is the severity of an event.
type Level string

// The levels.
const (
	Verbose Level = "routine" // progress that the rows of a live view already show
	Info    Level = "info"
	Warning Level = "warning"
)

// Event is one entry of the event stream.
type Event struct {
	At    time.Time
	Kind  Kind
	Job   issue.Key // the job's primary issue, or 0
	Level Level
	Text  string
	// Attrs holds the values that Text was formatted from.
	Attrs []slog.Attr
}

// FindAttr returns the value of the attribute key as text, or "".
func (e Event) FindAttr(key string) string {
	if i := slices.IndexFunc(e.Attrs, func(a slog.Attr) bool { return a.Key == key }); i >= 0 {
		return e.Attrs[i].Value.String()
	}
	return ""
}

// ToRecord converts e for a slog.Handler.
func (e Event) ToRecord() slog.Record {
	record := slog.NewRecord(e.At, map[Level]slog.Level{Verbose: slog.LevelDebug, Info: slog.LevelInfo, Warning: slog.LevelWarn}[e.Level], e.Text, 0)
	record.AddAttrs(slog.String("kind", string(e.Kind)))
	if e.Job != "" {
		record.AddAttrs(slog.Any("job", e.Job))
	}
	record.AddAttrs(e.Attrs...)
	return record
}

// Sink receives events. It may be called from any goroutine.
//
// Verbose, Info and Warn take a template with one placeholder for each of values, in order. A placeholder is {key}, or
// {key:verb} with a verb of package fmt. Each value also becomes the attribute key.
type Sink func(Event)

// Emit sends e with the current time.
func (s Sink) Emit(e Event) {
	e.At = time.Now()
	s(e)
}

// Verbose reports routine progress.
func (s Sink) Verbose(kind Kind, job issue.Key, template string, values ...any) {
	s.Emit(expandTemplate(Event{Kind: kind, Job: job, Level: Verbose}, template, values))
}

// Info reports progress.
func (s Sink) Info(kind Kind, job issue.Key, template string, values ...any) {
	s.Emit(expandTemplate(Event{Kind: kind, Job: job, Level: Info}, template, values))
}

// Warn reports a non-fatal error.
func (s Sink) Warn(kind Kind, job issue.Key, template string, values ...any) {
	s.Emit(expandTemplate(Event{Kind: kind, Job: job, Level: Warning}, template, values))
}

var placeholderPattern = lazyregexp.Regexp(`\{[a-z_]+(:[.\w]+)?\}`)

func expandTemplate(e Event, template string, values []any) Event {
	e.Text = placeholderPattern().ReplaceAllStringFunc(template, func(placeholder string) string {
		if len(e.Attrs) == len(values) {
			return placeholder
		}
		key, verb, _ := strings.Cut(strings.Trim(placeholder, "{}"), ":")
		value := values[len(e.Attrs)]
		e.Attrs = append(e.Attrs, newAttr(key, value))
		return fmt.Sprintf("%"+cmp.Or(verb, "v"), value)
	})
	return e
}

// newAttr keeps numbers as numbers and converts any other value to text, so that no field of a struct is exposed.
func newAttr(key string, value any) slog.Attr {
	switch typed := value.(type) {
	case Elapsed:
		return slog.Float64(key, time.Duration(typed).Seconds())
	case int, int64, float64, issue.Key:
		return slog.Any(key, value)
	}
	return slog.String(key, fmt.Sprint(value))
}
