package store

import (
	"database/sql"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"github.com/drover/drover/internal/job"
)

// Snapshot is all the records and calls in a store. Readers share it, and must not change it.
type Snapshot struct {
	Jobs  []*job.Record // sorted by issue
	Calls []Call        // oldest first
}

// SnapshotCache maintains a Snapshot incrementally, decoding only changed rows. It is safe for concurrent use.
type SnapshotCache struct {
	Store *Store

	mu       sync.Mutex
	revision int64
	last     Snapshot
	decoded  map[string]*job.Record // keyed by stored JSON text
}

// Read returns the current Snapshot of the store.
func (f *SnapshotCache) Read() (Snapshot, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	revision, err := f.Store.Revision()
	if err != nil || f.decoded != nil && revision == f.revision {
		return f.last, err
	}
	calls, err := f.loadCalls()
	if err != nil {
		return f.last, err
	}
	decoded := make(map[string]*job.Record, len(f.decoded))
	jobs, err := queryAll(f.Store, func(rows *sql.Rows) (r *job.Record, err error) {
		var text string
		if err := rows.Scan(new(int), &text); err != nil {
			return nil, err
		}
		if r = f.decoded[text]; r == nil {
			r, err = scanJob(rows)
		}
		decoded[text] = r
		return r, err
	}, `SELECT issue, record FROM jobs ORDER BY issue`)
	if err == nil {
		f.revision, f.last, f.decoded = revision, Snapshot{jobs, calls}, decoded
	}
	return f.last, err
}

// loadCalls rereads only new calls and calls that had not ended, because ended calls are immutable. If any call was
// deleted, it rereads all calls.
func (f *SnapshotCache) loadCalls() ([]Call, error) {
	if len(f.last.Calls) > 0 {
		var remaining int
		if err := f.Store.queryRow(`SELECT count(*) FROM calls WHERE id <= ?`, []any{f.last.Calls[len(f.last.Calls)-1].ID}, &remaining); err != nil {
			return nil, err
		} else if remaining < len(f.last.Calls) {
			return f.Store.ListCallsSince(time.Time{})
		}
	}
	calls, open, latest := slices.Clone(f.last.Calls), []int64{}, int64(0)
	indexByID := map[int64]int{}
	for i := range calls {
		latest = calls[i].ID
		if calls[i].EndedAt.IsZero() {
			open, indexByID[latest] = append(open, latest), i
		}
	}
	ids, err := json.Marshal(open)
	if err != nil {
		return nil, err
	}
	changed, err := f.Store.queryCalls(`id IN (SELECT value FROM json_each(?) UNION ALL SELECT id FROM calls WHERE id > ?)`, string(ids), latest)
	for _, c := range changed {
		if i, known := indexByID[c.ID]; known {
			calls[i] = c
		} else {
			calls = append(calls, c)
		}
	}
	return calls, err
}

// Revision returns a counter that increases with every event, record and call that any process writes.
func (s *Store) Revision() (n int64, err error) {
	err = s.queryRow(`SELECT count FROM revision`, nil, &n)
	return n, err
}
