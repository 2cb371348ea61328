// Package localtest gives tests a local board whose origin is a bare repository on disk.
package localtest

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/goccy/go-yaml"
	"github.com/google/renameio/v2"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/forge/forgetest/gitserver"
	"github.com/drover/drover/internal/forge/local"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/tracker"
)

// testForge edits the board's files directly, as a user would, without the write code of package local.
type testForge struct {
	*forgetest.Clone
	t      testing.TB
	origin string
	mu     sync.Mutex // held while a number is chosen
}

var _ forgetest.PullRequestCommenter = (*testForge)(nil)

// NewTestForge creates an empty board. Git ignores the board's .drover/ directory.
func NewTestForge(t testing.TB) forgetest.TestForge {
	t.Helper()
	origin := filepath.Join(t.TempDir(), "origin.git")
	s := &testForge{Clone: forgetest.NewClone(t, origin, "", ""), t: t, origin: origin}
	s.requireNoError(gitserver.InitDirectory(origin, "\tbare = true\n[receive]\n\tautoGC = false\n")) // saves one subprocess per push
	s.BypassServer(origin, func() {})
	s.writeFile(filepath.Join(s.CheckoutDir(), ".git", "info", "exclude"), "/.drover/\n")
	return s
}

func (s *testForge) NewClient() forge.Forge {
	f := local.New(s.CheckoutDir())
	f.MergeBranch = s.mergeBranch
	return f
}

func (s *testForge) Config() string { return "[forge]\nkind = \"local\"\n" }
func (s *testForge) Env() []string  { return nil }

func (s *testForge) Capabilities() forgetest.Capabilities {
	return forgetest.Capabilities{SubIssues: true, Blockers: true, NotPlanned: true, MaxPageSize: 10} // no pages; two-digit file names test the order
}

func (s *testForge) requireNoError(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *testForge) filePath(dir string, number int) string {
	return filepath.Join(s.CheckoutDir(), ".drover", dir, strconv.Itoa(number)+".md")
}

func (s *testForge) writeFile(path, text string) {
	s.t.Helper()
	s.requireNoError(os.MkdirAll(filepath.Dir(path), 0o755))
	s.requireNoError(renameio.WriteFile(path, []byte(text), 0o644))
}

// listNumbers returns the sorted numeric prefixes of the file names in dirs.
func (s *testForge) listNumbers(dirs ...string) []int {
	var fileNumbers []int
	for _, dir := range dirs {
		entries, _ := os.ReadDir(filepath.Join(s.CheckoutDir(), ".drover", dir))
		for _, entry := range entries {
			var number int
			if _, err := fmt.Sscanf(entry.Name(), "%d", &number); err == nil {
				fileNumbers = append(fileNumbers, number)
			}
		}
	}
	return slices.Sorted(slices.Values(fileNumbers))
}

func (s *testForge) nextNumber(dirs ...string) int {
	return slices.Max(append(s.listNumbers(dirs...), 0)) + 1
}

// document is the file of an issue, a pull request or a comment.
type document struct {
	Title     string   `yaml:"title,omitempty"`
	Labels    []string `yaml:"labels,omitempty,flow"`
	State     string   `yaml:"state,omitempty"`
	Parent    int      `yaml:"parent,omitempty"`
	BlockedBy []int    `yaml:"blocked_by,omitempty,flow"`
	Assignees []string `yaml:"assignees,omitempty,flow"`
	Head      string   `yaml:"head,omitempty"`
	Base      string   `yaml:"base,omitempty"`
	Draft     bool     `yaml:"draft,omitempty"`
	Commit    string   `yaml:"commit,omitempty"`
	Author    string   `yaml:"author,omitempty"`
	CreatedAt string   `yaml:"at,omitempty"`
	body      string
}

func (s *testForge) saveDocument(path string, p document) {
	s.t.Helper()
	frontMatter, err := yaml.Marshal(p)
	s.requireNoError(err)
	s.writeFile(path, fmt.Sprintf("---\n%s---\n%s", frontMatter, p.body))
}

