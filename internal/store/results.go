package store

import (
	"database/sql"
	"errors"

	"github.com/drover/drover/internal/issue"
)

// SaveResult caches the agent's result for step, so that the call is not repeated after a crash.
func (s *Store) SaveResult(step string, job issue.Key, reply []byte) error {
	return s.exec(`INSERT OR REPLACE INTO replies (step, job, reply) VALUES (?, ?, ?)`, step, job, string(reply))
}

// GetResult returns the result that SaveResult cached for step, or nil.
func (s *Store) GetResult(step string) (reply []byte, err error) {
	if err = s.queryRow(`SELECT reply FROM replies WHERE step = ?`, []any{step}, &reply); errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	return reply, err
}

// DeleteResult deletes the cached result for step.
func (s *Store) DeleteResult(step string) error {
	return s.exec(`DELETE FROM replies WHERE step = ?`, step)
}

// DeleteJobResults deletes the cached results of job. Call it once the job's record contains them all.
func (s *Store) DeleteJobResults(job issue.Key) error {
	return s.exec(`DELETE FROM replies WHERE job = ?`, job)
}
