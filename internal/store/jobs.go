package store

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"time"

	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
)

// SaveJob inserts or replaces the record for r.Issue, unless the stored record has a later epoch.
func (s *Store) SaveJob(r *job.Record) error {
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	issueCount := len(r.Tasks)
	if r.IsEpic() {
		issueCount = 1
	}
	return s.exec(`INSERT INTO jobs (issue, epoch, started, updated, has_outcome, issue_count, record) VALUES (?, ?, ?, ?, ?, ?, ?)
		ON CONFLICT (issue) DO UPDATE SET epoch = excluded.epoch, started = excluded.started, updated = excluded.updated,
			has_outcome = excluded.has_outcome, issue_count = excluded.issue_count, record = excluded.record
		WHERE excluded.epoch >= epoch`,
		r.Issue, r.Epoch, r.StartedAt.UnixMilli(), r.UpdatedAt.UnixMilli(), r.Outcome != nil, issueCount, string(data))
}

// GetJob returns the record whose primary issue is issue, or nil.
func (s *Store) GetJob(key issue.Key) (*job.Record, error) {
	records, err := queryAll(s, scanJob, `SELECT issue, record FROM jobs WHERE issue = ?`, key)
	if len(records) == 0 {
		return nil, err
	}
	return records[0], nil
}

// ListJobs returns every record, sorted by issue.
func (s *Store) ListJobs() ([]*job.Record, error) {
	return queryAll(s, scanJob, `SELECT issue, record FROM jobs ORDER BY issue`)
}

// ListOpenJobs returns the records of jobs that have not ended, sorted by issue.
func (s *Store) ListOpenJobs() ([]*job.Record, error) {
	return queryAll(s, scanJob, `SELECT issue, record FROM jobs WHERE NOT has_outcome ORDER BY issue`)
}

// CountIssuesSince counts the issues whose jobs started between t and now. An epic counts as one.
func (s *Store) CountIssuesSince(t time.Time) (n int, err error) {
	err = s.queryRow(`SELECT coalesce(sum(issue_count), 0) FROM jobs WHERE started BETWEEN ? AND ?`, []any{t.UnixMilli(), time.Now().UnixMilli()}, &n)
	return n, err
}

func scanJob(rows *sql.Rows) (*job.Record, error) {
	var key issue.Key
	var data []byte
	if err := rows.Scan(&key, &data); err != nil {
		return nil, err
	}
	r, err := job.Decode(data)
	if err != nil && !json.Valid(data) {
		return nil, errCorrupt
	} else if err != nil {
		return nil, fmt.Errorf("decode the stored record of #%s: %w", key, err)
	}
	return r, nil
}
