package store

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
)

// Call is one run of an agent, or of the checks.
type Call struct {
	ID        int64
	Job       issue.Key
	Issue     issue.Key
	Role      string
	Agent     string // the agent's kind or program; empty for checks
	Model     string // empty for the agent's default
	Attempt   int    // the job's attempt at its issue; 0 outside a job
	StartedAt time.Time
	EndedAt   time.Time // zero while the call runs, and if drover was killed during the call
	Outcome   string
	Usage     job.Usage
	Action    string // a recent last line of the call's output
}

// LastActiveAt is the time that assigns the call to a period: its end, or its start if it has not ended.
func (c Call) LastActiveAt() time.Time {
	if c.EndedAt.After(c.StartedAt) {
		return c.EndedAt
	}
	return c.StartedAt
}

// BeginCall records that a call has started, and sets c.ID. It fails if the disk is too full to store the result.
func (s *Store) BeginCall(c *Call) error {
	if err := s.CheckDiskSpace(); err != nil {
		return err
	}
	return s.queryRow(`INSERT INTO calls (job, issue, role, agent, model, attempt, started) VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING id`,
		[]any{c.Job, c.Issue, c.Role, c.Agent, c.Model, c.Attempt, c.StartedAt.UnixMilli()}, &c.ID)
}

// UpdateCall stores the usage, end time and outcome of c.
func (s *Store) UpdateCall(c Call) error {
	var ended int64
	if !c.EndedAt.IsZero() {
		ended = c.EndedAt.UnixMilli()
	}
	return s.exec(`UPDATE calls SET ended = ?, outcome = ?, cost_usd = ?, input_tokens = ?, output_tokens = ? WHERE id = ?`,
		ended, c.Outcome, c.Usage.USD, c.Usage.InputTokens, c.Usage.OutputTokens, c.ID)
}

// UpdateAction stores the latest action of a running call.
func (s *Store) UpdateAction(call int64, action string) error {
	return s.exec(`UPDATE calls SET action = ? WHERE id = ? AND ended = 0`, action, call)
}

// LogDir returns the directory that has a log subdirectory for each job, named by issue number.
func (s *Store) LogDir() string { return filepath.Join(s.dir, "logs") }

// LogPath is the file that holds a call's output.
func (s *Store) LogPath(c Call) string {
	return filepath.Join(s.LogDir(), fmt.Sprint(c.Job), fmt.Sprintf("%d-%s.log", c.ID, c.Role))
}

// ToPromptPath returns the file that holds the prompt of the call whose LogPath is logPath.
func ToPromptPath(logPath string) string { return strings.TrimSuffix(logPath, ".log") + ".brief.md" }

// DetailPrefix starts each line of a log that belongs only to the transcript, such as a tool's output.
const DetailPrefix = "  ┆ "

// ListCalls lists a job's calls, oldest first.
func (s *Store) ListCalls(job issue.Key) ([]Call, error) { return s.queryCalls(`job = ?`, job) }

// ListCallsSince lists the calls that were running at or after t, oldest first.
func (s *Store) ListCallsSince(t time.Time) ([]Call, error) {
	return s.queryCalls(`max(started, ended) >= ?`, t.UnixMilli())
}

func (s *Store) queryCalls(where string, args ...any) ([]Call, error) {
	return queryAll(s, func(rows *sql.Rows) (Call, error) {
		var c Call
		var started, ended int64
		err := rows.Scan(&c.ID, &c.Job, &c.Issue, &c.Role, &c.Agent, &c.Model, &c.Attempt, &started, &ended, &c.Outcome, &c.Usage.USD, &c.Usage.InputTokens, &c.Usage.OutputTokens, &c.Action)
		c.StartedAt = time.UnixMilli(started)
		if ended != 0 {
			c.EndedAt = time.UnixMilli(ended)
		}
		return c, err
	}, `SELECT id, job, issue, role, agent, model, attempt, started, ended, outcome, cost_usd, input_tokens, output_tokens, action FROM calls WHERE `+where+` ORDER BY id`, args...)
}

// GetCostPerIssue returns the total cost of all calls divided by the number of issues that had an implementer call,
// and that number.
func (s *Store) GetCostPerIssue() (usd float64, issues int, err error) {
	err = s.queryRow(`SELECT total(cost_usd), count(DISTINCT issue) FILTER (WHERE role = 'implementer') FROM calls`, nil, &usd, &issues)
	return usd / float64(max(issues, 1)), issues, err
}
