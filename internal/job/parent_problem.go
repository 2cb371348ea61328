package job

// ParentProblemKind is the reason why a parent is no longer a valid base for a stacked job.
type ParentProblemKind string

// The kinds of ParentProblem. Each comment names the problem's Subject.
const (
	ParentClosed          ParentProblemKind = "closed"
	ParentMergedElsewhere ParentProblemKind = "merged-elsewhere" // the branch that it was merged into
	ParentRewritten       ParentProblemKind = "rewritten"        // its abbreviated tip
	ParentLostAncestor    ParentProblemKind = "lost-ancestor"    // the reference to the ancestor's pull request
)

// ParentProblem describes why a parent is no longer a valid base. The zero value means that it is valid. A user's
// decision applies until the value changes.
type ParentProblem struct {
	Kind    ParentProblemKind `json:"kind"`
	Subject string            `json:"subject,omitempty"`
	// HasUnmergedAncestor is set if a closed or merged parent did not target the base.
	HasUnmergedAncestor bool `json:"has_unmerged_ancestor,omitempty"`
}

// describe returns a clause about the parent of a job whose base branch is base.
func (p ParentProblem) describe(base string) (text string) {
	switch p.Kind {
	case ParentMergedElsewhere:
		text = "that was merged into " + p.Subject + ", not " + base
	case ParentRewritten:
		text = "that has been largely rewritten (at " + p.Subject + ")"
	case ParentLostAncestor:
		text = "that has been reworked without the pull request " + p.Subject + " beneath it"
	default:
		text = "that issue's pull request was closed unmerged"
	}
	if p.HasUnmergedAncestor {
		text += ". A rework puts this change straight on " + base + ", without the code of anything else that is unmerged beneath it"
	}
	return text
}

// DescribeParentProblem describes why the job's parent is no longer a valid base, or returns "".
func (r *Record) DescribeParentProblem() string {
	if r.Parent == nil || r.Parent.Problem.Kind == "" {
		return ""
	}
	return r.Parent.Problem.describe(r.Base)
}
