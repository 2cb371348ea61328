package board_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/board/linkparser"
	"github.com/drover/drover/internal/issue"
)

const readyLabel = "ready-for-agent"

var (
	now       = time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)
	oneDayAgo = now.Add(-24 * time.Hour)
)

// newIssue returns an open issue that a writer authored and labeled one day ago.
func newIssue(key issue.Key, body string, labels ...string) board.Issue {
	i := board.Issue{Key: key, Body: body, Labels: labels, State: board.Open, Author: "writer"}
	for _, label := range labels {
		i.History = append(i.History, board.IssueEvent{Kind: board.EventLabeled, Label: label, Actor: "writer", CreatedAt: oneDayAgo})
	}
	return i
}

func withUntrustedAuthor(i board.Issue) board.Issue {
	i.Author = "untrusted-user"
	return i
}

func withEvent(i board.Issue, kind board.EventKind, actor string, age time.Duration) board.Issue {
	i.History = append(i.History, board.IssueEvent{Kind: kind, Label: readyLabel, Actor: actor, CreatedAt: now.Add(-age)})
	return i
}

func withParent(parent int, i board.Issue) board.Issue {
	i.Parent = issue.FromNumber(parent)
	return i
}

func newBuilder(issues ...board.Issue) *board.Builder {
	return board.NewBuilder(issues, board.Labels{}.WithDefaults("plain", false), linkparser.RepositoryContext{Repo: "acme/shop"}, nil)
}

// newInputs returns Inputs in which #90 is closed and #91 is closed as not planned.
func newInputs(jobs map[issue.Key]board.JobStatus) board.Inputs {
	return board.Inputs{
		States:  map[board.Ref]board.State{{Key: "90"}: board.Closed, {Key: "91"}: board.NotPlanned, {Repo: "acme/api", Key: "1"}: board.Closed},
		Writers: board.Writers{"writer": true}, JobStatuses: jobs, Now: now, SettleTime: 10 * time.Minute,
		IssueForBranch: func(branch string) issue.Key { return map[string]issue.Key{"drover/1-x": "1"}[branch] },
	}
}

func buildBoard(issues ...board.Issue) *board.Board {
	return newBuilder(issues...).Build(newInputs(nil))
}

func assertEqual[T any](t *testing.T, actual, expected T) {
	t.Helper()
	if diff := cmp.Diff(expected, actual); diff != "" {
		t.Errorf("(-expected +got):\n%s", diff)
	}
}

func TestEntries_OrdersByPriorityAndDependencyChain(t *testing.T) {
	for name, c := range map[string]struct {
		issues   []board.Issue
		expected []issue.Key
	}{
		"no priority is p2": {[]board.Issue{
			newIssue("1", "", readyLabel, "priority:p3"), newIssue("2", "", readyLabel), newIssue("3", "", readyLabel, "priority:p2"), newIssue("4", "", readyLabel, "Priority::P1"),
		}, []issue.Key{"4", "2", "3", "1"}},
		"the longest chain, not the most waiting": {[]board.Issue{
			newIssue("1", "", readyLabel), newIssue("2", "", readyLabel),
			newIssue("3", "Blocked by #1"), newIssue("4", "Blocked by #1"), newIssue("5", "Blocked by #2"), newIssue("6", "Blocked by #5"),
		}, []issue.Key{"2", "1", "5", "3", "4", "6"}},
		"priority beats a chain": {[]board.Issue{
			newIssue("1", "", readyLabel), newIssue("2", "", readyLabel, "priority:p1"), newIssue("3", "Blocked by #1", readyLabel, "priority:p0"),
		}, []issue.Key{"2", "1", "3"}},
		"to wait for a sub-issue is to wait for its epic": {[]board.Issue{
			newIssue("1", "", readyLabel), newIssue("2", "", readyLabel), newIssue("3", "Part of #2"), newIssue("4", "Blocked by #3"),
		}, []issue.Key{"2", "1", "3", "4"}},
		"a recommendation orders and never blocks": {[]board.Issue{
			newIssue("1", "Recommended after #2", readyLabel), newIssue("2", "Recommended after #3", readyLabel), newIssue("3", ""),
		}, []issue.Key{"2", "1", "3"}},
		"recommendations in a ring": {[]board.Issue{
			newIssue("1", "Recommended after #2", readyLabel), newIssue("2", "Recommended after #1", readyLabel),
		}, []issue.Key{"2", "1"}},
		"an overview is left out": {[]board.Issue{newIssue("1", "## Sub-issues\n- [ ] #2", readyLabel, "Meta:Board-Overview"), newIssue("2", "", readyLabel)}, []issue.Key{"2"}},
	} {
		t.Run(name, func(t *testing.T) {
			var actual []issue.Key
			for _, e := range buildBoard(c.issues...).ListEntries() {
				actual = append(actual, e.Key)
			}
			assertEqual(t, actual, c.expected)
		})
	}
}

