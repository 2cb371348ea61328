package control

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/drover/drover/internal/commitmsg"
	"github.com/drover/drover/internal/config"
	"github.com/drover/drover/internal/git/gittest"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/sanitize"
	"github.com/drover/drover/internal/secret"
)

func TestExport_CombinesChangesetsAndSeparatesConflicts(t *testing.T) {
	repo := gittest.NewRepository(t)
	messages := &commitmsg.Composer{Git: repo.Mirror, Settings: config.Commit{Convention: config.ConventionNone}, Filter: sanitize.NewFilter(secret.NewFinder())}
	service := &Service{Git: repo.Mirror, Messages: messages}
	start := repo.CommitFiles("", gittest.Files{"cart": "start\n"})
	newWork := func(changes gittest.Files) job.Changeset {
		return job.Changeset{Tree: repo.RunGit("", "rev-parse", repo.CommitFiles(start, changes)+"^{tree}"), ParentCommit: start}
	}
	record := &job.Record{Base: "main", Branch: "job", Tasks: []job.Task{
		{Issue: "1", Changeset: newWork(gittest.Files{"cart": "first\n"})},
		{Issue: "2", Changeset: newWork(gittest.Files{"cart": "second\n"})},
		{Issue: "3", Changeset: newWork(gittest.Files{"tax": "third\n"})},
	}}
	record.BaseCommit, record.Head = start, repo.CommitFiles(start, gittest.Files{"unpushed": "unpushed\n"})
	branches := map[string]string{"main": start, "job": repo.CommitFiles(start, gittest.Files{"foreign": "foreign\n"})}

	export, err := service.buildExport(t.Context(), record, branches)
	if err != nil || len(export.Checkout.Conflicting) != 1 {
		t.Fatalf("export = %+v (%v), expected one conflicting commit", export, err)
	}

	expected := []gittest.Files{{"cart": "first\n", "tax": "third\n", "unpushed": "unpushed\n", "foreign": "foreign\n"}, {"cart": "second\n"}}
	if diff := cmp.Diff(expected, []gittest.Files{repo.ReadFiles(export.Checkout.Commit), repo.ReadFiles(export.Checkout.Conflicting[0])}); diff != "" {
		t.Errorf("files of the branch and of the conflicting commit (-expected +actual):\n%s", diff)
	}
}
