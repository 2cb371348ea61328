package giteatest

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/forge/gitea"
	"github.com/drover/drover/internal/httpclient"
	"github.com/drover/drover/internal/issue"
)

// waitTimeout limits a wait for a response or for Gitea's background queues. Only a failing test reaches it.
const waitTimeout = 3 * time.Minute

// pageSize is Gitea's default limit for a page.
const pageSize = 50

type repository struct {
	*forgetest.Clone
	t                    testing.TB
	server               *Server
	name                 string
	writer               *sdk.Client
	conflictCheckTimeout time.Duration
}

// NewRepository makes a new public repository.
func (s *Server) NewRepository(t testing.TB) forgetest.TestForge {
	t.Helper()
	name, writer := fmt.Sprint("shop-", s.repoCount.Add(1)), string(forgetest.Writer)
	repo := &repository{
		Clone: forgetest.NewClone(t, fmt.Sprintf("%s/%s/%s.git", s.URL(), Organization, name), writer, s.password),
		t:     t, server: s, name: name, writer: s.ClientFor(forgetest.Writer),
		conflictCheckTimeout: waitTimeout, // after a timeout, the adapter reports a conflict
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("last errors of the shared Gitea server (this test uses %s):\n%s", name, s.process.readLoggedErrors())
		}
	})
	_, _, err := s.AdminClient().CreateOrgRepo(Organization, sdk.CreateRepoOption{Name: name, DefaultBranch: "main"})
	repo.requireNoError(err)
	repo.requireNoError(s.process.installFastHooks(name))
	repo.BypassServer(s.process.repositoryDir(name), nil)
	for _, login := range []string{Bot, writer} {
		_, err := s.AdminClient().AddCollaborator(Organization, name, login, sdk.AddCollaboratorOption{Permission: new(sdk.AccessModeWrite)})
		repo.requireNoError(err)
	}
	return repo
}

func (s *repository) requireNoError(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *repository) NewClient() forge.Forge {
	f, err := gitea.New(gitea.Options{
		URL: s.server.URL(), Repo: Organization + "/" + s.name, Token: s.server.Token(Bot),
		Client: httpclient.NewClient(httpclient.Options{Base: s, Timeout: waitTimeout}), ConflictCheckTimeout: s.conflictCheckTimeout,
	})
	s.requireNoError(err)
	return f
}

// clientPageSize limits the pages that a client of NewClient gets, like a server with a low MAX_RESPONSE_ITEMS. It keeps
// the pagination tests small: each commit status costs Gitea 15 git processes.
const clientPageSize = 10

// RoundTrip applies clientPageSize to req, and sends req to the server.
func (s *repository) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.URL.RawQuery = strings.Replace(req.URL.RawQuery, fmt.Sprint("limit=", pageSize), fmt.Sprint("limit=", clientPageSize), 1)
	return s.server.RoundTrip(req)
}

// ExpectConflict shortens the wait of later clients for the conflict check, which a conflict always exhausts.
func (s *repository) ExpectConflict() { s.conflictCheckTimeout = time.Second }

func (s *repository) Capabilities() forgetest.Capabilities {
	return forgetest.Capabilities{Blockers: true, Users: true, ListsUploads: true, MaxPageSize: clientPageSize}
}

func (s *repository) Config() string {
	return fmt.Sprintf("[forge]\nkind = \"gitea\"\nurl = %q\nrepo = \"%s/%s\"\n", s.server.URL(), Organization, s.name)
}

func (s *repository) Env() []string { return []string{"GITEA_TOKEN=" + s.server.Token(Bot)} }

// AddIssue creates the issue as by. The writer account adds the labels, because an untrusted user cannot.
func (s *repository) AddIssue(by forgetest.User, title, body string, labels ...string) issue.Key {
	s.t.Helper()
	item, _, err := s.server.ClientFor(by).CreateIssue(Organization, s.name, sdk.CreateIssueOption{Title: title, Body: body})
	s.requireNoError(err)
	for _, label := range labels {
		s.AddLabel(issue.FromNumber(int(item.Index)), label)
	}
	return issue.FromNumber(int(item.Index))
}

func (s *repository) EditIssue(by forgetest.User, key issue.Key, body string) {
	s.t.Helper()
	_, _, err := s.server.ClientFor(by).EditIssue(Organization, s.name, int64(key.Number()), sdk.EditIssueOption{Body: &body})
	s.requireNoError(err)
}

// ensureLabelID returns the ID of the label that matches name case-insensitively, and creates the label if necessary.
func (s *repository) ensureLabelID(name string) int64 {
	s.t.Helper()
	for page := 1; ; page++ {
		labels, _, err := s.writer.ListRepoLabels(Organization, s.name, sdk.ListLabelsOptions{ListOptions: sdk.ListOptions{Page: page, PageSize: pageSize}})
		s.requireNoError(err)
		if i := slices.IndexFunc(labels, func(l *sdk.Label) bool { return strings.EqualFold(l.Name, name) }); i >= 0 {
			return labels[i].ID
		}
		if len(labels) < pageSize {
			label, _, err := s.writer.CreateLabel(Organization, s.name, sdk.CreateLabelOption{Name: name, Color: "#cccccc"})
			s.requireNoError(err)
			return label.ID
		}
	}
}

