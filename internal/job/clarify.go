package job

import (
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/textutil"
)

// ClarificationQuestion is a question that research could not resolve.
type ClarificationQuestion struct {
	Text    string `json:"text" jsonschema:"one question that a maintainer can answer without reading the code"`
	Default string `json:"default,omitempty" jsonschema:"what will be done if nobody answers"`
}

func (d ClarificationQuestion) String() string {
	if d.Default == "" {
		return d.Text + " (no default: left to the implementer)"
	}
	return fmt.Sprintf("%s (default: %s)", d.Text, d.Default)
}

// applyDefaultAnswers accepts the default answers for issues below tier 3 in a non-interactive run, to avoid waiting
// for a user.
func (r *Record) applyDefaultAnswers(policy Policy) {
	if policy.Interactive || policy.PrepareOnly || r.Question != nil {
		return
	}
	for _, key := range r.listPendingIssues() {
		if analysis := r.Analysis(key); analysis.Tier() < 3 {
			analysis.acceptDefaults()
		}
	}
}

func (s *Analysis) acceptDefaults() {
	s.Assumptions, s.OpenQuestions = append(s.Assumptions, s.OpenQuestions...), nil
}

// isClarified reports whether issue and its epic are researched and have no open questions.
func (r *Record) isClarified(key issue.Key) bool {
	if r.Epic != nil && key != r.Issue && !r.isClarified(r.Issue) {
		return false
	}
	return r.isResearched(key) && len(r.Analysis(key).OpenQuestions) == 0
}

func (r *Record) listIssuesWithQuestions() []issue.Key {
	return slices.DeleteFunc(r.listPendingIssues(), func(key issue.Key) bool { return len(r.Analysis(key).OpenQuestions) == 0 })
}

func stopForClarification(r *Record, _ Policy) bool {
	issues := r.listIssuesWithQuestions()
	if len(issues) == 0 {
		return false
	}
	var text strings.Builder
	text.WriteString("research has questions.\n")
	for _, key := range issues {
		analysis := r.Analysis(key)
		fmt.Fprintf(&text, "\n#%s (tier %d):\n%s\n", key, analysis.Tier(), formatList(analysis.OpenQuestions))
		if plan := analysis.Research.Summary; plan != "" {
			fmt.Fprintf(&text, "\nThe plan so far: %s\n", textutil.TruncateLine(plan, maxPlanExcerptLength))
		}
	}
	r.raiseQuestion(AskClarify, strings.TrimSpace(text.String()))
	return true
}

func applyClarifyAnswer(r *Record, a Answer, _ Policy) {
	for _, key := range r.listIssuesWithQuestions() {
		analysis := r.Analysis(key)
		if a.Choice == Defaults {
			analysis.acceptDefaults()
			continue
		}
		analysis.Answers = append(analysis.Answers, fmt.Sprintf("Research asked:\n%s\nThe maintainers' reply: %s", formatList(analysis.OpenQuestions), a.Text))
		analysis.OpenQuestions = nil
	}
}

// stopAfterPrepare pauses the job if policy.PrepareOnly is set, since that mode only collects questions.
func stopAfterPrepare(r *Record, policy Policy) bool {
	if !policy.PrepareOnly || len(r.listPendingIssues()) == 0 && (!r.isImplemented() || r.IsApproved()) {
		return false
	}
	r.setHalt(Halt{State: Paused, Cause: "it is prepared, and has no questions", Expected: true})
	return true
}

// formatList formats items as a Markdown list.
func formatList[T fmt.Stringer](items []T) string {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = "- " + item.String()
	}
	return strings.Join(lines, "\n")
}

// FormatQuestions formats questions as a Markdown list.
func FormatQuestions(questions []ClarificationQuestion) string { return formatList(questions) }

// Assumptions returns the questions of all the job's issues whose default answers were accepted.
func (r *Record) Assumptions() []ClarificationQuestion {
	var all []ClarificationQuestion
	if r.Epic != nil {
		all = append(all, r.Epic.Assumptions...)
	}
	for _, t := range r.Tasks {
		all = append(all, t.Assumptions...)
	}
	return all
}
