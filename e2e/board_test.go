package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/forge/github/githubtest"
	"github.com/drover/drover/internal/issue"
)

// boardRow is an entry of `board --json`.
type boardRow struct {
	Key                   issue.Key `json:"number"`
	Ready                 bool
	Title, Reason, Detail string
	Blockers              []string
	Parent                issue.Key
	Children              []issue.Key
}

type boardRows []boardRow

func (m *machine) listBoardRows() boardRows {
	m.t.Helper()
	var listing struct{ Issues boardRows }
	m.runDrover(0, "board", "--json").decodeJSON(&listing)
	return listing.Issues
}

func (rows boardRows) findRow(key issue.Key) boardRow {
	if i := slices.IndexFunc(rows, func(r boardRow) bool { return r.Key == key }); i >= 0 {
		return rows[i]
	}
	return boardRow{Reason: "not listed"}
}

// assertBoardReasons asserts each issue's reason in `board --json`. The reason of a Ready issue is "".
func (m *machine) assertBoardReasons(expected map[issue.Key]string) boardRows {
	m.t.Helper()
	rows := m.listBoardRows()
	for key, reason := range expected {
		if r := rows.findRow(key); r.Reason != reason || r.Ready != (reason == "") || r.Key != "" && r.Ready != (r.Detail == "") {
			m.t.Errorf("#%s: got %+v, expected the reason %q", key, r, reason)
		}
	}
	return rows
}

// newFakeGitHubFixture returns a fixture on the fake GitHub server, for scenarios that inspect requests or inject
// faults.
func newFakeGitHubFixture(t *testing.T, options ...githubtest.Option) (*fixture, *githubtest.Server) {
	t.Parallel()
	testForge := githubtest.NewServer(t, options...)
	return newFixture(t, testForge), testForge
}

func assertIssueNumbers(t *testing.T, description string, actual []issue.Key, expected ...issue.Key) {
	t.Helper()
	if !slices.Equal(actual, expected) {
		t.Errorf("%s: got %v, expected %v", description, actual, expected)
	}
}

// failWithoutChangesScript is an implementer script that fails before it changes any file.
const failWithoutChangesScript = `rm "$DROVER_RESULT"; echo "cannot start" >&2; exit 1`

func TestBoard_PrintsLinksAndReasonsAsJSON(t *testing.T) {
	runOnForges(t, "github", func(t *testing.T, fx *fixture) {
		epic, done := fx.addReadyIssue("Epic", ""), fx.AddIssue(forgetest.Writer, "Done", "")
		fx.SetIssueState(done, board.Closed)
		partOf := fmt.Sprint("Part of #", epic)
		task, linked, started := fx.addReadyIssue("Task", partOf), fx.addReadyIssue("Linked", ""), fx.addReadyIssue("Started", "")
		fx.linkBlocker(linked, epic)
		fx.RunGit("push", "--quiet", "origin", fmt.Sprintf("main:refs/heads/drover/%s-started", started))
		expected := map[issue.Key]string{epic: "", done: "not listed", task: "sub-issue", linked: "blocked", started: "started"}
		expected[fx.addReadyIssue("Closed blocker", fmt.Sprint("Blocked by #", done))] = ""
		expected[fx.addReadyIssue("Unreadable blocker", "Blocked by #999")] = "blocked"
		expectedChildren := []issue.Key{task}
		if fx.Capabilities().Users {
			expected[fx.AddIssue(forgetest.UntrustedUser, "Unapproved", partOf)] = "not-labelled"
			expectedChildren = append(expectedChildren, fx.AddIssue(forgetest.UntrustedUser, "Labeled by a writer", partOf, "type:bug"))
		}

		rows := fx.assertBoardReasons(expected)

		assertIssueNumbers(t, "the children", rows.findRow(epic).Children, expectedChildren...)
		assertIssueNumbers(t, "the parent", []issue.Key{rows.findRow(task).Parent}, epic)
		if actual := rows.findRow(linked).Blockers; !slices.Equal(actual, []string{fmt.Sprint("#", epic)}) {
			t.Errorf("got the blockers %q, expected #%s", actual, epic)
		}
	})
}

func TestBoard_ParsesEpicsAndBlockersWithoutNativeLinks(t *testing.T) {
	fx, _ := newFakeGitHubFixture(t, githubtest.WithLegacySchema())
	epic := fx.addReadyIssue("Epic", "")
	task := fx.addReadyIssue("Task", fmt.Sprint("Part of #", epic))
	later := fx.addReadyIssue("Later", fmt.Sprint("Blocked by #", task))
	fx.assertBoardReasons(map[issue.Key]string{epic: "", task: "sub-issue", later: "blocked"})
}

func TestUnreadableBlocker_IsNotTreatedAsClosed(t *testing.T) {
	fx, testForge := newFakeGitHubFixture(t)
	hidden, stated := fx.addReadyIssue("Hidden blocker", ""), fx.addReadyIssue("Private blocker", "Blocked by acme/private#7")
	testForge.AddHiddenBlocker(hidden.Number())
	fx.assertBoardReasons(map[issue.Key]string{hidden: "blocked", stated: "blocked"})

	testForge.InjectFault(githubtest.Fault{Kind: githubtest.RateLimit200, Nth: 2, Times: -1, Wait: time.Hour})
	if out := fx.runDrover(1, "board", "--json").assertOutput("rate limited until").stdout(); out != "" {
		t.Errorf("stdout: got %q, expected nothing", out)
	}
}

func TestBoard_RendersTableOrFlowchart(t *testing.T) {
	fx := newLocalFixture(t)
	fx.runDrover(0, "board").assertOutput("no open issues")
	assertContains(t, "an empty board", strings.Join(strings.Fields(fx.runDrover(0, "board", "--json").stdout()), ""), `{"issues":[]}`)
	fx.addReadyIssue(`Say "hi" <b>`, "")
	fx.addReadyIssue("Checkout", "Blocked by #1")
	fx.SetParent(fx.addReadyIssue("Pay \x1b[31mnow", ""), "2")

	table := fx.runDrover(0, "board").stdout()
	assertContains(t, "the table", strings.Join(strings.Fields(table), " "),
		`ISSUE TITLE STATE WHY #1 Say "hi" <b> ready #2 Checkout blocked its blocker #1 is open #3`, "sub-issue it runs with its epic, #2")
	assertNotContains(t, "the table", table, "\x1b")

	chart := fx.runDrover(0, "board", "--mermaid").stdout()
	assertContains(t, "the chart", chart, "flowchart LR\n", `i1["#35;1 Say #34;hi#34; #60;b#62;<br>ready"]:::ready`, "i1 --> i2\n", "i2 -.- i3\n")
	fx.runDrover(2, "board", "--json", "--mermaid")
}
