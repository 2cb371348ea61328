package store

import (
	"database/sql"
	"time"

	"github.com/drover/drover/internal/issue"
)

// DeleteBefore deletes the ended jobs last updated earlier than before, and equally old rows that belong to no
// remaining job.
func (s *Store) DeleteBefore(before time.Time) error {
	const orphaned = `job NOT IN (SELECT issue FROM jobs)`
	// Each statement leaves the store consistent, and none blocks other writers for long.
	for _, statement := range []string{
		`DELETE FROM jobs WHERE updated < ? AND has_outcome`,
		`DELETE FROM calls WHERE max(started, ended) < ? AND ` + orphaned,
		`DELETE FROM events WHERE at < ? AND ` + orphaned,
		`DELETE FROM base_checks WHERE at < ?`,
	} {
		if err := s.exec(statement, before.UnixMilli()); err != nil {
			return err
		}
	}
	return s.exec(`DELETE FROM replies WHERE ` + orphaned + ` AND job NOT IN (SELECT job FROM calls);
		DELETE FROM stops WHERE issue NOT IN (SELECT issue FROM jobs);
		UPDATE revision SET count = count + 1`)
}

// ListIssues lists the issues that have a job in the store.
func (s *Store) ListIssues() ([]issue.Key, error) {
	return queryAll(s, scanOne[issue.Key], `SELECT issue FROM jobs`)
}

// ListResumableJSON returns the JSON of everything that can still be resumed: the records of open jobs and the
// cached results.
func (s *Store) ListResumableJSON() ([]string, error) {
	return queryAll(s, scanOne[string], `SELECT record FROM jobs WHERE NOT has_outcome UNION ALL SELECT reply FROM replies`)
}

func scanOne[T any](rows *sql.Rows) (value T, err error) {
	err = rows.Scan(&value)
	return value, err
}
