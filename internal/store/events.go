package store

import (
	"database/sql"
	"encoding/json"
	"log/slog"
	"time"

	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/issue"
)

// AddEvent appends to the event stream.
func (s *Store) AddEvent(e event.Event) error {
	attributes := make([]attribute, len(e.Attrs))
	for i, attr := range e.Attrs {
		attributes[i] = attribute{attr.Key, attr.Value.Any()}
	}
	data, err := json.Marshal(attributes)
	if err != nil {
		return err
	}
	return s.exec(`INSERT INTO events (at, job, level, text, kind, attributes) VALUES (?, ?, ?, ?, ?, ?)`, e.At.UnixMilli(), e.Job, e.Level, e.Text, e.Kind, string(data))
}

// attribute is the stored form of a slog.Attr. Value is a string or a number.
type attribute struct {
	Key   string `json:"key"`
	Value any    `json:"value"`
}

// ListEvents lists a job's events, oldest first.
func (s *Store) ListEvents(job issue.Key) ([]event.Event, error) {
	return queryAll(s, scanEvent, `SELECT at, job, level, text, kind, attributes FROM events WHERE job = ? ORDER BY id`, job)
}

// ListLatestEvents lists up to limit events of job, or of all jobs if job is 0, newest first.
func (s *Store) ListLatestEvents(job issue.Key, limit int) ([]event.Event, error) {
	where := `job = ?`
	if job == "" {
		where = `? = 0`
	}
	return queryAll(s, scanEvent, `SELECT at, job, level, text, kind, attributes FROM events WHERE `+where+` ORDER BY id DESC LIMIT ?`, job, limit)
}

func scanEvent(rows *sql.Rows) (event.Event, error) {
	var e event.Event
	var at int64
	var data []byte
	if err := rows.Scan(&at, &e.Job, &e.Level, &e.Text, &e.Kind, &data); err != nil {
		return e, err
	}
	e.At = time.UnixMilli(at)
	var attributes []attribute
	if json.Unmarshal(data, &attributes) != nil {
		return e, errCorrupt
	}
	for _, stored := range attributes {
		e.Attrs = append(e.Attrs, slog.Any(stored.Key, stored.Value))
	}
	return e, nil
}
