// Package planning runs the agents that write issues instead of code: the architect and the interviewer.
package planning

import (
	"context"

	"github.com/drover/drover/internal/basebranch"
	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/prompt"
	"github.com/drover/drover/internal/sanitize"
	"github.com/drover/drover/internal/tracker"
)

// RoleRunner runs a read-only role on a commit of the base, outside any job.
type RoleRunner interface {
	RunRole(ctx context.Context, role job.Role, commit string, budgetUSD float64, sections ...prompt.Section) (job.AgentResult, job.Usage, error)
}

// Budget reports why no agent may be called today, or "".
type Budget interface{ DescribeExhaustion() string }

// ResultCache holds the cached results of calls. The calls outside any job have the job number 0.
type ResultCache interface{ DeleteJobResults(job issue.Key) error }

// Planner writes issues for one repository.
type Planner struct {
	Tracker      tracker.Tracker
	Roles        RoleRunner
	BaseResolver *basebranch.Resolver
	Budget       Budget
	Results      ResultCache
	Redactor     sanitize.Redactor
	ReadyLabel   string
	// BudgetUSD is the cost limit of one architect run or one interview.
	BudgetUSD float64
}

// IssueDraft is the title and body of an issue written by an agent.
type IssueDraft struct{ Title, Body string }

// CreateIssue sanitizes d and creates an issue from it on the forge, with labels.
func (p *Planner) CreateIssue(ctx context.Context, d IssueDraft, labels ...string) (board.Issue, error) {
	filter := p.Redactor.Filter()
	key, err := p.Tracker.CreateIssue(ctx, filter.SanitizeTitle(d.Title), filter.SanitizeBody(d.Body), labels)
	if err != nil {
		return board.Issue{}, err
	}
	return p.Tracker.GetIssue(ctx, key)
}