func (s *testForge) editDocument(dir string, number int, change func(*document)) {
	s.t.Helper()
	text, err := os.ReadFile(s.filePath(dir, number))
	s.requireNoError(err)
	frontMatter, body, _ := strings.Cut(string(text), "\n---\n")
	var p document
	s.requireNoError(yaml.Unmarshal([]byte(frontMatter), &p))
	p.body = body
	change(&p)
	s.saveDocument(s.filePath(dir, number), p)
}

func (s *testForge) AddIssue(_ forgetest.User, title, body string, labels ...string) issue.Key {
	s.mu.Lock()
	defer s.mu.Unlock()
	number := s.nextNumber("issues", "pulls")
	s.saveDocument(s.filePath("issues", number), document{Title: title, Labels: labels, State: string(board.Open), body: body})
	return issue.FromNumber(number)
}

func (s *testForge) EditIssue(_ forgetest.User, key issue.Key, body string) {
	s.editDocument("issues", key.Number(), func(p *document) { p.body = body })
}

func (s *testForge) AssignIssue(_ forgetest.User, key issue.Key, assignee forgetest.User) {
	s.editDocument("issues", key.Number(), func(p *document) { p.Assignees = append(p.Assignees, string(assignee)) })
}

func (s *testForge) AddLabel(key issue.Key, label string) {
	s.editDocument("issues", key.Number(), func(p *document) {
		if !tracker.ContainsLabel(p.Labels, label) {
			p.Labels = append(p.Labels, label)
		}
	})
}

func (s *testForge) RemoveLabel(key issue.Key, label string) {
	s.editDocument("issues", key.Number(), func(p *document) {
		p.Labels = slices.DeleteFunc(p.Labels, func(l string) bool { return strings.EqualFold(l, label) })
	})
}

func (s *testForge) SetIssueState(key issue.Key, state board.State) {
	s.editDocument("issues", key.Number(), func(p *document) { p.State = string(state) })
}

func (s *testForge) SetParent(key, parent issue.Key) {
	s.editDocument("issues", key.Number(), func(p *document) { p.Parent = parent.Number() })
}

func (s *testForge) AddBlocker(key, blocker issue.Key) {
	s.editDocument("issues", key.Number(), func(p *document) { p.BlockedBy = append(p.BlockedBy, blocker.Number()) })
}

func (s *testForge) AddComment(actor forgetest.User, key issue.Key, body string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	dir := filepath.Join("comments", key.String())
	s.saveDocument(s.filePath(dir, s.nextNumber(dir)), document{Author: string(actor), CreatedAt: time.Now().Format(time.RFC3339Nano), body: body})
}

func (s *testForge) CommentOnPullRequest(actor forgetest.User, number int, body string) {
	s.AddComment(actor, issue.FromNumber(number), body)
}

func (s *testForge) ListPullRequests() []forge.PullRequest {
	var pullRequests []forge.PullRequest
	for _, number := range s.listNumbers("pulls") {
		pr, err := s.NewClient().GetPullRequest(s.t.Context(), number)
		s.requireNoError(err)
		pullRequests = append(pullRequests, pr)
	}
	return pullRequests
}

// MergePullRequest merges in the origin repository. Like a manual merge, it leaves the issues open.
func (s *testForge) MergePullRequest(number int) {
	s.editDocument("pulls", number, func(p *document) {
		s.mergeInOrigin(p.Base, "refs/heads/"+p.Head, "Merge "+p.Head, false)
		p.State = string(board.PullRequestMerged)
	})
}

func (s *testForge) ClosePullRequest(number int) {
	s.editDocument("pulls", number, func(p *document) { p.State = string(board.PullRequestClosed) })
}

func (s *testForge) UploadFile(_ forgetest.User, _ issue.Key, name, content string) string {
	s.writeFile(filepath.Join(s.CheckoutDir(), ".drover", "attachments", name), content)
	return "../attachments/" + url.PathEscape(name)
}
