// Package forgetest provides the conformance suite that every forge adapter must pass, and the interfaces through
// which tests simulate user actions on a forge.
package forgetest

import (
	"time"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/issue"
)

// User is the login of an account that acts on a TestForge.
type User string

// The users of every TestForge. drover has a third login, with write access.
const (
	Writer        User = "writer"
	UntrustedUser User = "stranger" // can open issues, edit its own issues and comment
)

// Capabilities lists the features that a TestForge supports. Tests of unsupported features are skipped.
type Capabilities struct {
	SubIssues  bool // native parent links
	Blockers   bool // native blocker links
	NotPlanned bool // issues can be closed as not planned
	Users      bool // logins, permissions and history
	// ListsUploads is true if UploadFile also adds the file to the issue's Attachments.
	ListsUploads bool
	// NoAssignees is true if a pull request cannot be assigned.
	NoAssignees bool
	// SquashUsesMergeCommit is true if the forge adds a squashed commit to the base through a merge commit.
	SquashUsesMergeCommit bool
	// MaxPageSize is the largest page of a listing. Default: 100.
	MaxPageSize int
}

// TestForge is a new, empty repository on a forge. On error, its methods fail the test that created it.
type TestForge interface {
	// NewClient returns a new client authenticated as drover.
	NewClient() forge.Forge
	Capabilities() Capabilities

	// CheckoutDir returns the path of a git checkout on the branch main, initially without commits. The checkout's origin
	// is the repository, with a URL that contains no credentials.
	CheckoutDir() string
	// RunGit runs git in the checkout, with Writer's credentials and a fake identity, and returns the trimmed output.
	RunGit(args ...string) string
	// CommitFile returns a commit that writes file, at the root, on top of parent, which is "" or an earlier result.
	CommitFile(parent, file, text string) (commit string)
	// PushCommits sets branches to results of CommitFile, in the checkout and on the forge. It does not update the
	// checkout's index or files.
	PushCommits(commitsByBranch map[string]string)
	// ReadRemoteHead returns the head commit of branch on the forge, or "".
	ReadRemoteHead(branch string) string
	// Config is the [forge] table that points drover at the repository.
	Config() string
	// Env returns the environment variables that drover needs, such as the token, as NAME=value.
	Env() []string

	AddIssue(actor User, title, body string, labels ...string) issue.Key
	EditIssue(actor User, key issue.Key, body string)
	AddLabel(key issue.Key, label string)
	RemoveLabel(key issue.Key, label string)
	SetIssueState(key issue.Key, state board.State)
	AssignIssue(actor User, key issue.Key, assignee User)
	SetParent(key, parent issue.Key)
	AddBlocker(key, blocker issue.Key)
	AddComment(actor User, key issue.Key, body string)
	// UploadFile uploads a file for use in the issue key, and returns the link that the forge's editor would insert.
	UploadFile(actor User, key issue.Key, name, content string) (link string)

	// ListPullRequests lists every pull request, open or not, oldest first.
	ListPullRequests() []forge.PullRequest
	MergePullRequest(number int)
	ClosePullRequest(number int)
}

// WaitForNextSecond returns once a forge's timestamps, whose resolution is one second, are later than all previous ones.
func WaitForNextSecond() { time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second))) }
