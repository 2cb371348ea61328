package job

import (
	"slices"
	"strings"

	"github.com/drover/drover/internal/issue"
)

// Phase returns the status texts of the running steps, or the job's state if no such step is running.
func (r *Record) Phase() string {
	var texts []string
	for _, s := range r.Running {
		if d := s.StatusText(); d != "" && !slices.Contains(texts, d) {
			texts = append(texts, d)
		}
	}
	switch state := r.State(); {
	case len(texts) > 0 && r.Outcome == nil:
		return strings.Join(texts, ", ")
	case state == Running && len(r.Running) == 0:
		return "queued"
	default:
		return string(state)
	}
}

// TaskPhase is Phase for one of the job's tasks.
func (r *Record) TaskPhase(t *Task) string {
	for _, s := range r.Running {
		if s.TaskKey == t.Issue && s.StatusText() != "" {
			return s.StatusText()
		}
	}
	switch {
	case t.State != TaskPending:
		return string(t.State)
	case slices.ContainsFunc(t.DependsOn, func(n issue.Key) bool { return r.Task(n) != nil && r.Task(n).State != TaskFinished }):
		return "blocked"
	}
	return "queued"
}
