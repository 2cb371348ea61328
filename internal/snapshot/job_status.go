package snapshot

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/claim"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
)

// maxClockSkew is how far the forge's clock may be ahead of this machine's.
const maxClockSkew = 10 * time.Second

// computeIssueStatuses derives the per-issue input of the Ready rule from the claims and branches in v.
func (l *Loader) computeIssueStatuses(v claim.Snapshot) map[issue.Key]board.JobStatus {
	statuses := map[issue.Key]board.JobStatus{}
	issueOf := l.BranchPattern.NewMatcher()
	for _, branch := range slices.Sorted(maps.Keys(v.Branches)) {
		if key := cmp.Or(issueOf(branch), board.ParseIssueBranch(branch)); key != "" {
			statuses[key] = board.JobStatus{PreviousJobDetail: "its branch " + branch + " exists"}
		}
	}
	for key, c := range v.ByIssue {
		s := statuses[key]
		s.HasClaim = true
		switch {
		case c.Err != nil:
			s.ClaimDetail = c.Err.Error()
		case c.State != claim.StateEnded:
			s.ClaimDetail, s.MergedIntoWrongBase = l.describeClaim(c, key), c.Record.IsMergedIntoWrongBase()
			if record := c.Record; c.State == claim.StateIdle && record.State() == job.InReview && record.IsReadyForReview() && slices.Contains(record.IssuesToClose(), key) {
				s.InReviewJob = record.Issue
			}
			s.StackedOn, s.BehindBase = c.Record.StackPosition(v.Branches)
		case c.Record.Outcome.State == job.Deferred:
			s.Released, s.ResearchBlockers = c.Record.Released, c.Record.FindClaimedIssue(key).Blockers
		case c.Record.Outcome.State == job.Failed:
			s.Released = c.Record.Released
			if !c.Record.HasFutureTimestamp(time.Now()) {
				s.RetryAt = c.Record.Outcome.RetryAt
			}
		default:
			s.Released, s.PreviousJobDetail = c.Record.Released, "its job was "+string(c.Record.Outcome.State)
		}
		if c.State == claim.StateEnded {
			if member := c.Record.FindClaimedIssue(key); member.PreviousStatus == job.StatusReady {
				s.LabeledAt, s.LabelRestoredAt = member.LabeledAt, c.Record.UpdatedAt
				if member.AppliedLabels.Status != job.StatusNone { // otherwise a label added just after the job ended was added by a user
					s.LabelRestoredAt = s.LabelRestoredAt.Add(maxClockSkew)
				}
			}
		}
		statuses[key] = s
	}
	return statuses
}

func (l *Loader) describeClaim(c claim.Claim, key issue.Key) string {
	subject := "its job"
	if c.Record.Issue != key {
		subject = fmt.Sprintf("the job of #%s", c.Record.Issue)
	}
	switch state := c.Record.State(); {
	case l.Jobs.Claims.IsActive(c):
		return subject + " is running"
	case state == job.Running:
		return subject + " resumes in the next pass"
	default:
		return fmt.Sprintf("%s is %s", subject, state)
	}
}
