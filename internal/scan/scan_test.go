package scan_test

import (
	"testing"

	"github.com/drover/drover/internal/git/gittest"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/scan"
	"github.com/drover/drover/internal/secret"
	"github.com/drover/drover/internal/testenv"
)

func TestScan_MatchesApprovedChangeOnlyIfDiffIsIdentical(t *testing.T) {
	testenv.SkipIfShort(t)
	const firstLines, lastLines = "1\n2\n3\n4\n5\n", "6\n7\n8\n9\n10\n"
	repo := gittest.NewRepository(t)
	scanner := &scan.Scanner{Git: repo.Mirror, Secrets: secret.NewFinder()}
	oldBase := repo.CommitFiles("", gittest.Files{"list.txt": firstLines + lastLines})
	approved := repo.CommitFiles(oldBase, gittest.Files{"list.txt": firstLines + lastLines + "new\n"})
	newBase := repo.CommitFiles(oldBase, gittest.Files{"list.txt": "0\n" + firstLines + lastLines})
	rebased := repo.CommitFiles(newBase, gittest.Files{"list.txt": "0\n" + firstLines + lastLines + "new\n"})
	executableTree := repo.RunGit("100755 blob "+repo.RunGit("", "rev-parse", rebased+":list.txt")+"\tlist.txt\n", "mktree")
	for name, c := range map[string]struct {
		head     string
		expected bool
	}{
		"rebased":      {rebased, true},
		"base merged":  {repo.RunGit("Merge", "commit-tree", "-p", approved, "-p", newBase, rebased+"^{tree}"), true},
		"mode changed": {repo.RunGit("Change the mode", "commit-tree", "-p", rebased, executableTree), false},
		"line moved":   {repo.CommitFiles(rebased, gittest.Files{"list.txt": "0\n" + firstLines + "new\n" + lastLines}), false},
	} {
		record := &job.Record{Commits: job.Commits{BaseCommit: newBase, Head: c.head, RemoteHead: c.head}, Review: job.ReviewState{ApprovedCommit: approved, BaseCommit: oldBase}}
		result, err := scanner.Scan(t.Context(), record)
		if err != nil {
			t.Fatal(err)
		}
		if actual := result.MatchesApproved; actual != c.expected {
			t.Errorf("%s: got MatchesApproved %t, expected %t", name, actual, c.expected)
		}
	}
}
