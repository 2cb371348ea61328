package store

import (
	"database/sql"
	"errors"
	"time"
)

// CheckStage is a part of a check run.
type CheckStage string

// The stages of a check run.
const (
	StageSetup    CheckStage = "setup"
	StageServices CheckStage = "services"
	StageChecks   CheckStage = "checks"
)

// BaseCheck is the result of setup and the checks on one tree of the base branch.
type BaseCheck struct {
	CheckedAt time.Time
	Failure   string // empty if they passed
	Log       string
	// FailedStage is empty if they passed. NeedsHosts is set if the sandbox refused a host that no passing run has requested.
	FailedStage CheckStage
	NeedsHosts  bool
}

// GetBaseCheck returns the stored result for key, if any. It ignores a result with a future timestamp, written
// before the clock was set back, because that result would not expire.
func (s *Store) GetBaseCheck(key string) (BaseCheck, bool, error) {
	var c BaseCheck
	var at int64
	err := s.queryRow(`SELECT at, failure, log, failed_stage, needs_hosts FROM base_checks WHERE key = ? AND at <= ?`, []any{key, time.Now().UnixMilli()}, &at, &c.Failure, &c.Log, &c.FailedStage, &c.NeedsHosts)
	if errors.Is(err, sql.ErrNoRows) {
		return c, false, nil
	}
	c.CheckedAt = time.UnixMilli(at)
	return c, err == nil, err
}

// SaveBaseCheck stores a result.
func (s *Store) SaveBaseCheck(key string, c BaseCheck) error {
	return s.exec(`INSERT OR REPLACE INTO base_checks (key, at, failure, log, failed_stage, needs_hosts) VALUES (?, ?, ?, ?, ?, ?)`, key, c.CheckedAt.UnixMilli(), c.Failure, c.Log, c.FailedStage, c.NeedsHosts)
}
