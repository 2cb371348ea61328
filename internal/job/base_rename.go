package job

import "fmt"

// SubjectMissingBase is the subject of a question about a base branch that is no longer on the remote.
const SubjectMissingBase Subject = "missing-base"

// RenameBase sets the job's base branch to name. The next WritePullRequest step retargets the pull request.
func (r *Record) RenameBase(name string) { r.FormerBase, r.Base = r.Base, name }

// handleMissingBase raises a question if isMissing is true, and clears that question once the base branch exists
// again.
func (r *Record) handleMissingBase(isMissing bool) {
	switch {
	case !isMissing && r.Question != nil && r.Question.Subject == SubjectMissingBase:
		r.clearQuestion()
	case isMissing && r.Question == nil && r.Halt == nil:
		r.raiseQuestion(AskManual, fmt.Sprintf("its base branch %s is no longer on the remote. Push it again, or, if it was renamed, correct `base` in .drover/config.toml "+
			"and answer retry. The new base must contain the commit %.12s", r.Base, r.TrustedCommit()))
		r.Question.Subject = SubjectMissingBase
	}
}

// BaseMissingResult is the result of WritePullRequest if the base branch does not exist. NewName is set if the branch
// was renamed.
type BaseMissingResult struct{ NewName string }

func (b BaseMissingResult) apply(r *Record, s Step, _ Policy) {
	if b.NewName != "" {
		r.RenameBase(b.NewName)
		return
	}
	r.FailedStepKinds = append(r.FailedStepKinds, s.Kind)
	r.handleMissingBase(true)
}
