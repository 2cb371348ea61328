package job

import (
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover/internal/issue"
)

// Spec is an issue's specification.
type Spec struct {
	Written bool   `json:"written,omitempty"`
	Text    string `json:"text,omitempty"`
	// Amendment is a user's requested change to Text.
	Amendment string `json:"amendment,omitempty"`
	Accepted  bool   `json:"accepted,omitempty"` // the spec is final and is posted on the issue
}

// needsSpec reports whether issue requires a spec before implementation. An epic's tasks are specified individually,
// so only a label makes the epic itself require a spec.
func (r *Record) needsSpec(key issue.Key) bool {
	p := r.Analysis(key).Profile
	return (p.Type == Feature || p.Type == Refactor) && !p.NoSpec && (p.Complex || p.Tier() > 1 && r.Task(key) != nil)
}

// isReadyToImplement reports whether the research, clarification and spec of issue are complete.
func (r *Record) isReadyToImplement(key issue.Key) bool {
	if r.Epic != nil && key != r.Issue && !r.isReadyToImplement(r.Issue) {
		return false
	}
	return r.isClarified(key) && (!r.needsSpec(key) || r.Analysis(key).Spec.Accepted)
}

func listSpecSteps(r *Record, _ Policy) []Step {
	var steps []Step
	for _, key := range r.listPendingIssues() {
		analysis := r.Analysis(key)
		isEpicReady := r.Epic == nil || key == r.Issue || r.isReadyToImplement(r.Issue)
		if isEpicReady && r.needsSpec(key) && !analysis.Spec.Written && r.isClarified(key) {
			steps = append(steps, Step{Kind: WriteSpec, TaskKey: key, Attempt: analysis.Attempts})
		}
	}
	return steps
}

func (r *Record) applySpecResult(s Step, c AgentResult) {
	if r.recordAnalysisAttempt(s, c) {
		r.Analysis(s.TaskKey).Spec = Spec{Written: true, Text: c.Summary}
	}
}

func (r *Record) listDraftSpecs() []issue.Key {
	return slices.DeleteFunc(r.listPendingIssues(), func(key issue.Key) bool {
		spec := r.Analysis(key).Spec
		return !spec.Written || spec.Accepted
	})
}

// acceptSpecs accepts every draft spec if all is true, and otherwise only the empty specs.
func (r *Record) acceptSpecs(all bool) {
	for _, key := range r.listDraftSpecs() {
		spec := &r.Analysis(key).Spec
		if spec.Accepted = all || spec.Text == ""; spec.Accepted && spec.Text != "" {
			r.enqueueComment(PendingComment{Kind: CommentSpec, Issue: key})
		}
	}
}

func stopForSpecConfirmation(r *Record, _ Policy) bool {
	var text strings.Builder
	for _, key := range r.listDraftSpecs() {
		fmt.Fprintf(&text, "\n\n#%s:\n\n%s", key, r.Analysis(key).Spec.Text)
	}
	if text.Len() == 0 {
		return false
	}
	r.requestConfirmation(SubjectSpec, "shall this spec be followed?"+text.String())
	return true
}

func (r *Record) applySpecAnswer(a Answer) {
	if a.Choice == Yes {
		r.acceptSpecs(true)
		return
	}
	for _, key := range r.listDraftSpecs() {
		spec := &r.Analysis(key).Spec
		spec.Written, spec.Amendment = false, a.Text
	}
}
