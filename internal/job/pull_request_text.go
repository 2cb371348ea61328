package job

import (
	"cmp"
	"crypto/sha256"
	"fmt"

	"github.com/drover/drover/internal/textutil"
)

// PullRequestText holds the revisions of the pull request's title and description by agents and users.
type PullRequestText struct {
	// Title and Description are the agents' latest versions. They default to the job's title and the task summaries.
	Title       string `json:"title,omitempty"`
	Description string `json:"description,omitempty"`
	// CustomTitle is a title set by a user, which takes precedence over Title.
	CustomTitle string `json:"custom_title,omitempty"`
	// MergeBan names the part of the pull request that says not to merge it, or is "".
	MergeBan string `json:"merge_ban,omitempty"`
	// Adopted is set if the job found the pull request open. Its author, who can edit it, may lack write access, so
	// its text is not given to agents.
	Adopted bool `json:"adopted,omitempty"`
}

// ProposedTitle is the title that drover gives the pull request.
func (r *Record) ProposedTitle() string {
	return r.Convention.FormatTitle(r.selectTitle(), r.SelectCommitType())
}

func (r *Record) selectTitle() string {
	finished := r.TasksInState(TaskFinished)
	switch {
	case r.PullRequestText.Title != "":
		return r.PullRequestText.Title
	case r.Convention.IsConventional() && !r.IsEpic() && len(r.Tasks) == 1: // the implementer's subject has a type and a scope
		return cmp.Or(r.Tasks[0].Subject, r.Title)
	case r.IsEpic() || len(finished) == 0 || len(r.TasksInState(TaskSkipped, TaskManual)) == 0:
		return r.Title
	case len(finished) == 1: // a batch's title must not name or count an issue that was left out
		return finished[0].Title
	}
	return fmt.Sprintf("%s (and %s)", finished[0].Title, textutil.FormatCount(len(finished)-1, "more issue"))
}

// HasEditedDescription reports whether the summary in a differs from the one that drover last wrote or read, ignoring unconfirmed writes.
func (r *Record) HasEditedDescription(a PullRequestActivity) bool {
	pr := r.PullRequest
	return pr != nil && !r.PullRequestText.Adopted && pr.DescriptionDigest != "" && a.Description != "" && a.DescriptionDigest != pr.DescriptionDigest
}

// applyUserEdits applies a user's edits of the pull request. An edited description replaces the agents' until they revise it.
func (r *Record) applyUserEdits(a PullRequestActivity) {
	r.PullRequestText.CustomTitle, r.PullRequestText.MergeBan = a.CustomTitle, a.MergeBan
	if r.PullRequest.UnconfirmedWrites == 0 && r.HasEditedDescription(a) {
		r.PullRequestText.Description, r.PullRequest.DescriptionDigest = a.Description, a.DescriptionDigest
		r.invalidateReview()
	}
}

// updatePullRequestText stores the title and description from c if step s covers the complete change.
func (r *Record) updatePullRequestText(s Step, c AgentResult) {
	currentReview := s.Kind == Review && s.Attempt == r.Review.Attempts // otherwise a user may have edited the text since it started
	wholeChange := s.Kind == Fix || currentReview || s.Kind == Implement && len(r.Tasks) == 1 && !r.IsEpic()
	if !wholeChange || c.isAborted() || c.Failure != "" || c.blockingReason() != "" {
		return
	}
	if s.Kind == Implement { // the implementer's summary replaces the description
		r.PullRequestText.Description = ""
	}
	r.PullRequestText.Title, r.PullRequestText.Description = cmp.Or(c.Title, r.PullRequestText.Title), cmp.Or(c.Description, r.PullRequestText.Description)
}

// formatDigest returns a suffix for Record.DescriptionKey, or "" if no agent has revised the text.
func (t PullRequestText) formatDigest() string {
	if t.Title == "" && t.Description == "" {
		return ""
	}
	return fmt.Sprintf(" %.6x", sha256.Sum256([]byte(t.Title+"\n"+t.Description)))
}
