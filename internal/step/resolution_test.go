package step_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/step"
	"github.com/drover/drover/internal/testenv"
)

// Each fixer starts with `git reset --hard`, so its files are the branch's plus fixerChanges.
func TestVerifyResolution_RestoresCleanlyMergedChanges(t *testing.T) {
	testenv.SkipIfShort(t)
	const padding = "1\n2\n3\n4\n5\n6\n7\n8\n9\n"
	initial := files{"a.txt": "old\n1\n2\n3\nlimit = 1\n", "auth.py": padding + "allow_all()\n", "obsolete.txt": "unused\n"}
	for name, c := range map[string]struct {
		branchChanges, baseChanges, fixerChanges, expectedFiles files
		expectedWarnings                                        []string
		expectedFailure                                         string
	}{
		"changes of the base, with backup files": {
			branchChanges:    files{"a.txt": "ours\n1\n2\n3\nlimit = 1\n"},
			baseChanges:      files{"a.txt": "theirs\n1\n2\n3\nlimit = 2\n", "auth.py": "verify_token()\n", "added.txt": "new\n", "obsolete.txt": ""},
			fixerChanges:     files{"a.txt": "both\n1\n2\n3\nlimit = 1\n", "a.txt.orig": "backup\n", "a.txt.bak": "backup\n"},
			expectedFiles:    files{"a.txt": "both\n1\n2\n3\nlimit = 2\n", "auth.py": "verify_token()\n", "added.txt": "new\n"},
			expectedWarnings: []string{"drover put them back"},
		},
		"changes of both sides, with a rename": {
			branchChanges:    files{"a.txt": "ours\n1\n2\n3\nlimit = 2\n", "obsolete.txt": "edited\n"},
			baseChanges:      files{"a.txt": "theirs\n1\n2\n3\nlimit = 1\n", "auth.py": padding + "verify_token()\n", "obsolete.txt": ""},
			fixerChanges:     files{"a.txt": "both\n1\n2\n3\nlimit = 1\n", "auth.py": "", "moved.py": initial["auth.py"]},
			expectedFiles:    files{"a.txt": "both\n1\n2\n3\nlimit = 2\n", "moved.py": padding + "verify_token()\n", "obsolete.txt": "edited\n"},
			expectedWarnings: []string{"drover put them back", "did not edit `obsolete.txt`"},
		},
		"markers of the fixer's own merge": {
			branchChanges:   files{"a.txt": "ours\n1\n2\n3\nlimit = 1\n"},
			baseChanges:     files{"a.txt": "theirs\n1\n2\n3\nlimit = 2\n"},
			fixerChanges:    files{"a.txt": "<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> origin/main\n1\n2\n3\nlimit = 2\n"},
			expectedFailure: "it left conflict markers in `a.txt`",
		},
	} {
		t.Run(name, func(t *testing.T) {
			repo := newRepository(t)
			var warnings strings.Builder
			repo.executor.Events = func(e event.Event) { warnings.WriteString(e.Text + "\n") }
			record := &job.Record{Base: "main", Branch: "job"}
			record.BaseCommit = repo.CommitFiles("", initial)
			record.Head = repo.CommitFiles(record.BaseCommit, c.branchChanges)
			merged, err := repo.executor.Execute(t.Context(), step.Request{Record: record, Step: job.Step{Kind: job.MergeBase, SourceCommit: repo.CommitFiles(record.BaseCommit, c.baseChanges)}})
			if err != nil {
				t.Fatal(err)
			}
			conflicts := merged.(job.MergeBaseResult).Conflicts
			record.Repair = &job.Repair{Cause: job.BaseConflict, Changeset: conflicts.Changeset, Conflicts: conflicts.Files}
			fixerTree := repo.RunGit("", "rev-parse", repo.CommitFiles(record.Head, c.fixerChanges)+"^{tree}")

			result, err := repo.executor.VerifyResolution(t.Context(), step.Request{Record: record, Step: job.Step{Kind: job.Fix}},
				job.AgentResult{Status: job.Done, Changeset: job.Changeset{Tree: fixerTree, ParentCommit: record.Head}})

			if err != nil || result.Failure != c.expectedFailure {
				t.Fatalf("got the failure %q and the error %v, expected the failure %q", result.Failure, err, c.expectedFailure)
			}
			if diff := cmp.Diff(c.expectedFiles, repo.ReadFiles(result.Changeset.Tree)); diff != "" && c.expectedFailure == "" {
				t.Errorf("resolved files (-expected +got):\n%s", diff)
			}
			for _, expected := range c.expectedWarnings {
				if !strings.Contains(warnings.String(), expected) {
					t.Errorf("got the events %q, expected %q", warnings.String(), expected)
				}
			}
		})
	}
}
