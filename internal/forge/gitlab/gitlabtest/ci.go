package gitlabtest

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/drover/drover/internal/forge"
)

type pipeline struct {
	id           int64
	commit       string // the commit that the result applies to
	sha          string // the commit that the pipeline runs on; a merge commit for merged results
	ref, source  string
	mergeRequest *issuable
	created      time.Time
	yamlErrors   string
	jobs         []*Job // the latest run of each job
}

// Job is a job of a pipeline, or a status that another CI has reported.
type Job struct {
	Name, Status, Log string
	AllowFailure      bool
	External          bool // an external status: Log is its description, and it cannot be retried
	id                int64
}

// Rerun is a job that was retried through the API.
type Rerun struct{ Commit, Name string }

// Reruns returns the retried jobs in order. Each job stays pending until SetCheck sets its state.
func (s *Server) Reruns() []Rerun {
	defer s.lock()()
	return slices.Clone(s.reruns)
}

// SetCheck implements forgetest.HostedForge.
func (s *Server) SetCheck(commit, name string, state forge.CheckState, log string) {
	status := map[forge.CheckState]string{forge.CheckPending: "running", forge.CheckSuccess: "success", forge.CheckFailure: "failed"}[state]
	s.SetJob(commit, Job{Name: name, Status: status, Log: log})
}

// SetJob sets a job in the pipeline of commit. If the job's previous run has finished, the job gets a new ID.
func (s *Server) SetJob(commit string, job Job) {
	defer s.lock()()
	p := s.ensurePipeline(commit)
	job.id = s.newID()
	if i := slices.IndexFunc(p.jobs, func(j *Job) bool { return j.Name == job.Name }); i >= 0 {
		if p.jobs[i].isActive() {
			job.id = p.jobs[i].id
		}
		p.jobs = slices.Delete(p.jobs, i, i+1)
	}
	p.jobs = append(p.jobs, &job)
}

// SetPipelineYAMLError makes the pipeline of commit fail with yamlErrors before it has any job.
func (s *Server) SetPipelineYAMLError(commit, yamlErrors string) {
	defer s.lock()()
	s.ensurePipeline(commit).yamlErrors = yamlErrors
}

func (j *Job) isActive() bool { return j.Status == "running" || j.Status == "pending" }

func (s *Server) ensurePipeline(commit string) *pipeline {
	for _, p := range slices.Backward(s.pipelines) {
		if p.commit == commit {
			return p
		}
	}
	p := &pipeline{id: s.newID(), commit: commit, sha: commit, ref: defaultBranch, source: "push", created: time.Now()}
	if i := slices.IndexFunc(s.mergeRequests, func(it *issuable) bool { return it.state == "opened" && it.commit == commit }); i >= 0 {
		if p.mergeRequest, p.ref = s.mergeRequests[i], s.mergeRequests[i].head; s.settings.MergedResults && s.tier == Premium {
			merged, err := s.git.CreateMergeCommit(p.mergeRequest.baseCommit, commit, false, "Merge branch")
			if err != nil {
				s.t.Fatal(err)
			}
			p.sha, p.ref, p.source = merged, fmt.Sprintf("refs/merge-requests/%d/merge", p.mergeRequest.number), "merge_request_event"
		}
	}
	s.pipelines = append(s.pipelines, p)
	return p
}

// AddFailedPipeline adds a pipeline from source that has failed, and whose jobs are not among the commit's statuses.
func (s *Server) AddFailedPipeline(commit, source string) {
	defer s.lock()()
	failed := &pipeline{id: s.newID(), sha: commit, ref: defaultBranch, source: source, created: time.Now(), yamlErrors: "failed"}
	s.pipelines = append(s.pipelines, failed)
}

func (s *Server) listMergeRequestPipelines(c *apiRequest, it *issuable) response {
	return servePage(c, applySortOrder(c, filter(s.pipelines, func(p *pipeline) bool { return p.mergeRequest == it })), s.encodePipeline)
}

