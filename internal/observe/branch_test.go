package observe_test

import (
	"testing"

	"github.com/drover/drover/internal/git/gittest"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/observe"
)

func TestReadBranch_KeepsBaseCommitAfterParentRebase(t *testing.T) {
	repo := gittest.NewRepository(t)
	root := repo.CommitFiles("", gittest.Files{"cart": "start\n"})
	record := &job.Record{Base: "main", Branch: "child", Parent: &job.Parent{Branch: "parent"}}
	record.BaseCommit = repo.CommitFiles(root, gittest.Files{"parent": "parent\n"})
	record.Head = repo.CommitFiles(record.BaseCommit, gittest.Files{"child": "child\n"})
	base := repo.CommitFiles(root, gittest.Files{"tax": "tax\n"})
	branches := map[string]string{"main": base, "parent": repo.CommitFiles(base, gittest.Files{"parent": "parent\n"}), "child": repo.CommitFiles(record.Head, gittest.Files{"notes": "notes\n"})}
	observation := job.Observation{Tip: branches["child"]}

	err := observe.ReadBranch(t.Context(), repo.Mirror, record, branches, &observation)

	if err != nil || !observation.Ahead || observation.BaseCommit != record.BaseCommit {
		t.Errorf("got %+v (%v), expected a branch that is ahead, with the base commit %s", observation, err, record.BaseCommit)
	}
}
