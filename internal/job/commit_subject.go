package job

import (
	"cmp"
	"slices"

	"github.com/drover/drover/internal/convention"
)

var commitTypes = map[IssueType]string{
	Feature: convention.Feature, Bug: convention.Fix, Refactor: convention.Refactor, QA: convention.Test, Docs: convention.Docs, Infra: convention.Chore,
}

// selectCommitType returns the conventional type of the task's change: the implementer's, the title's or the labels'.
func (t *Task) selectCommitType() string {
	return cmp.Or(convention.ExtractType(t.Subject), convention.ExtractType(t.Title), commitTypes[t.Type], convention.Feature)
}

// SelectCommitType returns the conventional type of the whole change. A feature outranks a fix, and a fix the other types,
// as they do in a release's version number.
func (r *Record) SelectCommitType() string {
	var types []string
	for _, t := range r.Tasks {
		if !t.isExcluded() {
			types = append(types, t.selectCommitType())
		}
	}
	for _, commitType := range []string{convention.Feature, convention.Fix} {
		if slices.Contains(types, commitType) {
			return commitType
		}
	}
	return cmp.Or(types...)
}

// defaultSubject is the subject of a commit for which the agent proposes none.
type defaultSubject struct{ commitType, text string }

var specialistSubjects = map[Role]defaultSubject{
	TestWriter:      {convention.Test, "Add tests"},
	DocsWriter:      {convention.Docs, "Update the documentation"},
	LintFixer:       {convention.Style, "Satisfy the linter"},
	LearningsWriter: {convention.Docs, "Record learnings"},
}

var repairSubjects = map[RepairCause]defaultSubject{
	FailedChecks:   {convention.Fix, "Get the checks to pass"},
	ReviewFindings: {convention.Fix, "Address review findings"},
	Rejection:      {convention.Fix, "Take out what was refused"},
	Amendment:      {convention.Fix, "Make the requested changes"},
	FailedCI:       {convention.Fix, "Get CI to pass"},
	Comments:       {convention.Fix, "Address review comments"},
	PushConflict:   {convention.Chore, "Merge commits pushed to the branch"},
	BaseConflict:   {convention.Chore, "Merge the base branch"},
	Conflict:       {convention.Chore, "Add a specialist's changes"},
}
