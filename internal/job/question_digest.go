package job

import (
	"crypto/sha256"
	"fmt"
)

// ComputeQuestionDigest hashes the open question together with everything that an answer would apply to:
// the job, the commits, the uncommitted changesets and the guard violations. r.Question must be set.
func (r *Record) ComputeQuestionDigest() string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%s %#v %q %q", r.Issue, *r.Question, r.BaseCommit, r.Head)
	for _, violation := range r.Guards.Violations {
		fmt.Fprintf(hash, "%#v", violation)
	}
	for _, task := range r.Tasks {
		fmt.Fprintf(hash, "%q %q", task.Changeset.ParentCommit, task.Changeset.Tree)
	}
	return fmt.Sprintf("%.16x", hash.Sum(nil))
}
