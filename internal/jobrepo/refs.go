package jobrepo

import (
	"fmt"

	"github.com/drover/drover/internal/claim"
	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/job"
)

// CheckRefs returns an error if a ref on the remote conflicts with the claims or with branch, which is a job's branch
// or the branch pattern.
func CheckRefs(snapshot claim.Snapshot, branch string) error {
	if parent := job.FindParentBranch(branch, snapshot.Branches); parent != "" {
		return fmt.Errorf("%w, or set `branch` in .drover/config.toml to another pattern", &git.RefConflictError{Existing: "refs/heads/" + parent, Needed: branch})
	}
	return snapshot.CheckRefs()
}

// CheckResumedRefs is CheckRefs for a job that is about to run and has not pushed its branch yet.
func CheckResumedRefs(snapshot claim.Snapshot, record *job.Record) error {
	if record.State() != job.Running || record.RemoteHead != "" || record.Branch == "" {
		return nil
	}
	return CheckRefs(snapshot, record.Branch)
}