func (s *Server) createMergeRequestPipeline(_ *apiRequest, it *issuable) response {
	if len(s.settings.MergeRequestJobs) == 0 {
		return respondError(http.StatusBadRequest, "The resulting pipeline would have been empty.")
	}
	p := &pipeline{
		id: s.newID(), commit: it.commit, sha: it.commit, mergeRequest: it, created: time.Now(),
		ref: fmt.Sprintf("refs/merge-requests/%d/head", it.number), source: "merge_request_event",
	}
	for _, name := range s.settings.MergeRequestJobs {
		p.jobs = append(p.jobs, &Job{Name: name, Status: "pending", id: s.newID()})
	}
	s.pipelines = append(s.pipelines, p)
	return respondOK(s.encodePipeline(p))
}

// findHeadPipeline returns the latest pipeline of the merge request, which belongs to an earlier head until the new
// head has a pipeline.
func (s *Server) findHeadPipeline(it *issuable) *pipeline {
	for _, p := range slices.Backward(s.pipelines) {
		if p.mergeRequest == it || p.commit == it.commit {
			return p
		}
	}
	return nil
}

func (p *pipeline) status() string {
	switch {
	case slices.ContainsFunc(p.jobs, (*Job).isActive):
		return "running"
	case p.yamlErrors != "" || slices.ContainsFunc(p.jobs, func(j *Job) bool { return j.Status == "failed" && !j.AllowFailure }):
		return "failed"
	default:
		return "success"
	}
}

func (s *Server) encodePipeline(p *pipeline) object {
	return object{"id": p.id, "sha": p.sha, "ref": p.ref, "source": p.source, "status": p.status(), "created_at": p.created, "web_url": fmt.Sprint(s.projectURL(), "/-/pipelines/", p.id)}
}

func (s *Server) ciEndpoints() map[string]handler {
	return map[string]handler{
		"GET /pipelines": func(c *apiRequest) response {
			if s.settings.NoCI {
				return respondError(http.StatusForbidden, "403 Forbidden")
			}
			return servePage(c, applySortOrder(c, filter(s.pipelines, func(p *pipeline) bool { return c.matchesFilter("sha", p.sha) })), s.encodePipeline)
		},
		"GET /pipelines/{id}":                    s.getPipeline,
		"GET /repository/commits/{sha}/statuses": s.listStatuses,
		"GET /jobs/{id}/trace":                   s.withJob(func(_ *pipeline, j *Job) response { return respondOK(j.Log) }),
		"POST /jobs/{id}/retry":                  s.withJob(s.retryJob),
	}
}

func (s *Server) getPipeline(c *apiRequest) response {
	for _, p := range s.pipelines {
		if fmt.Sprint(p.id) == c.PathValue("id") {
			encoded := s.encodePipeline(p)
			encoded["yaml_errors"] = p.yamlErrors
			return respondOK(encoded)
		}
	}
	return respondNotFound("Pipeline")
}

func (s *Server) listStatuses(c *apiRequest) response {
	var jobs []*Job
	for _, p := range s.pipelines {
		if p.sha == c.PathValue("sha") && c.matchesFilter("pipeline_id", fmt.Sprint(p.id)) {
			jobs = append(jobs, p.jobs...)
		}
	}
	return servePage(c, jobs, func(j *Job) object {
		encoded := object{"id": j.id, "name": j.Name, "status": j.Status, "allow_failure": j.AllowFailure}
		if j.External {
			encoded["description"] = j.Log
		}
		return encoded
	})
}

func (s *Server) withJob(serve func(*pipeline, *Job) response) handler {
	return func(c *apiRequest) response {
		for _, p := range s.pipelines {
			for _, j := range p.jobs {
				if fmt.Sprint(j.id) == c.PathValue("id") && !j.External {
					return serve(p, j)
				}
			}
		}
		return respondError(http.StatusNotFound, "404 Not found")
	}
}

func (s *Server) retryJob(p *pipeline, j *Job) response {
	if j.isActive() {
		return respondError(http.StatusForbidden, "403 Forbidden - Job is not retryable")
	}
	j.id, j.Status, j.Log = s.newID(), "pending", ""
	s.reruns = append(s.reruns, Rerun{p.commit, j.Name})
	return respondCreated(object{"id": j.id, "name": j.Name, "status": j.Status})
}
