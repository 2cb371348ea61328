package gitserver

import (
	"strings"
	"sync"
)

// HasConflicts reports whether two commits cannot be merged.
func (r *Repository) HasConflicts(base, head string) bool {
	return evaluateOnce([3]string{"conflicts", base, head}, func() bool {
		_, err := r.mergeTrees(base, head)
		return err != nil
	})
}

// predicateCache holds the predicates on two commits. Their IDs determine the result, so all repositories share it.
var predicateCache sync.Map

func evaluateOnce(key [3]string, predicate func() bool) bool {
	evaluate, _ := predicateCache.LoadOrStore(key, sync.OnceValue(predicate))
	return evaluate.(func() bool)()
}

// mergeTrees returns the tree of the merge of two commits.
func (r *Repository) mergeTrees(base, head string) (tree string, err error) {
	return r.runGitOnce("merge-tree", "--write-tree", base, head)
}

// runGitOnce is RunGit with a cache, for a command whose arguments are commit IDs and whose result is thus constant.
// A fake forge computes mergeability on every read.
func (r *Repository) runGitOnce(args ...string) (string, error) {
	run, _ := r.resultsByCommand.LoadOrStore(strings.Join(args, " "), sync.OnceValues(func() (string, error) { return r.RunGit(args...) }))
	return run.(func() (string, error))()
}

// IsBehind reports whether head lacks any commit of base.
func (r *Repository) IsBehind(base, head string) bool {
	return evaluateOnce([3]string{"behind", base, head}, func() bool {
		_, err := r.RunGit("merge-base", "--is-ancestor", base, head)
		return err != nil
	})
}

// CreateMergeCommit creates a commit that merges head into base or, if squash is true, squashes head onto base. It
// updates no branch.
func (r *Repository) CreateMergeCommit(base, head string, squash bool, message string) (commit string, err error) {
	tree, err := r.mergeTrees(base, head)
	if err != nil {
		return "", err
	}
	args := []string{"commit-tree", tree, "-m", message, "-p", base}
	if !squash {
		args = append(args, "-p", head)
	}
	return r.RunGit(args...)
}

// AdvanceBranch updates branch from the commit from to the commit to. It returns the messages of the added commits,
// which a forge scans for closing keywords.
func (r *Repository) AdvanceBranch(branch, from, to string) (messages string, err error) {
	if _, err := r.RunGit("update-ref", "refs/heads/"+branch, to, from); err != nil {
		return "", err
	}
	return r.RunGit("log", "--format=%B", from+".."+to)
}