func TestGroupMembers_ResolvesHierarchy(t *testing.T) {
	for name, c := range map[string]struct {
		issues   []board.Issue
		run      []issue.Key
		expected string // "[n]" is an epic, "<n" a dependency, and "!" an excluded issue
	}{
		"native, listed and stated": {[]board.Issue{
			newIssue("1", "## Sub-issues\n- [ ] #3\n- [x] #90", readyLabel), withParent(1, newIssue("2", "")), newIssue("3", ""), newIssue("4", "Part of #1"),
		}, []issue.Key{"1"}, "[1] 2 3 4"},
		"an untrusted user cannot join": {[]board.Issue{
			newIssue("1", "", readyLabel), withUntrustedAuthor(newIssue("2", "Part of #1")), withUntrustedAuthor(newIssue("3", "Part of #1", "type:bug")),
		}, []issue.Key{"1"}, "[1] 3"},
		"an untrusted user cannot adopt": {[]board.Issue{newIssue("1", "", readyLabel), withUntrustedAuthor(newIssue("2", "## Sub-issues\n- [ ] #1"))}, []issue.Key{"2"}, "2"},
		"the native parent wins":         {[]board.Issue{newIssue("1", "", readyLabel), newIssue("2", ""), withParent(2, newIssue("3", "Part of #1"))}, []issue.Key{"1"}, "1"},
		"parents in a ring":              {[]board.Issue{newIssue("1", "Part of #3"), newIssue("2", "Part of #3", readyLabel), newIssue("3", "Part of #2")}, []issue.Key{"2"}, "[2] [3] 1"},
		"its own parent":                 {[]board.Issue{newIssue("1", "Part of #1\n\n## Sub-issues\n- [ ] #1", readyLabel)}, []issue.Key{"1"}, "1"},
		"one inner epic waits for another": {[]board.Issue{
			newIssue("1", "", readyLabel), withParent(1, newIssue("2", "")), withParent(1, newIssue("3", "Blocked by #2")),
			withParent(2, newIssue("4", "")), withParent(2, newIssue("5", "Blocked by #4")), withParent(3, newIssue("6", "Blocked by #1")),
		}, []issue.Key{"1"}, "[1] [2] 4 5<4 [3] 6<4<5"},
		"a hold covers what is beneath it": {[]board.Issue{
			newIssue("1", "", readyLabel), withParent(1, newIssue("2", "", "needs-info")), withParent(2, newIssue("3", "")), withParent(1, newIssue("4", "")),
		}, []issue.Key{"1"}, "[1] [2]! 3! 4"},
		"a plan is no task": {[]board.Issue{newIssue("1", "", readyLabel), withParent(1, newIssue("2", "", "partition-plan")), withParent(1, newIssue("3", ""))}, []issue.Key{"1"}, "[1] 2! 3"},
		"an untrusted user's edits": {[]board.Issue{
			newIssue("1", "", readyLabel),
			withEvent(withParent(1, withUntrustedAuthor(newIssue("2", ""))), board.EventEdited, "untrusted-user", time.Hour),
			withEvent(withParent(1, withUntrustedAuthor(newIssue("3", ""))), board.EventEdited, "untrusted-user", 48*time.Hour),
		}, []issue.Key{"1"}, "[1] 2! 3"},
		"a batch":                   {[]board.Issue{newIssue("1", "Blocked by #2"), newIssue("2", "")}, []issue.Key{"1", "2"}, "1<2 2"},
		"a sub-issue with its epic": {[]board.Issue{newIssue("1", ""), withParent(1, newIssue("2", "")), withParent(1, newIssue("3", ""))}, []issue.Key{"3", "1"}, "[1] 2 3"},
	} {
		t.Run(name, func(t *testing.T) {
			var actual []string
			for _, p := range buildBoard(c.issues...).NewGroup(c.run...).ListMembers() {
				text := fmt.Sprint(p.Issue.Key)
				if !p.IsTask {
					text = "[" + text + "]"
				}
				for _, need := range p.Dependencies {
					text += fmt.Sprint("<", need)
				}
				if p.ExclusionReason != "" {
					text += "!"
				}
				actual = append(actual, text)
			}
			assertEqual(t, strings.Join(actual, " "), c.expected)
		})
	}
}

