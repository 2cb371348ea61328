package step_test

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/step"
)

// scanRecord runs the Scan step and stores the violations in record.
func scanRecord(t testing.TB, executor *step.Executor, record *job.Record) {
	t.Helper()
	result, err := executor.Execute(t.Context(), step.Request{Record: record, Step: job.Step{Kind: job.Scan}})
	if err != nil {
		t.Fatal(err)
	}
	record.Guards.Violations = result.(job.ScanResult).Violations
}

func TestScan_BlocksPathsInEveryUnpushedCommit(t *testing.T) {
	token := "gh" + fmt.Sprintf("p_%.18x", sha256.Sum256(nil))
	r := newRepository(t)
	r.executor.Scanner.AllowedPaths = []string{"**"}
	base := r.CommitFiles("", files{
		".gitattributes":     "[attr]sealed filter=vault\nprivate/** filter=git-crypt\nprivate/public.txt !filter\n*.psd filter=lfs\n",
		"sub/.gitattributes": "*.key sealed\n", "private/old.txt": "ciphertext", "notes.txt": "notes",
	})
	for name, c := range map[string]struct {
		commits []files
		// expected lists each violation's kind, path and detail, and whether the violation is only in the history.
		expected []string
	}{
		"added":             {[]files{{"private/a b.txt": "a"}}, []string{"git-filter private/a b.txt git-crypt false"}},
		"edited":            {[]files{{"private/old.txt": "a"}}, []string{"git-filter private/old.txt git-crypt false"}},
		"moved in":          {[]files{{"notes.txt": "", "private/notes.txt": "notes"}}, []string{"git-filter private/notes.txt git-crypt false"}},
		"nested macro":      {[]files{{"sub/a.key": "a"}}, []string{"git-filter sub/a.key vault false"}},
		"attribute removed": {[]files{{".gitattributes": "", "private/a.txt": "a"}}, []string{"git-filter private/a.txt git-crypt false"}},
		"attribute added":   {[]files{{"new/.gitattributes": "*.txt filter=x", "new/a.txt": "a"}}, []string{"git-filter new/a.txt x false"}},
		"restored":          {[]files{{"private/old.txt": "a"}, {"private/old.txt": "ciphertext"}}, []string{"git-filter private/old.txt git-crypt true"}},
		"not filtered":      {[]files{{"private/public.txt": "a", "a.psd": "b", "a.key": "c"}}, nil},
		"secret name":       {[]files{{token + ".txt": "a"}}, []string{"secret [redacted].txt github-pat, in the file name false"}},
		"secret name undone": {
			[]files{{"notes.txt": "", token + "/a": "notes"}, {token + "/a": "", "b.txt": "notes"}},
			[]string{"secret [redacted]/a github-pat, in the file name true"},
		},
	} {
		record := &job.Record{}
		record.BaseCommit, record.Head = base, base
		for _, changes := range c.commits {
			record.Head = r.CommitFiles(record.Head, changes)
		}
		scanRecord(t, r.executor, record)
		var actual []string
		for _, violation := range record.Guards.Violations {
			actual = append(actual, fmt.Sprintf("%s %s %s %t", violation.Kind, violation.Path, violation.Detail, violation.HistoryOnly))
		}
		if !slices.Equal(actual, c.expected) {
			t.Fatalf("%s: expected %q, actual %q", name, c.expected, actual)
		}
		if !strings.HasSuffix(strings.Join(actual, ""), "true") {
			continue
		}
		result, err := r.executor.Execute(t.Context(), step.Request{Record: record, Step: job.Step{Kind: job.RewriteHistory}})
		if err != nil {
			t.Fatal(err)
		}
		record.Head = result.(job.RewriteHistoryResult).Head
		if scanRecord(t, r.executor, record); len(record.Guards.Violations) > 0 {
			t.Errorf("%s: expected no hits after the scrub, actual %v", name, record.Guards.Violations)
		}
	}
}
