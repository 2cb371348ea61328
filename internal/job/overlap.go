package job

import (
	"slices"
	"strings"
)

// Collisions records other pull requests and jobs that compete or overlap with the job.
type Collisions struct {
	// CompetingPullRequests lists the open pull requests that already close one of the job's issues.
	CompetingPullRequests []int `json:"competing_pull_requests,omitempty"`
	// Decision is the user's answer to the collision question.
	Decision Choice `json:"decision,omitempty"`
	// ExpectedOverlapChecked is set once DetectOverlap has compared the files that research expects, and OverlapChecked once
	// it has compared the changed files. Overlaps holds the latest result.
	ExpectedOverlapChecked bool     `json:"expected_overlap_checked,omitempty"`
	OverlapChecked         bool     `json:"overlap_checked,omitempty"`
	Overlaps               []string `json:"overlaps,omitempty"`
}

// HasCollision reports whether a competing pull request prevents the job from starting.
func (r *Record) HasCollision() bool {
	return len(r.Collisions.CompetingPullRequests) > 0 && r.Collisions.Decision != Proceed
}

func stopForCollision(r *Record, policy Policy) bool {
	if !r.HasCollision() {
		return false
	}
	var refs []string
	for _, n := range r.Collisions.CompetingPullRequests {
		refs = append(refs, policy.PullRequestPrefix.FormatRef(n))
	}
	if r.Collisions.Decision == Wait {
		r.setHalt(Halt{State: Paused, Cause: "it waits until the pull request " + strings.Join(refs, ", ") + " is merged or closed", Expected: true})
	} else {
		r.raiseQuestion(AskCollision, "the open pull request "+strings.Join(refs, ", ")+" already closes this issue")
	}
	return true
}

func applyCollisionAnswer(r *Record, a Answer, _ Policy) { r.Collisions.Decision = a.Choice }

// updateCompetingPullRequests stores the competing pull requests in open. A new pull request resets an earlier Proceed
// decision, so the question is raised again.
func (r *Record) updateCompetingPullRequests(open []int) {
	if r.Collisions.Decision == Proceed {
		if len(open) == 0 {
			return
		}
		open, r.Collisions.Decision = slices.Concat(r.Collisions.CompetingPullRequests, open), ""
	}
	r.Collisions.CompetingPullRequests = open
	if len(open) == 0 && r.Question != nil && r.Question.Kind == AskCollision {
		r.clearQuestion()
	}
}

// needsExpectedOverlapCheck reports whether the implementers wait for a comparison of the files that research expects.
func (r *Record) needsExpectedOverlapCheck() bool {
	isFirstTask := !slices.ContainsFunc(r.TasksInState(TaskPending), (*Task).isStarted) && !r.hasChanges() && !r.isRunning(Implement)
	return !r.Collisions.ExpectedOverlapChecked && isFirstTask && len(r.listPendingIssues()) > 0 && len(r.ExpectedFiles()) > 0
}

// listOverlapSteps returns a DetectOverlap step after research, concurrently with the spec, and again once the head is
// stable, concurrently with the checks and the review.
func listOverlapSteps(r *Record, _ Policy) []Step {
	if r.needsExpectedOverlapCheck() && !r.isResearchPending() || !r.Collisions.OverlapChecked && r.isHeadStable() {
		return []Step{{Kind: DetectOverlap}}
	}
	return nil
}

// OverlapResult is the result of DetectOverlap.
type OverlapResult struct{ Overlaps []string }

func (c OverlapResult) apply(r *Record, s Step, _ Policy) {
	r.Collisions.ExpectedOverlapChecked, r.Collisions.OverlapChecked, r.Collisions.Overlaps = true, s.Commit != r.BaseCommit, c.Overlaps
}

// ExpectedFiles returns the paths that research expects the job to change.
func (r *Record) ExpectedFiles() []string {
	var files []string
	if r.Epic != nil {
		files = append(files, r.Epic.Files...)
	}
	for _, t := range r.Tasks {
		files = append(files, t.Files...)
	}
	return files
}

// FindOverlap returns the paths of a that match a path of b. A directory matches every path below it.
func FindOverlap(a, b []string) []string {
	isUnder := func(file, dir string) bool {
		return strings.HasPrefix(file, dir) && strings.HasPrefix(file[len(dir):], "/")
	}
	return slices.DeleteFunc(slices.Clone(a), func(x string) bool {
		return !slices.ContainsFunc(b, func(y string) bool { return x == y || isUnder(x, y) || isUnder(y, x) })
	})
}
