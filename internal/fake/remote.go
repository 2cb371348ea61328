package fake

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/drover/drover/internal/git"
)

const branchPrefix = "refs/heads/"

// Remote is a git remote. Its exported methods act as Writer, and fail the test on error. A revision is a branch name
// or a commit ID.
type Remote struct {
	// Objects holds the objects of the remote and of all mirrors.
	Objects *Objects

	t             testing.TB
	mu            sync.Mutex
	refs          map[string]string
	defaultBranch string
	isNonAtomic   bool
}

// NewRemote returns a remote whose default branch, main, has one commit with files.
func NewRemote(t testing.TB, files Files) *Remote {
	o := &Objects{}
	root := o.WriteCommit(Commit{Tree: o.WriteFiles(files, "", nil), Message: "Start", Author: string(Writer)})
	return &Remote{Objects: o, t: t, refs: map[string]string{branchPrefix + "main": root}, defaultBranch: "main"}
}

// DisableAtomicPush makes a push of several refs fail with git.ErrNotAtomic.
func (r *Remote) DisableAtomicPush() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.isNonAtomic = true
}

// GetDefaultBranch returns the name of the default branch.
func (r *Remote) GetDefaultBranch() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.defaultBranch
}

// SetDefaultBranch changes the default branch.
func (r *Remote) SetDefaultBranch(branch string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.defaultBranch = branch
}

// ReadRefs returns the commit of each ref, by full name.
func (r *Remote) ReadRefs() map[string]string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return maps.Clone(r.refs)
}

// ListRefs lists the sorted full names of the refs that start with prefix.
func (r *Remote) ListRefs(prefix string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(r.ReadRefs())), func(name string) bool { return !strings.HasPrefix(name, prefix) })
}

// ResolveRef returns the commit of the ref with the full name, or "".
func (r *Remote) ResolveRef(name string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.refs[name]
}

// ResolveBranch returns the commit of branch, or "".
func (r *Remote) ResolveBranch(branch string) string { return r.ResolveRef(branchPrefix + branch) }

func (r *Remote) requireCommit(revision string) string {
	r.t.Helper()
	id := r.ResolveBranch(revision)
	if id == "" {
		id = r.Objects.GetCommit(revision).ID
	}
	if id == "" {
		r.t.Fatalf("the remote has no branch or commit %q; its refs are %q", revision, r.ListRefs(""))
	}
	return id
}

// SetRef force-updates the ref with the full name to commit. An empty commit deletes the ref.
func (r *Remote) SetRef(name, commit string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.setRef(name, commit)
}

func (r *Remote) setRef(name, commit string) {
	if r.refs[name] = commit; commit == "" {
		delete(r.refs, name)
	}
}

// SetBranch creates or force-updates branch.
func (r *Remote) SetBranch(branch, revision string) {
	r.t.Helper()
	r.SetRef(branchPrefix+branch, r.requireCommit(revision))
}

// DeleteBranch deletes branch.
func (r *Remote) DeleteBranch(branch string) { r.SetRef(branchPrefix+branch, "") }

// updateBranch replaces the tip of branch with the result of update, which is called again if the tip moves meanwhile.
func (r *Remote) updateBranch(branch string, update func(tip string) (string, error)) (string, error) {
	for {
		tip := r.ResolveBranch(branch)
		commit, err := update(tip)
		if err != nil || r.applyUpdates([]git.RefUpdate{{Ref: branchPrefix + branch, New: commit, CompareAndSwap: true, Old: tip}}) == nil {
			return commit, err
		}
	}
}

// EditBranch pushes a commit with the changes that edit makes, and returns it. A new branch starts from the default
// branch.
func (r *Remote) EditBranch(branch, message string, edit func(Files)) string {
	commit, _ := r.updateBranch(branch, func(tip string) (string, error) {
		if tip == "" {
			tip = r.requireCommit(r.GetDefaultBranch())
		}
		files := r.Objects.ReadFiles(tip)
		edit(files)
		return r.Objects.WriteCommit(Commit{Tree: r.Objects.WriteFiles(files, tip, nil), Parents: []string{tip}, Message: message, Author: string(Writer)}), nil
	})
	return commit
}

