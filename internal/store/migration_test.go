package store

import (
	"database/sql"
	"io/fs"
	"path/filepath"
	"testing"
	"time"

	"github.com/pressly/goose/v3"

	"github.com/drover/drover/internal/event"
)

// openMigratedStore creates a database with the schema version, executes statements in it, and opens it.
func openMigratedStore(t *testing.T, version int64, statements string) *Store {
	t.Helper()
	dir := t.TempDir()
	db, err := sql.Open("sqlite", filepath.Join(dir, "drover.db"))
	assertNoError(t, err)
	files, err := fs.Sub(migrations, "migrations")
	assertNoError(t, err)
	provider, err := goose.NewProvider(goose.DialectSQLite3, db, files)
	assertNoError(t, err)
	_, err = provider.UpTo(t.Context(), version)
	assertNoError(t, err)
	_, err = db.Exec(statements)
	assertNoError(t, err)
	assertNoError(t, db.Close())
	return openStore(t, dir)
}

func TestOpen_MigratesSchemaVersion2(t *testing.T) {
	s := openMigratedStore(t, 2, `INSERT INTO calls (job, issue, role, started, action) VALUES (7, 7, 'reviewer', 1000, 'reading')`)
	earlier := Call{ID: 1, Job: "7", Issue: "7", Role: "reviewer", StartedAt: time.UnixMilli(1000), Action: "reading"}
	later := Call{Job: "7", Issue: "7", Role: "fixer", Agent: "claude", Model: "large", Attempt: 2, StartedAt: referenceTime}

	assertNoError(t, s.BeginCall(&later))

	expectResult(t, "the calls", []Call{earlier, later})(s.ListCalls("7"))
}

func TestOpen_MigratesSchemaVersion1(t *testing.T) {
	s := openMigratedStore(t, 1, `
		INSERT INTO jobs VALUES (7, 1, '{"version":1,"tenure":"T","rev":3,"updated":"2027-01-01T10:00:00.123456789Z","issue":7,"title":"Add tax","base":"main","branch":"drover/7-add-tax","tasks":[{"issue":7}],"members":[{"issue":7}],"attempt":1}');
		INSERT INTO calls (job, issue, role, started, ended, outcome, cost_usd) VALUES (7, 7, 'reviewer', 1000, 2000, 'done', 1.5);
		INSERT INTO events (at, job, level, text) VALUES (1000, 7, 'info', 'reviewer started');
		INSERT INTO replies VALUES ('step', 7, '{}')`)

	updated := time.Date(2027, 1, 1, 10, 0, 0, 0, time.UTC)
	if jobs, err := s.ListJobs(); err != nil || len(jobs) != 1 || jobs[0].Title != "Add tax" {
		t.Errorf("got the jobs %+v (error: %v), expected the stored one", jobs, err)
	}
	var at int64
	if err := s.queryRow(`SELECT updated FROM jobs`, nil, &at); err != nil || at/1000 != updated.Unix() {
		t.Errorf("got the update time %d (error: %v), expected %s", at, err, updated)
	}
	if calls, err := s.ListCalls("7"); err != nil || len(calls) != 1 || calls[0].Usage.USD != 1.5 {
		t.Errorf("got the calls %+v (error: %v), expected the stored one", calls, err)
	}
	if events, err := s.ListEvents("7"); err != nil || len(events) != 1 || events[0].Kind != event.Message {
		t.Errorf("got the events %+v (error: %v), expected the stored one", events, err)
	}
	if reply, err := s.GetResult("step"); err != nil || string(reply) != "{}" {
		t.Errorf("got the result %q (error: %v), expected {}", reply, err)
	}
}

func assertNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
