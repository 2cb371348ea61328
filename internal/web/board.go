package web

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/web/graph"
)

const (
	statusReady = "ready"
	// A drawing contains at most maxBoxes issues. No more drawings are added once the page has maxDrawnIssues issues.
	maxBoxes, maxDrawnIssues = 24, 24
	// maxPathLength is the maximum number of critical path issues that are drawn and listed.
	maxPathLength = 12
)

// issueRow is an open issue and its status.
type issueRow struct {
	Entry *board.Entry
	// StatusLabel is "ready", the state of the issue's job, or the reason why the issue is not Ready. Why has the details.
	StatusLabel, Why string
	Job              issue.Key
	Critical         bool
	DependentCount   int
}

// buildIssueRow returns the row for e. The state of the issue's job takes precedence, because it is more recent than the
// board snapshot.
func (v *view) buildIssueRow(e *board.Entry) issueRow {
	row := issueRow{Entry: e, StatusLabel: cmp.Or(string(e.Ineligibility.Reason), statusReady), Why: e.Ineligibility.Detail}
	if e.IsReady() {
		row.Why = v.describeQueuePosition(e)
	}
	j, ok := v.jobsByIssue[e.Key]
	if !ok || j.Record.Kind == job.PlanJob {
		return row
	}
	row.Job = j.Record.Issue
	if j.Record.Outcome != nil {
		return row
	}
	row.StatusLabel = string(j.State())
	switch {
	case j.Record.Question != nil:
		row.Why = fmt.Sprintf("its job has a %s question", j.Record.Question.Kind)
		if j.Record.Halt != nil {
			row.Why += ". " + j.Record.DescribeHalt()
		}
	case j.Record.Cause() != "":
		row.Why = j.Record.Cause()
	case j.Record.Issue != e.Key:
		row.Why = fmt.Sprintf("it is part of the job of #%s", j.Record.Issue)
	case j.State() == job.InReview && j.Record.PullRequest != nil:
		row.Why = "its pull request is " + v.Policy.PullRequestPrefix.FormatRef(j.Record.PullRequest.Number)
	case j.Idle:
		row.Why = "its job resumes in the next pass"
	default:
		row.Why = formatLabel(j.Record.Phase())
	}
	return row
}

// findStopReason returns the reason why a scheduler cycle would start no issue now, or "".
func (v *view) findStopReason() string {
	if c := v.snapshot.Capacity; c.IssueCount == 0 && c.Reason != "" && len(v.readyQueue) > 0 {
		return c.Reason
	}
	return v.Heartbeat.Status().StopReason
}

// describeQueuePosition returns a Ready issue's position in the pickup order, and the limit that blocks the issue, if
// any.
func (v *view) describeQueuePosition(e *board.Entry) string {
	index := slices.Index(v.readyQueue, v.entries[e.Key])
	position := fmt.Sprintf("position %d of %d in the pickup order", index+1, len(v.readyQueue))
	reason := v.findStopReason()
	if index >= v.snapshot.Capacity.IssueCount {
		reason = cmp.Or(reason, v.snapshot.Capacity.Reason)
	}
	if reason == "" {
		return position + "; the next pass can start it"
	}
	return position + "; deferred: " + reason
}

type boardData struct {
	Read, Failed bool
	Open         int

	Focus *issueRow
	// Roots contains the first maxPathLength of the RootCount transitive open blockers of Focus that have no blockers
	// themselves.
	Roots                   []issueRow
	RootCount               int
	Path                    []issueRow
	PathLength              int
	Drawings                []drawing
	DrawnCount, LinkedCount int

	Search, Reason string
	Filters        []filterOption
	Rows           []issueRow
	Paging         paging
}

type drawing struct {
	Layout              graph.Drawing
	BoxWidth, BoxHeight int
	Boxes               []box
	Arrows              []arrow
}

type box struct {
	Layout  graph.Box
	Row     issueRow
	Focused bool
}

type arrow struct {
	Layout graph.Arrow
	ToEpic bool
}

