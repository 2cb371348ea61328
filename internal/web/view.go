package web

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/report"
	"github.com/drover/drover/internal/store"
)

// view is the state from which one request is rendered.
type view struct {
	*server
	query    url.Values
	now      time.Time
	snapshot report.BoardState

	jobs         []report.Status             // most recently updated first
	jobsByIssue  map[issue.Key]report.Status // keyed by each issue of a job
	entries      map[issue.Key]*board.Entry
	readyQueue   []*board.Entry // the Ready issues that have no open job, in pickup order
	calls        []store.Call
	runningCalls map[int64]bool // the IDs of unfinished calls, except calls interrupted when drover was killed
}

func (s *server) newView(query url.Values) (*view, error) {
	v := &view{server: s, query: query, now: time.Now(), snapshot: *s.snapshot.Load(), jobsByIssue: map[issue.Key]report.Status{}, entries: map[issue.Key]*board.Entry{}}
	for i, e := range v.snapshot.Entries {
		v.entries[e.Key] = &v.snapshot.Entries[i]
	}
	snapshot, err := s.follower.Read()
	for _, claimed := range v.snapshot.Claimed {
		v.jobsByIssue[claimed.Record.Issue] = claimed
	}
	// The store was just read, so its records may be newer than the claims in v.snapshot.
	for _, r := range snapshot.Jobs {
		if claimed, ok := v.jobsByIssue[r.Issue]; !ok || r.UpdatedAt.After(claimed.Record.UpdatedAt) {
			v.jobsByIssue[r.Issue] = report.Status{Record: r}
		}
	}
	v.jobs = slices.SortedFunc(maps.Values(v.jobsByIssue), func(a, b report.Status) int {
		return cmp.Or(b.Record.UpdatedAt.Compare(a.Record.UpdatedAt), issue.Compare(a.Record.Issue, b.Record.Issue))
	})
	for _, j := range v.jobs {
		for _, m := range j.Record.ClaimedIssues {
			if known, ok := v.jobsByIssue[m.Issue]; !ok || known.Record.Outcome != nil && j.Record.Outcome == nil {
				v.jobsByIssue[m.Issue] = j
			}
		}
	}
	for i, e := range v.snapshot.Entries {
		if j, found := v.jobsByIssue[e.Key]; e.IsReady() && (!found || j.Record.Outcome != nil || j.Record.Kind == job.PlanJob) {
			v.readyQueue = append(v.readyQueue, &v.snapshot.Entries[i])
		}
	}
	v.calls = snapshot.Calls
	v.findRunningCalls()
	return v, err
}

// maxBaseCheckAge is the age at which an unfinished base branch check is assumed to have been killed. Such a check has
// no job record that shows whether it is running.
const maxBaseCheckAge = time.Hour

func (v *view) findRunningCalls() {
	type callKey struct {
		job, issue issue.Key
		role       string
	}
	latest := map[callKey]*store.Call{}
	for i := range v.calls {
		c := &v.calls[i]
		if j, ok := v.jobsByIssue[c.Job]; ok && !j.Idle && len(j.Record.Running) > 0 && !c.StartedAt.Before(j.Record.StartedAt.Truncate(time.Millisecond)) || c.Job == "" && v.now.Sub(c.StartedAt) < maxBaseCheckAge {
			latest[callKey{c.Job, c.Issue, c.Role}] = c
		}
	}
	v.runningCalls = map[int64]bool{}
	for _, c := range latest {
		if c.EndedAt.IsZero() {
			v.runningCalls[c.ID] = true
		}
	}
}

// listJobsInState returns the jobs in any of states, most recently updated first.
func (v *view) listJobsInState(states ...job.State) []report.Status {
	return slices.DeleteFunc(slices.Clone(v.jobs), func(j report.Status) bool { return !slices.Contains(states, j.State()) })
}

func (v *view) listJobCalls(key issue.Key) (calls []store.Call) {
	for i := range v.calls {
		if v.calls[i].Job == key {
			calls = append(calls, v.calls[i])
		}
	}
	return calls
}

// hasChecks reports whether checks are configured or calls contains a check run. The job may have run with a different
// config than the dashboard's.
func (v *view) hasChecks(calls []store.Call) bool {
	return len(v.Policy.Checks) > 0 || slices.ContainsFunc(calls, func(c store.Call) bool { return c.Role == "checks" })
}

// findTitle returns the title of issue from the board or, if the issue is closed, from its job record.
func (v *view) findTitle(key issue.Key) string {
	if e := v.entries[key]; e != nil {
		return e.Title
	}
	j, ok := v.jobsByIssue[key]
	switch {
	case !ok:
		return ""
	case j.Record.Issue != key && j.Record.Task(key) != nil:
		return j.Record.Task(key).Title
	}
	return j.Record.Title
}
