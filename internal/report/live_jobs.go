package report

import (
	"maps"
	"slices"
	"sync"

	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/store"
)

// LiveJobs tracks the jobs that this process runs. It discovers them from the event stream.
type LiveJobs struct {
	mu       sync.Mutex
	tracked  map[issue.Key]bool // the jobs that may still change
	revision int64
	jobs     map[issue.Key]Job
}

// HandleEvent is an event.Sink.
func (f *LiveJobs) HandleEvent(e event.Event) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.tracked == nil {
		f.tracked, f.jobs = map[issue.Key]bool{}, map[issue.Key]Job{}
	}
	if e.Job != "" {
		f.tracked[e.Job] = true
	}
}

// ListJobs returns the tracked jobs sorted by issue, rereading only those that may have changed. On a store error it
// returns the cached values; the engine reports the error.
func (f *LiveJobs) ListJobs(s *store.Store) []Job {
	f.mu.Lock()
	defer f.mu.Unlock()
	if revision, err := s.Revision(); err == nil && revision != f.revision {
		f.revision = revision
		for key := range f.tracked {
			r, _ := s.GetJob(key)
			calls, err := s.ListCalls(key)
			if r == nil || err != nil {
				continue
			}
			// An idle job stays tracked, because another process can still answer or stop it.
			f.jobs[key] = NewJob(r, calls)
			if r.Outcome != nil {
				delete(f.tracked, key)
			}
		}
	}
	return slices.SortedFunc(maps.Values(f.jobs), func(a, b Job) int { return issue.Compare(a.Issue, b.Issue) })
}
