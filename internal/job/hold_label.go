package job

import (
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover/internal/issue"
)

// HoldState tracks the hold labels that block the job's agent calls. The merge gate reads the labels independently.
type HoldState struct {
	// Label is the user-applied hold label that blocks agent calls, or "".
	Label string    `json:"label,omitempty"`
	Issue issue.Key `json:"issue,omitempty"` // the one that has Label, or 0 for the pull request
	// Overridden lists the labels that were present when a user requested the job explicitly. An entry is dropped when its
	// label is removed.
	Overridden []string `json:"overridden,omitempty"`
}

func (r *Record) updateHoldState(a Activity, override bool) {
	var holds HoldState
	addLabels := func(issueKey issue.Key, labels []string) {
		for _, label := range labels {
			key, task := fmt.Sprint(issueKey, " ", strings.ToLower(label)), r.Task(issueKey)
			if override || slices.Contains(r.HoldState.Overridden, key) || task != nil && task.OverriddenLabel == label {
				holds.Overridden = append(holds.Overridden, key)
			} else if !r.isExcluded(issueKey) && holds.Label == "" {
				holds.Label, holds.Issue = label, issueKey
			}
		}
	}
	for _, issueKey := range r.Issues() {
		addLabels(issueKey, a.Issues[issueKey].HoldLabels)
	}
	if a.PullRequest != nil {
		addLabels("", a.PullRequest.HoldLabels)
	}
	r.HoldState = holds
}

// isBlockedByHoldLabel reports whether the job has a hold label and s is an agent call or TriageCI, which leads to a
// call.
func (r *Record) isBlockedByHoldLabel(s Step) bool {
	return r.HoldState.Label != "" && (s.IsCall() || s.Kind == TriageCI)
}

// stopForHoldLabel pauses a job that has a hold label and remaining work. A published job stays in review.
func stopForHoldLabel(r *Record, policy Policy) bool {
	unopened := r.IsApproved() && r.PullRequest == nil
	if r.HoldState.Label == "" || !unopened && !slices.ContainsFunc(r.listCandidateSteps(policy), r.isBlockedByHoldLabel) {
		return false
	}
	if !r.IsPublished() {
		subject := fmt.Sprint("#", r.HoldState.Issue)
		switch r.HoldState.Issue {
		case "":
			subject = "its pull request"
		case r.Issue:
			subject = "it"
		}
		cause := fmt.Sprintf("%s is labelled %s; the job resumes when that label is removed, or with `drover run %s`", subject, r.HoldState.Label, r.Issue)
		r.setHalt(Halt{State: Paused, Cause: cause, Expected: true})
	}
	return true
}
