package local_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/sync/errgroup"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/forge/local"
	"github.com/drover/drover/internal/forge/local/localtest"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/sanitize"
)

func TestConformance(t *testing.T) { forgetest.Run(t, localtest.NewTestForge) }

func requireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func assertEqual(t *testing.T, actual, expected any) {
	t.Helper()
	if diff := cmp.Diff(expected, actual, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("-expected +got:\n%s", diff)
	}
}

// newBoard writes files under a temporary .drover/ directory, and returns the forge and the directory's path.
func newBoard(t testing.TB, files map[string]string) (*local.Forge, string) {
	checkout := t.TempDir()
	dir := filepath.Join(checkout, ".drover")
	for name, text := range files {
		requireNoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		requireNoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	return local.New(checkout), dir
}

func formatDocument(keys string) string { return "---\n" + keys + "\n---\nBody\n" }

// toWindowsFormat adds a BOM to text and converts its line endings to CRLF.
func toWindowsFormat(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") }

func TestGetIssue_ParsesFrontMatterLeniently(t *testing.T) {
	both := []board.Ref{{Key: "3"}, {Key: "4"}}
	for keys, expected := range map[string]board.Issue{
		"title: Fix #12 now # soon":                  {Title: "Fix #12 now"},
		"title: Fix: the cart":                       {Title: "Fix: the cart"},
		"title: [ui] Cart":                           {Title: "[ui] Cart"},
		"title: [ui]":                                {Title: "[ui]"},
		`title: "Pay" fails`:                         {Title: `"Pay" fails`},
		"title: 007":                                 {Title: "007"},
		"title: 'It''s'":                             {Title: "It's"},
		"title: >\n  Two\n  lines":                   {Title: "Two lines"},
		"STATE: Not Planned\nLabels: Bug":            {State: board.NotPlanned, Labels: []string{"Bug"}},
		"state:closed\nlabels:\nparent: ~":           {State: board.Closed},
		"labels: good first, type:bug":               {Labels: []string{"good first", "type:bug"}},
		"labels:\n- a # why\n\n# no\n- \"b, c\"":     {Labels: []string{"a", "b, c"}},
		"labels: [\n  a,\n  2,\n]":                   {Labels: []string{"a", "2"}},
		"parent: #5":                                 {Parent: "5"},
		"parent: #5 # the epic":                      {Parent: "5"},
		"parent: 5 # was #6\n#7 is related":          {Parent: "5"},
		"parent: # none yet":                         {},
		`blocked_by: [3, "#4"]`:                      {BlockedBy: both},
		"blocked_by: [#3,#4]":                        {BlockedBy: both},
		"Blocked-By: 3, #4":                          {BlockedBy: both},
		"blockedBy: #3 #4":                           {BlockedBy: both},
		"blocked_by:\n  - #3\n  - 4":                 {BlockedBy: both},
		"blocked_by:\n  #3\n  #4":                    {BlockedBy: both},
		"blocked_by: acme/api#9":                     {BlockedBy: []board.Ref{{Repo: "acme/api", Key: "9"}}},
		"extra:\n  state: closed\nodd: [never ended": {},
	} {
		if expected.Title == "" {
			expected.Title = "07-Cart"
		}
		if expected.State == "" {
			expected.State = board.Open
		}
		for _, text := range []string{formatDocument(keys), toWindowsFormat("\n" + formatDocument(keys))} {
			t.Run(keys, func(t *testing.T) {
				f, dir := newBoard(t, map[string]string{"issues/07-Cart.MD": text, "issues/README.md": "Notes", "issues/7.md~": "old"})
				actual, err := f.GetIssue(t.Context(), "7")
				requireNoError(t, err)
				expected.Key, expected.Body, expected.Author, expected.URL = "7", "Body", "local", actual.URL
				assertEqual(t, actual, expected)
				assertEqual(t, strings.HasPrefix(actual.URL, "file://"+filepath.Dir(filepath.Dir(filepath.Dir(dir)))), true)
			})
		}
	}
}

func TestMalformedFile_ErrorNamesFileAndFix(t *testing.T) {
	for text, expected := range map[string]string{
		"":                                     "no front matter",
		"# Cart\n":                             "no front matter",
		"---\ntitle: a\n":                      "put a line ---",
		"-\x00-\x00-\x00":                      "save the file as UTF-8",
		formatDocument("title: a\nSome words"): "line 3 is not front matter",
		formatDocument("title: a\n  state: closed"):     "line 2: write title as",
		formatDocument("state: done"):                   "one of open, closed, not-planned",
		formatDocument("state: open\nState: closed"):    "lines 2 and 3",
		formatDocument("labels: [a"):                    "write labels as",
		formatDocument("labels: [a: b]"):                "write labels as",
		formatDocument("parent: 1, 2"):                  "write parent as",
		formatDocument("parent: # 5"):                   "write parent as",
		formatDocument("blocked_by:\n  - 3\n  - # 4"):   "write blocked_by as",
		formatDocument("blocked_by: the login page"):    "write blocked_by as",
		formatDocument("") + strings.Repeat("x", 1<<20): "limit of 1 MiB",
	} {
		t.Run(expected, func(t *testing.T) {
			f, dir := newBoard(t, map[string]string{"issues/1.md": formatDocument("title: Sound"), "issues/2-bad.md": text})
			_, listErr := f.ListOpenIssues(t.Context())
			_, readErr := f.GetIssue(t.Context(), "2")
			_, stateErr := f.GetIssueStates(t.Context(), []board.Ref{{Key: "2"}})
			for _, err := range []error{listErr, readErr, stateErr, f.CloseIssue(t.Context(), "2")} {
				if err == nil || !strings.Contains(err.Error(), "2-bad.md") || !strings.Contains(err.Error(), expected) {
					t.Errorf("got %v, expected the file's name and %q", err, expected)
				}
			}
			after, err := os.ReadFile(filepath.Join(dir, "issues/2-bad.md"))
			requireNoError(t, err)
			assertEqual(t, string(after) == text, true)
			_, err = f.GetIssue(t.Context(), "1")
			requireNoError(t, err)
		})
	}
}

func TestDuplicateNumber_ErrorNamesBothFiles(t *testing.T) {
	f, _ := newBoard(t, map[string]string{"issues/1.md": formatDocument(""), "issues/2-a.md": formatDocument(""), "issues/02-b.md": formatDocument("")})
	_, listErr := f.ListOpenIssues(t.Context())
	_, readErr := f.GetIssue(t.Context(), "2")
	for _, err := range []error{listErr, readErr, f.CloseIssue(t.Context(), "2")} {
		if err == nil || !strings.Contains(err.Error(), "2-a.md") || !strings.Contains(err.Error(), "02-b.md") {
			t.Errorf("got %v, expected both names", err)
		}
	}
	_, err := f.GetIssue(t.Context(), "1")
	requireNoError(t, err)
}

func TestGetIssue_DetectsLinksInMalformedFiles(t *testing.T) {
	f, _ := newBoard(t, map[string]string{
		"issues/1.md": formatDocument(""), "issues/2.md": formatDocument("oops\nparent: 1"), "issues/3.md": formatDocument(""),
		"pulls/4.md": "---\nhead: a\n\nCloses #3\n",
	})
	epic, err := f.GetIssue(t.Context(), "1")
	requireNoError(t, err)
	assertEqual(t, epic.Children, []issue.Key{"2"})
	if _, err := f.GetIssue(t.Context(), "3"); err == nil || !strings.Contains(err.Error(), "4.md") {
		t.Errorf("got %v, expected the corrupt pull request", err)
	}
}

func TestEdit_PreservesUnrelatedContentAndMode(t *testing.T) {
	for before, after := range map[string]string{
		"# mine\nLabels: [Ready, bug]   # why\n\nowner:  {a: 1}\nState: open # yet": "# mine\nLabels: [bug, working]   # why\n\nowner:  {a: 1}\nState: closed # yet",
		"labels:\n    - 'bug' # why\n    # aside\n    - ready\n# next\nz: 1":        "labels:\n    - 'bug' # why\n    # aside\n    - working\n# next\nz: 1\nstate: closed",
		"labels: [ # one\n  ready, # two\n  bug\n]\nparent: #5":                     "labels: [bug, working] # one\n # two\nparent: #5\nstate: closed",
		"labels: ready\nstate:": "labels: [working]\nstate: closed",
		"labels: # none":        "labels: [working] # none\nstate: closed",
		"title: a":              "title: a\nlabels: [working]\nstate: closed",
	} {
		for _, convert := range []func(string) string{strings.Clone, toWindowsFormat} {
			const body = "\n---\nlabels: [x]  \n\nno final newline"
			f, dir := newBoard(t, map[string]string{"issues/1.md": convert(formatDocument(before) + body)})
			path := filepath.Join(dir, "issues/1.md")
			requireNoError(t, os.Chmod(path, 0o660))
			requireNoError(t, f.UpdateIssueLabels(t.Context(), "1", []string{"working"}, []string{"ready"}))
			requireNoError(t, f.CloseIssue(t.Context(), "1"))
			actual, err := os.ReadFile(path)
			requireNoError(t, err)
			assertEqual(t, string(actual), strings.TrimPrefix(convert(formatDocument(after)+body), "\ufeff"))
			info, err := os.Stat(path)
			requireNoError(t, err)
			assertEqual(t, info.Mode().Perm(), os.FileMode(0o660))
		}
	}
}

func TestConcurrentWrites_AreSerializedWithoutLeftoverFiles(t *testing.T) {
	_, dir := newBoard(t, map[string]string{"issues/5.md": formatDocument("")})
	var group errgroup.Group
	for i := range 8 {
		group.Go(func() error {
			f := local.New(filepath.Dir(dir))
			_, err := f.CreatePullRequest(t.Context(), fmt.Sprint("branch-", i), "main", forge.PullRequestContent{Title: sanitize.FormatRelatesToLine("5")})
			return errors.Join(err, f.UpdateIssueLabels(t.Context(), "5", []string{fmt.Sprint("label-", i)}, nil))
		})
	}
	requireNoError(t, group.Wait())
	issue, err := local.New(filepath.Dir(dir)).GetIssue(t.Context(), "5")
	requireNoError(t, err)
	assertEqual(t, len(issue.Labels), 8)
	for pattern, expected := range map[string]int{"*": 2, "*/*": 9, "pulls/[6-9].md": 4, "pulls/1[0-3].md": 4} {
		found, err := filepath.Glob(filepath.Join(dir, pattern))
		requireNoError(t, err)
		assertEqual(t, len(found), expected)
	}
}

func TestLock_BlocksWritesButNotReads(t *testing.T) {
	f, dir := newBoard(t, map[string]string{"issues/1.md": formatDocument("")})
	lock := flock.New(dir, flock.SetFlag(os.O_RDONLY))
	requireNoError(t, lock.Lock())
	defer lock.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if err := f.CloseIssue(ctx, "1"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, expected a timeout while waiting for the lock", err)
	}
	open, err := f.ListOpenIssues(t.Context())
	requireNoError(t, err)
	assertEqual(t, len(open), 1)
}

func TestListComments_AcceptsFileWithoutFrontMatter(t *testing.T) {
	const text = "drover: retry\n\n---\nstate: x\n---"
	f, _ := newBoard(t, map[string]string{"issues/1.md": formatDocument(""), "comments/1/answer.md": toWindowsFormat(text + "\n")})
	comments, err := f.ListComments(t.Context(), "1")
	requireNoError(t, err)
	assertEqual(t, comments, []board.Comment{{ID: comments[0].ID, Author: "local", Body: text, CreatedAt: comments[0].CreatedAt}})
}

func BenchmarkListOpenIssues(b *testing.B) {
	for name, keys := range map[string]string{
		"usual":     "title: \"Cart: fix %[1]d\"\nlabels: [ready-for-agent, priority:p1]\nstate: open\nblocked_by: [%[1]d]",
		"commented": "title: Fix #%[1]d (again)\nlabels: [ready-for-agent, priority:p1] # soon\nstate: open\nblocked_by: #%[1]d",
	} {
		b.Run(name, func(b *testing.B) {
			files := map[string]string{}
			for i := 1; i <= 10_000; i++ {
				files[fmt.Sprintf("issues/%d-cart.md", i)] = formatDocument(fmt.Sprintf(keys, i+1)) + strings.Repeat("Some words on a line.\n", 42)
			}
			f, _ := newBoard(b, files)
			for b.Loop() {
				_, err := f.ListOpenIssues(b.Context())
				requireNoError(b, err)
			}
		})
	}
}
