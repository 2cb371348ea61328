package fake

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/issue"
)

// BranchProtection holds the merge rules of the default branch.
type BranchProtection = forgetest.BranchProtection

// ProtectBranch sets the rules for drover's merges into the default branch.
func (f *Forge) ProtectBranch(protection BranchProtection) {
	defer f.lock()()
	f.protection = protection
}

// MergePullRequest merges a pull request with a merge commit, regardless of the branch protection.
func (f *Forge) MergePullRequest(number int) {
	f.t.Helper()
	f.MergeWithMethod(number, forge.MethodMerge)
}

// MergeWithMethod is MergePullRequest with method.
func (f *Forge) MergeWithMethod(number int, method forge.MergeMethod) {
	f.t.Helper()
	f.editPullRequest(number, func(it *item) {
		if !it.isOpenPullRequest() {
			f.t.Fatalf("pull request #%d is %s, expected open", number, it.pullRequest.state)
		}
		if err := f.performMerge(Writer, it, forge.MergeOptions{Method: method}); err != nil {
			f.t.Fatalf("merge pull request #%d: %v", number, err)
		}
	})
}

// DrainQueue squashes the queued pull requests in order, and ejects those that conflict.
func (f *Forge) DrainQueue() {
	defer f.lock()()
	for _, it := range slices.Clone(f.queue) {
		if f.performMerge(Writer, it, forge.MergeOptions{Method: forge.MethodSquash}) != nil {
			f.removeFromQueue(it)
		}
	}
}

// EjectFromQueue removes a pull request from the merge queue without merging it.
func (f *Forge) EjectFromQueue(number int) { f.editPullRequest(number, f.removeFromQueue) }

// IsQueued reports whether a pull request is in the merge queue.
func (f *Forge) IsQueued(key issue.Key) bool {
	defer f.lock()()
	return slices.Contains(f.queue, f.findItem(key))
}

func (f *Forge) removeFromQueue(it *item) {
	if i := slices.Index(f.queue, it); i >= 0 {
		f.queue = slices.Delete(f.queue, i, i+1)
		f.markChanged(it)
	}
}

// requestMerge merges or enqueues a pull request if the forge's rules allow it.
func (f *Forge) requestMerge(it *item, options forge.MergeOptions) (isQueued bool, err error) {
	pr := it.pullRequest
	switch {
	case pr.state != board.PullRequestOpen || pr.headCommit != options.HeadCommit:
		return false, forge.ErrHeadMoved
	case pr.isDraft:
		return false, &forge.MergeBlockedError{Code: "draft", Reason: "the pull request is a draft"}
	case len(f.options.MergeMethods) > 0 && !slices.Contains(f.options.MergeMethods, options.Method):
		return false, &forge.MergeBlockedError{Reason: fmt.Sprintf("the repository does not allow merge.method %q", options.Method), Manual: true}
	case pr.base != f.remote.GetDefaultBranch():
		return false, f.performMerge(Drover, it, options)
	}
	if err := f.checkProtection(pr); err != nil {
		return false, err
	}
	if !f.options.HasMergeQueue {
		return false, f.performMerge(Drover, it, options)
	}
	if !slices.Contains(f.queue, it) {
		f.queue = append(f.queue, it)
	}
	return true, nil
}

func (f *Forge) checkProtection(pr *pullRequest) error {
	approvers := map[string]bool{}
	for _, c := range pr.comments {
		if c.Approves && !c.Resolved && f.writers[User(c.Author)] {
			approvers[c.Author] = true
		} else if c.RequestsChanges {
			delete(approvers, c.Author)
		}
	}
	if len(approvers) < f.protection.RequiredApprovals {
		return &forge.MergeBlockedError{Code: fmt.Sprint("approvals ", len(approvers)), Reason: fmt.Sprintf("it has %d of %d required approvals", len(approvers), f.protection.RequiredApprovals)}
	}
	for _, name := range f.protection.RequiredChecks {
		if !slices.ContainsFunc(f.listChecks(pr.headCommit), func(c forge.Check) bool { return c.Name == name && c.State == forge.CheckSuccess }) {
			return &forge.MergeBlockedError{Code: "check " + name, Reason: fmt.Sprintf("the required check %s has not passed", name)}
		}
	}
	if f.protection.RequireUpToDate && !f.remote.Objects.ContainsCommit(pr.headCommit, f.remote.ResolveBranch(pr.base)) {
		return forge.ErrBehind
	}
	return nil
}

func (f *Forge) performMerge(actor User, it *item, options forge.MergeOptions) error {
	o, head := f.remote.Objects, it.pullRequest.headCommit
	title := cmp.Or(options.Title.String(), fmt.Sprintf("%s (#%s)", it.issue.Title, it.issue.Key))
	commit, err := f.remote.updateBranch(it.pullRequest.base, func(tip string) (string, error) {
		treeID, conflicts := o.MergeCommits(tip, head)
		c := Commit{Tree: treeID, Parents: []string{tip, head}, Author: string(actor), Message: strings.TrimSpace(title + "\n\n" + options.Message.String())}
		switch {
		case len(conflicts) > 0:
			return "", forge.ErrBehind
		case options.Method == forge.MethodSquash:
			c.Parents = c.Parents[:1]
		case options.Method == forge.MethodRebase:
			if rebased, conflicts := o.RebaseCommits(head, tip, tip); len(conflicts) == 0 {
				return rebased, nil
			}
			return "", &forge.MergeBlockedError{Reason: "the branch cannot be rebased", Manual: true}
		}
		return o.WriteCommit(c), nil
	})
	if err == nil {
		f.markMerged(it, commit)
	}
	return err
}

func (f *Forge) markMerged(it *item, mergeCommit string) {
	it.pullRequest.mergeCommit = mergeCommit
	f.setPullRequestState(it, board.PullRequestMerged)
	if f.options.KeepsIssuesOpen || it.pullRequest.base != f.remote.GetDefaultBranch() {
		return
	}
	for key, closes := range it.pullRequest.mentions {
		if closed := f.findItem(key); closes && closed != nil && closed.pullRequest == nil && closed.issue.State == board.Open {
			closed.issue.State = board.Closed
			f.markChanged(closed)
		}
	}
}
