package coretest

import (
	"slices"
	"strings"
	"testing"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
)

// AssertContains asserts that actual contains each of substrings.
func AssertContains(t testing.TB, description, actual string, substrings ...string) {
	t.Helper()
	for _, substring := range substrings {
		if !strings.Contains(actual, substring) {
			t.Errorf("%s does not contain %q:\n%s", description, substring, actual)
		}
	}
}

// AssertNotContains asserts that actual contains none of substrings.
func AssertNotContains(t testing.TB, description, actual string, substrings ...string) {
	t.Helper()
	for _, substring := range substrings {
		if strings.Contains(actual, substring) {
			t.Errorf("%s contains %q:\n%s", description, substring, actual)
		}
	}
}

// AssertElements asserts that actual has exactly the elements expected, in order.
func AssertElements[T comparable](t testing.TB, description string, actual []T, expected ...T) {
	t.Helper()
	if !slices.Equal(actual, expected) {
		t.Errorf("%s: got %v, expected %v", description, actual, expected)
	}
}

// AssertState asserts that `drover status` shows the job of issue in state, and returns its record.
func (m *Machine) AssertState(key issue.Key, state job.State) *job.Record {
	m.fixture.t.Helper()
	status := m.GetJobStatus(key)
	if status.Record == nil {
		m.fixture.t.Fatalf("#%s: got no job, expected the state %q", key, state)
	} else if status.State != state {
		m.fixture.t.Fatalf("#%s: got the state %q (cause %q, question %+v), expected %q", key, status.State, status.Record.Cause(), status.Record.Question, state)
	}
	return status.Record
}

// AssertQuestion asserts that the job of issue waits on a question of kind, and returns the question.
func (m *Machine) AssertQuestion(key issue.Key, kind job.QuestionKind) *job.Question {
	m.fixture.t.Helper()
	question := m.AssertState(key, job.Waiting).Question
	if question.Kind != kind {
		m.fixture.t.Fatalf("#%s: got the question %+v, expected the kind %q", key, *question, kind)
	}
	return question
}

// AssertLabels asserts that an issue or a pull request has exactly the labels expected, in any order.
func (w *Fixture) AssertLabels(key issue.Key, expected ...string) {
	w.t.Helper()
	if actual := slices.Sorted(slices.Values(w.GetIssue(key).Labels)); !slices.Equal(actual, slices.Sorted(slices.Values(expected))) {
		w.t.Errorf("#%s: got the labels %q, expected %q", key, actual, expected)
	}
}

// AssertCommentCount asserts that exactly count comments on an issue or a pull request contain text, and returns their
// bodies.
func (w *Fixture) AssertCommentCount(number, count int, text string) (bodies []string) {
	w.t.Helper()
	for _, c := range w.ListComments(number) {
		bodies = append(bodies, c.Body)
	}
	if slices.ContainsFunc(w.ListPullRequests(), func(pr forge.PullRequest) bool { return pr.Number == number }) {
		for _, c := range w.ListReviewComments(number) {
			bodies = append(bodies, c.Body)
		}
	}
	if bodies = slices.DeleteFunc(bodies, func(body string) bool { return !strings.Contains(body, text) }); len(bodies) != count {
		w.t.Fatalf("#%d: got %d comments that contain %q, expected %d:\n%s", number, len(bodies), text, count, w.ReadComments(issue.FromNumber(number)))
	}
	return bodies
}

// AssertCallCount asserts that role has been called count times.
func (w *Fixture) AssertCallCount(role job.Role, count int) {
	w.t.Helper()
	if issues := w.ListCalledIssues(role); len(issues) != count {
		w.t.Errorf("got %d calls of the %s, for the issues %v, expected %d", len(issues), role, issues, count)
	}
}

// AssertCalledFor asserts that role has been called once for each element of issues, in any order, and for no other.
func (w *Fixture) AssertCalledFor(role job.Role, issues ...issue.Key) {
	w.t.Helper()
	AssertElements(w.t, "the issues of the "+string(role), slices.SortedFunc(slices.Values(w.ListCalledIssues(role)), issue.Compare), slices.SortedFunc(slices.Values(issues), issue.Compare)...)
}