func TestBuilder_RequestsOnlyRelevantData(t *testing.T) {
	shallow := func(i board.Issue) board.Issue {
		i.Shallow = true
		return i
	}
	d := newBuilder(shallow(newIssue("1", "Blocked by #3 and #90", readyLabel)), shallow(withUntrustedAuthor(newIssue("2", "Part of #1\n\nBlocked by acme/api#1"))), shallow(newIssue("3", "Blocked by #91")))
	assertEqual(t, d.ListShallowIssues(), []issue.Key{"1", "2"})
	assertEqual(t, d.ListUnresolvedRefs(), []board.Ref{{Key: "90"}, {Repo: "acme/api", Key: "1"}})
	assertEqual(t, d.ListLoginsToCheck(), []string{"untrusted-user", "writer"})
}

// BenchmarkEntries reports the time per issue, which must not grow with the size of the board.
func BenchmarkEntries(b *testing.B) {
	shapes := map[string]func(n, size int) board.Issue{
		"chain": func(n, _ int) board.Issue {
			return newIssue(issue.FromNumber(n), fmt.Sprint("Blocked by #", n-1), readyLabel)
		},
		"ring": func(n, size int) board.Issue {
			return newIssue(issue.FromNumber(n), fmt.Sprint("Blocked by #", max(2, (n+1)%(size+1))), readyLabel)
		},
		"wide epic": func(n, _ int) board.Issue {
			return withParent(1, newIssue(issue.FromNumber(n), fmt.Sprint("Blocked by #", n-1), readyLabel))
		},
		"deep epic": func(n, _ int) board.Issue {
			return withParent(n-1, newIssue(issue.FromNumber(n), "Blocked by #90", readyLabel))
		},
		"two phases": func(n, _ int) board.Issue {
			if n <= 3 {
				return withParent(1, newIssue(issue.FromNumber(n), fmt.Sprint("Blocked by #", n-1)))
			}
			return withParent(2+n%2, newIssue(issue.FromNumber(n), ""))
		},
	}
	for name, shape := range shapes {
		for _, size := range []int{2_000, 20_000} {
			b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
				issues := []board.Issue{newIssue("1", "", readyLabel)}
				for n := 2; n <= size; n++ {
					issues = append(issues, shape(n, size))
					issues[0] = withEvent(issues[0], board.EventLinked, "writer", time.Hour)
				}
				d := newBuilder(issues...)
				for b.Loop() {
					d.ListUnresolvedRefs()
					d.Build(newInputs(nil)).ListEntries()
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*size), "ns/issue")
			})
		}
	}
}
