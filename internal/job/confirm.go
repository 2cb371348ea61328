package job

import (
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/textutil"
)

// maxPlanExcerptLength is the maximum number of characters of a research report quoted in a question.
const maxPlanExcerptLength = 1200

// Subject distinguishes questions of the same QuestionKind.
type Subject string

// Subject values.
const (
	SubjectSpec        Subject = "spec"
	SubjectPlan        Subject = "plan"
	SubjectPullRequest Subject = "pull"
	SubjectOutOfScope  Subject = "noticed"
	SubjectFeedback    Subject = "comments"
	// SubjectWrongBase concerns a pull request that was merged into a branch other than the base.
	SubjectWrongBase    Subject = "detour"
	SubjectExtraChanges Subject = "leftovers"
	// SubjectPlanText concerns a plan whose body cannot be read or written.
	SubjectPlanText Subject = "text"
	// SubjectBaseRewritten concerns a force-push that removed the job's base commit from the base branch.
	SubjectBaseRewritten Subject = "root"
	// SubjectRedo asks whether to redo changes that exist only on another machine.
	SubjectRedo Subject = "redo"
)

// Confirmations records what the user has confirmed. A non-interactive run confirms only the plan of a hybrid issue.
type Confirmations struct {
	Plan            bool   `json:"plan,omitempty"`
	PullRequestHead string `json:"pull_request_head,omitempty"` // the confirmed head commit
}

func (r *Record) requestConfirmation(subject Subject, text string) {
	r.raiseQuestion(AskConfirm, text)
	r.Question.Subject = subject
}

// isPlanConfirmed reports whether implementers may start.
func (r *Record) isPlanConfirmed(policy Policy) bool {
	return !policy.Interactive && !r.hasHybridIssue() || r.Confirmations.Plan || r.hasChanges()
}

func (r *Record) hasHybridIssue() bool {
	return slices.ContainsFunc(r.listPendingIssues(), func(key issue.Key) bool { return r.Analysis(key).IsHybrid })
}

func stopForPlanConfirmation(r *Record, policy Policy) bool {
	if r.isPlanConfirmed(policy) || len(r.listPendingIssues()) == 0 {
		return false
	}
	var text strings.Builder
	if r.hasHybridIssue() {
		text.WriteString("the label executor:hybrid asks for a person's direction: ")
	}
	text.WriteString("shall this be implemented?\n")
	for _, key := range r.listPendingIssues() {
		analysis, title := r.Analysis(key), r.Title
		if t := r.Task(key); t != nil {
			title = fmt.Sprintf("%s (%s, tier %d)", t.Title, t.Type, t.Tier())
		}
		fmt.Fprintf(&text, "\n#%s %s\n", key, title)
		if analysis.Research != nil && analysis.Research.Summary != "" {
			fmt.Fprintf(&text, "  %s\n", textutil.TruncateLine(analysis.Research.Summary, maxPlanExcerptLength))
		}
		if len(analysis.Files) > 0 {
			fmt.Fprintf(&text, "  Files: %s\n", strings.Join(analysis.Files, ", "))
		}
	}
	for _, overlap := range r.Collisions.Overlaps {
		fmt.Fprintf(&text, "\nOverlap: %s", overlap)
	}
	r.requestConfirmation(SubjectPlan, strings.TrimSpace(text.String()))
	return true
}

func stopForPullRequestConfirmation(r *Record, policy Policy) bool {
	if !policy.Interactive || !r.IsApproved() || r.PullRequest != nil {
		return false
	}
	if r.Confirmations.PullRequestHead != r.Head {
		r.requestConfirmation(SubjectPullRequest, fmt.Sprintf("the work on %s is reviewed and pushed. Shall the pull request be opened?", r.Branch))
		return true
	}
	if findings := r.FindingsInState(FindingRecorded); len(findings) > 0 {
		r.requestConfirmation(SubjectOutOfScope, "these were noticed, and are out of scope. Shall they become issues, labelled needs-triage?\n"+formatList(findings))
		return true
	}
	return false
}

func applyConfirmAnswer(r *Record, a Answer, _ Policy) {
	switch r.Question.Subject {
	case SubjectSpec:
		r.applySpecAnswer(a)
	case SubjectPlan:
		r.Confirmations.Plan = true
		if a.Choice == Amend {
			for _, t := range r.TasksInState(TaskPending) {
				t.Answers = append(t.Answers, "The maintainers amend the plan: "+a.Text)
			}
		}
	case SubjectPullRequest:
		if a.Choice == Amend {
			r.Repair = &Repair{Cause: Amendment, Detail: a.Text}
			r.Amendments = append(r.Amendments, a.Text)
		} else {
			r.Confirmations.PullRequestHead = r.Question.Commit
		}
	case SubjectOutOfScope:
		r.resolveOutOfScopeFindings(a.Choice == Yes)
	}
}