// CommitToBranch is EditBranch for files given as alternating paths and contents.
func (r *Remote) CommitToBranch(branch string, pathsAndContents ...string) string {
	return r.EditBranch(branch, "Change "+pathsAndContents[0], func(files Files) {
		for pair := range slices.Chunk(pathsAndContents, 2) {
			files[pair[0]] = pair[1]
		}
	})
}

// CommitFiles is CommitToBranch for the default branch.
func (r *Remote) CommitFiles(pathsAndContents ...string) string {
	return r.CommitToBranch(r.GetDefaultBranch(), pathsAndContents...)
}

// MergeIntoBranch pushes a merge commit of revision to branch, and returns it.
func (r *Remote) MergeIntoBranch(branch, revision string) string {
	r.t.Helper()
	other := r.requireCommit(revision)
	commit, err := r.updateBranch(branch, func(tip string) (string, error) {
		treeID, conflicts := r.Objects.MergeCommits(tip, other)
		if len(conflicts) > 0 {
			return "", fmt.Errorf("conflicts in %q", conflicts)
		}
		return r.Objects.WriteCommit(Commit{Tree: treeID, Parents: []string{tip, other}, Message: "Merge " + revision, Author: string(Writer)}), nil
	})
	if err != nil {
		r.t.Fatalf("merge %s into %s: %v", revision, branch, err)
	}
	return commit
}

// ReadFiles returns the files of revision.
func (r *Remote) ReadFiles(revision string) Files {
	r.t.Helper()
	return r.Objects.ReadFiles(r.requireCommit(revision))
}

// ListCommits lists the commits that are reachable from the revision head and not from the revisions excluded, parents
// first.
func (r *Remote) ListCommits(head string, excluded ...string) []Commit {
	r.t.Helper()
	ids := make([]string, len(excluded))
	for i, revision := range excluded {
		ids[i] = r.requireCommit(revision)
	}
	return r.Objects.ListCommits(r.requireCommit(head), ids...)
}

// ListChangedFiles lists the paths that the revision head has changed since its merge base with the revision base.
func (r *Remote) ListChangedFiles(base, head string) []string {
	r.t.Helper()
	head = r.requireCommit(head)
	return r.Objects.ListChangedPaths(r.Objects.FindMergeBase(r.requireCommit(base), head), head)
}

// ContainsText reports whether any commit that is reachable from a ref has text in its message or in a file.
func (r *Remote) ContainsText(text string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(r.ReadRefs())), func(tip string) bool {
		return slices.ContainsFunc(r.Objects.ListCommits(tip), func(c Commit) bool {
			return strings.Contains(c.Message, text) || r.Objects.ReadFiles(c.Tree).ContainsText(text)
		})
	})
}

// ValidateUpdates returns the error with which a push of updates would be rejected, or nil.
func (r *Remote) ValidateUpdates(updates []git.RefUpdate) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.validateUpdates(updates)
}

func (r *Remote) validateUpdates(updates []git.RefUpdate) error {
	if r.isNonAtomic && len(updates) > 1 {
		return git.ErrNotAtomic
	}
	for _, u := range updates {
		switch current := r.refs[u.Ref]; {
		case current == u.New: // git reports the ref as up to date
		case u.CompareAndSwap && current != u.Old:
			return fmt.Errorf("%w: %s [rejected] (stale info)", git.ErrRejected, u.Ref)
		case !u.CompareAndSwap && current != "" && u.New != "" && !r.Objects.ContainsCommit(u.New, current):
			return fmt.Errorf("%w: %s [rejected] (non-fast-forward)", git.ErrRejected, u.Ref)
		}
	}
	return nil
}

// applyUpdates applies all of updates or none.
func (r *Remote) applyUpdates(updates []git.RefUpdate) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.validateUpdates(updates); err != nil {
		return err
	}
	for _, u := range updates {
		r.setRef(u.Ref, u.New)
	}
	return nil
}