func buildBoardPage(v *view) (any, error) {
	d := boardData{
		Read: !v.snapshot.ObservedAt.IsZero(), Failed: v.snapshot.Err != nil, Open: len(v.snapshot.Entries),
		Search: strings.TrimSpace(v.query.Get("q")), Reason: v.query.Get("reason"),
	}
	g := graph.New(v.listEdges())
	row := func(key issue.Key) issueRow {
		r := v.buildIssueRow(v.entries[key])
		r.Critical, r.DependentCount = g.IsCritical(key), len(g.Next[key])
		return r
	}
	d.PathLength = len(g.Critical)
	for _, key := range takeFirst(g.Critical, maxPathLength) {
		d.Path = append(d.Path, row(key))
	}

	groups, focus := g.ListComponents(), v.parseKeyParam("focus")
	for _, group := range groups {
		d.LinkedCount += len(group)
	}
	if v.entries[focus] != nil {
		roots := g.FindRoots(focus)
		for _, root := range takeFirst(roots, maxPathLength) {
			d.Roots = append(d.Roots, row(root))
		}
		d.RootCount = len(roots)
		d.Focus, groups = new(row(focus)), [][]issue.Key{g.FindNeighborhood(maxBoxes, focus)}
	} else if len(groups) > 0 {
		groups[0] = g.FindNeighborhood(maxBoxes, takeFirst(g.Critical, maxPathLength)...)
	}
	for _, group := range groups {
		if d.DrawnCount < maxDrawnIssues {
			d.Drawings = append(d.Drawings, v.buildDrawing(g.Draw(takeFirst(group, maxBoxes)), row, focus))
			d.DrawnCount += min(len(group), maxBoxes)
		}
	}

	counts, matchCount := map[string]int{}, 0
	for _, e := range v.snapshot.Entries {
		if !strings.Contains(strings.ToLower(fmt.Sprintf("#%s %s", e.Key, e.Title)), strings.ToLower(d.Search)) {
			continue
		}
		r := row(e.Key)
		counts[r.StatusLabel]++
		matchCount++
		if d.Reason != "" && d.Reason != r.StatusLabel {
			continue
		}
		if strings.TrimPrefix(d.Search, "#") == e.Key.String() {
			d.Rows = slices.Insert(d.Rows, 0, r)
		} else {
			d.Rows = append(d.Rows, r)
		}
	}
	d.Filters = []filterOption{{"all", v.buildLinkWithParam("reason", ""), matchCount, d.Reason == ""}}
	for _, reason := range slices.SortedFunc(maps.Keys(counts), compareReadyFirst) {
		d.Filters = append(d.Filters, filterOption{reason, v.buildLinkWithParam("reason", reason), counts[reason], d.Reason == reason})
	}
	d.Rows, d.Paging = paginate(v, d.Rows, 50)
	return d, nil
}

func compareReadyFirst(a, b string) int {
	return cmp.Compare(strings.TrimPrefix(a, statusReady), strings.TrimPrefix(b, statusReady))
}

// listEdges returns an edge from each open blocker to the issue that it blocks, and to each epic or plan from each
// sub-issue that blocks no sibling.
func (v *view) listEdges() (edges []graph.Edge) {
	blocksSibling := map[issue.Key]bool{}
	for _, e := range v.snapshot.Entries {
		for _, ref := range e.Blockers {
			if blocker := v.entries[ref.Key]; ref.Repo == "" && blocker != nil {
				edges = append(edges, graph.Edge{From: ref.Key, To: e.Key})
				blocksSibling[ref.Key] = blocksSibling[ref.Key] || blocker.Epic == e.Epic
			}
		}
	}
	for _, e := range v.snapshot.Entries {
		if v.entries[e.Epic] != nil && !blocksSibling[e.Key] {
			edges = append(edges, graph.Edge{From: e.Key, To: e.Epic})
		}
	}
	return edges
}

func (v *view) buildDrawing(layout graph.Drawing, row func(issue.Key) issueRow, focus issue.Key) drawing {
	d := drawing{Layout: layout, BoxWidth: graph.BoxWidth, BoxHeight: graph.BoxHeight}
	for _, b := range layout.Boxes {
		d.Boxes = append(d.Boxes, box{b, row(b.Issue), b.Issue == focus})
	}
	for _, critical := range []bool{false, true} { // critical arrows are drawn last, so they appear on top
		for _, a := range layout.Arrows {
			if a.Critical == critical {
				d.Arrows = append(d.Arrows, arrow{a, v.entries[a.From].Epic == a.To})
			}
		}
	}
	return d
}