func (s *repository) AssignIssue(_ forgetest.User, key issue.Key, assignee forgetest.User) {
	s.t.Helper()
	_, _, err := s.writer.EditIssue(Organization, s.name, int64(key.Number()), sdk.EditIssueOption{Assignees: []string{string(assignee)}})
	s.requireNoError(err)
}

func (s *repository) AddLabel(key issue.Key, label string) {
	s.t.Helper()
	_, _, err := s.writer.AddIssueLabels(Organization, s.name, int64(key.Number()), sdk.IssueLabelsOption{Labels: []int64{s.ensureLabelID(label)}})
	s.requireNoError(err)
}

func (s *repository) RemoveLabel(key issue.Key, label string) {
	s.t.Helper()
	_, err := s.writer.DeleteIssueLabel(Organization, s.name, int64(key.Number()), s.ensureLabelID(label))
	s.requireNoError(err)
}

func (s *repository) SetIssueState(key issue.Key, state board.State) {
	s.t.Helper()
	if state == board.NotPlanned {
		s.t.Fatal("Gitea cannot close an issue as not planned")
	}
	_, _, err := s.writer.EditIssue(Organization, s.name, int64(key.Number()), sdk.EditIssueOption{State: new(sdk.StateType(state))})
	s.requireNoError(err)
}

func (s *repository) SetParent(issue.Key, issue.Key) {
	s.t.Helper()
	s.t.Fatal("Gitea has no sub-issues")
}

// AddBlocker sends a raw request, because the SDK omits the repository, which Gitea requires.
func (s *repository) AddBlocker(key, blocker issue.Key) {
	s.t.Helper()
	address := fmt.Sprintf("%s/api/v1/repos/%s/%s/issues/%s/dependencies", s.server.URL(), Organization, s.name, key)
	body := fmt.Sprintf(`{"owner": %q, "repo": %q, "index": %s}`, Organization, s.name, blocker)
	req, err := http.NewRequest(http.MethodPost, address, strings.NewReader(body))
	s.requireNoError(err)
	req.Header.Set("Authorization", "token "+s.server.Token(string(forgetest.Writer)))
	req.Header.Set("Content-Type", "application/json")
	resp, err := http.DefaultClient.Do(req)
	s.requireNoError(err)
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusCreated {
		s.t.Fatalf("adding #%s as a blocker of #%s: %s", blocker, key, resp.Status)
	}
}

func (s *repository) AddComment(by forgetest.User, key issue.Key, body string) {
	s.t.Helper()
	_, _, err := s.server.ClientFor(by).CreateIssueComment(Organization, s.name, int64(key.Number()), sdk.CreateIssueCommentOption{Body: body})
	s.requireNoError(err)
}

func (s *repository) UploadFile(by forgetest.User, key issue.Key, name, content string) string {
	s.t.Helper()
	attachment, _, err := s.server.ClientFor(by).CreateIssueAttachment(Organization, s.name, int64(key.Number()), strings.NewReader(content), name)
	s.requireNoError(err)
	return "/attachments/" + attachment.UUID
}

func (s *repository) EditLastComment(key issue.Key, body string) {
	s.t.Helper()
	comments, _, err := s.writer.ListIssueComments(Organization, s.name, int64(key.Number()), sdk.ListIssueCommentOptions{})
	s.requireNoError(err)
	last := comments[len(comments)-1]
	_, _, err = s.server.ClientFor(forgetest.User(last.Poster.UserName)).EditIssueComment(Organization, s.name, last.ID, sdk.EditIssueCommentOption{Body: body})
	s.requireNoError(err)
}

func (s *repository) ListPullRequests() []forge.PullRequest {
	s.t.Helper()
	var pullRequests []forge.PullRequest
	for page := 1; ; page++ {
		listed, _, err := s.writer.ListRepoIssues(Organization, s.name, sdk.ListIssueOption{ListOptions: sdk.ListOptions{Page: page}, State: sdk.StateAll, Type: sdk.IssueTypePull})
		s.requireNoError(err)
		if len(listed) == 0 {
			return slices.SortedFunc(slices.Values(pullRequests), func(a, b forge.PullRequest) int { return a.Number - b.Number })
		}
		for _, issue := range listed {
			pr, err := s.NewClient().GetPullRequest(s.t.Context(), int(issue.Index))
			s.requireNoError(err)
			pullRequests = append(pullRequests, pr)
		}
	}
}

// MergePullRequest retries while Gitea's conflict check is in progress.
func (s *repository) MergePullRequest(number int) {
	s.t.Helper()
	for deadline := time.Now().Add(waitTimeout); ; time.Sleep(100 * time.Millisecond) {
		merged, resp, err := s.writer.MergePullRequest(Organization, s.name, int64(number), sdk.MergePullRequestOption{Style: sdk.MergeStyleMerge})
		s.requireNoError(err)
		if merged {
			return
		}
		if resp.StatusCode != http.StatusMethodNotAllowed || time.Now().After(deadline) {
			s.t.Fatalf("merging #%d: %s", number, resp.Status)
		}
	}
}

func (s *repository) ClosePullRequest(number int) {
	s.t.Helper()
	s.SetIssueState(issue.FromNumber(number), board.Closed)
}