// ReadPrompt returns the prompt of the call of role for issue with the 1-based number attempt.
func (w *Fixture) ReadPrompt(role job.Role, key issue.Key, attempt int) string {
	w.t.Helper()
	for _, c := range w.ListCalls(role) {
		if c.Issue == key && c.Attempt == attempt {
			return c.Prompt
		}
	}
	w.t.Fatalf("got calls of the %s for the issues %v, expected at least %d for #%s", role, w.ListCalledIssues(role), attempt, key)
	return ""
}

// AssertPullRequestCount asserts that the repository has count pull requests in any state, and returns them.
func (w *Fixture) AssertPullRequestCount(count int) []forge.PullRequest {
	w.t.Helper()
	pullRequests := w.ListPullRequests()
	if len(pullRequests) != count {
		w.t.Fatalf("got %d pull requests, expected %d: %+v", len(pullRequests), count, pullRequests)
	}
	return pullRequests
}

// RequireSinglePullRequest asserts that the repository has exactly one pull request, and returns it.
func (w *Fixture) RequireSinglePullRequest() forge.PullRequest {
	w.t.Helper()
	return w.AssertPullRequestCount(1)[0]
}

// FindPullRequest returns the newest pull request whose branch is named after issue, or else the newest that closes it.
func (w *Fixture) FindPullRequest(key issue.Key) forge.PullRequest {
	w.t.Helper()
	parseIssue := job.BranchPattern(w.Config.Branch).NewMatcher()
	for _, pr := range slices.Backward(w.ListPullRequests()) {
		if parseIssue(pr.Head) == key {
			return pr
		}
	}
	for _, link := range slices.Backward(w.GetIssue(key).PullRequests) {
		if link.Closes {
			return w.GetPullRequest(link.Number)
		}
	}
	w.t.Fatalf("got the pull requests %+v, expected one for #%s", w.ListPullRequests(), key)
	return forge.PullRequest{}
}

// ReadBranchFile returns the content of a file on a branch of the remote, without surrounding white space.
func (w *Fixture) ReadBranchFile(branch, path string) string {
	w.t.Helper()
	files := w.ReadFiles(branch)
	if !files.HasFile(path) {
		w.t.Fatalf("%s: got the files %q, expected %s", branch, files.ListPaths(), path)
	}
	return strings.TrimSpace(files[path])
}

// AssertBranchFiles asserts that branch has exactly the files paths, in any order.
func (w *Fixture) AssertBranchFiles(branch string, paths ...string) {
	w.t.Helper()
	AssertElements(w.t, "the files of "+branch, w.ReadFiles(branch).ListPaths(), slices.Sorted(slices.Values(paths))...)
}

// AssertChangedFiles asserts that branch changes exactly the files paths, relative to the default branch.
func (w *Fixture) AssertChangedFiles(branch string, paths ...string) {
	w.t.Helper()
	AssertElements(w.t, "the changed files of "+branch, w.ListChangedFiles(w.GetDefaultBranch(), branch), slices.Sorted(slices.Values(paths))...)
}

// AssertNothingMerged asserts that no pull request is merged, and that drover has no commit on the default branch.
func (w *Fixture) AssertNothingMerged() {
	w.t.Helper()
	for _, pr := range w.ListPullRequests() {
		if pr.State == board.PullRequestMerged {
			w.t.Errorf("got the merged pull request #%d, expected none", pr.Number)
		}
	}
	for _, c := range w.ListCommits(w.GetDefaultBranch()) {
		if c.IsGenerated() {
			w.t.Errorf("got the commit %q on the default branch, expected none from drover", c.Subject())
		}
	}
}

// AssertFinalized asserts that issues are closed and unlabeled, and that the remote has no claims or job branches.
func (w *Fixture) AssertFinalized(issues ...issue.Key) {
	w.t.Helper()
	for _, key := range issues {
		if issue := w.GetIssue(key); issue.State == board.Open || len(issue.Labels) > 0 {
			w.t.Errorf("#%s: got the state %q and the labels %q, expected a closed issue without labels", key, issue.State, issue.Labels)
		}
	}
	AssertElements(w.t, "drover's refs on the remote", slices.Concat(w.ListRefs("refs/drover/claims/"), w.ListRefs("refs/heads/drover")))
}
