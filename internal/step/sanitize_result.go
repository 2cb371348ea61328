package step

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/partition"
	"github.com/drover/drover/internal/runner"
)

// Maximum lengths of the result lists stored in a record.
const (
	maxFindings = 40
	maxNotes    = 10
	maxFiles    = 200
)

// sanitizeList truncates items to limit and applies sanitizeItem to each element.
func sanitizeList[T any](items []T, limit int, sanitizeItem func(T) T) []T {
	var sanitized []T
	for _, item := range items[:min(len(items), limit)] {
		sanitized = append(sanitized, sanitizeItem(item))
	}
	return sanitized
}

func (e *Executor) sanitizePaths(files []string) []string {
	files = sanitizeList(files, maxFiles, func(file string) string { return path.Clean(e.Redactor.RedactLine(file, 300)) })
	return slices.DeleteFunc(files, func(file string) bool { return file == "." })
}

// sanitizeResult converts out to a job.AgentResult, with sizes limited and secrets redacted.
func (e *Executor) sanitizeResult(out runner.Outcome) job.AgentResult {
	result := out.Result
	severityOrder := []job.Severity{job.Critical, job.Warning, job.Suggestion}
	slices.SortStableFunc(result.Findings, func(a, b job.Finding) int {
		return slices.Index(severityOrder, a.Severity) - slices.Index(severityOrder, b.Severity)
	})
	note := func(n job.Note) job.Note {
		return job.Note{Title: e.Redactor.RedactLine(n.Title, 150), Detail: e.Redactor.RedactLine(n.Detail, 1500)}
	}
	c := job.AgentResult{
		Changeset: out.Changeset, Failure: e.Redactor.Redact(out.Failure), Interrupted: out.Interrupted,
		OmittedFiles: sanitizeList(out.Omitted, len(out.Omitted), func(f job.OmittedFile) job.OmittedFile {
			return job.OmittedFile{Path: e.Redactor.RedactLine(f.Path, 300), Reason: f.Reason}
		}),
		RefusedHosts: e.sanitizeHosts(out.RefusedHosts),
		Status:       result.Status, Summary: strings.TrimSpace(e.Redactor.RedactWithPaths(result.Summary)),
		OutOfScopeFindings: sanitizeList(result.OutOfScopeFindings, maxNotes, note), Learnings: sanitizeList(result.Learnings, maxNotes, note),
		Findings: sanitizeList(result.Findings, maxFindings, func(f job.Finding) job.Finding {
			f.File, f.Message = e.Redactor.RedactLine(f.File, 200), e.Redactor.RedactLine(f.Message, 1500)
			return f
		}),
		Flags: sanitizeList(result.Flags, maxFindings, func(f job.Flag) job.Flag {
			return job.Flag{Kind: f.Kind, File: e.Redactor.RedactLine(f.File, 300), Reason: e.Redactor.RedactLine(f.Reason, 300)}
		}),
		Replies: sanitizeList(result.Replies, job.MaxFeedbackPerRound, func(r job.FeedbackReply) job.FeedbackReply {
			return job.FeedbackReply{Comment: r.Comment, Text: e.Redactor.RedactWithPaths(r.Text)}
		}),
		Subject: e.Redactor.RedactLine(result.Subject, 150),
		Title:   e.Redactor.RedactLine(result.Title, 150), Description: strings.TrimSpace(e.Redactor.RedactWithPaths(result.Description)), Veto: e.Redactor.RedactLine(result.MergeVeto, 200),
		Parts: sanitizeList(result.Parts, maxFindings, func(p partition.Part) partition.Part {
			return partition.Part{Scope: e.Redactor.RedactLine(p.Scope, 300), DependsOn: p.DependsOn, Benefit: e.Redactor.RedactLine(p.Benefit, 300)}
		}),
		Files: e.sanitizePaths(result.Files), Signals: result.Signals, BlockedBy: e.parseBlockers(result.BlockedBy),
		TaskFiles: sanitizeList(result.TaskFiles, len(result.TaskFiles), func(t job.TaskFiles) job.TaskFiles {
			return job.TaskFiles{Issue: t.Issue, Files: e.sanitizePaths(t.Files)}
		}),
		Questions: sanitizeList(result.Questions, maxNotes, func(q job.ClarificationQuestion) job.ClarificationQuestion {
			return job.ClarificationQuestion{Text: e.Redactor.RedactLine(q.Text, 600), Default: e.Redactor.RedactLine(q.Default, 400)}
		}),
		Conventions: e.Redactor.RedactWithPaths(result.Conventions), BlastRadius: e.Redactor.RedactWithPaths(result.BlastRadius),
	}
	if result.Discovery != nil {
		c.Oversize = result.Discovery.Kind == "oversize"
		c.BlockingQuestion = fmt.Sprintf("the agent raised a question (%s): %s", result.Discovery.Kind, e.Redactor.RedactWithPaths(result.Discovery.Question))
	}
	if o := out.Outage; o != nil {
		c.Outage = &job.Outage{Cause: outageCauses[o.Kind], RetryAfter: o.RetryAfter, Expected: o.Kind != agent.Auth && o.Kind != runner.OutageSetup && o.Kind != runner.OutageService, DailyBudgetExhausted: o.Kind == runner.OutageDailyBudget}
		if o.Kind == runner.OutageSetup || o.Kind == runner.OutageService {
			c.Outage.RetryAfter = e.SetupBackoff
		}
		if o.Detail != "" && o.Kind != runner.OutageSetup { // a setup failure's detail is command output, and Cause is published in the claim
			c.Outage.Cause += ": " + e.Redactor.RedactLine(o.Detail, 300)
		}
		c.Outage.Cause = job.AppendRefusedHosts(c.Outage.Cause, c.RefusedHosts)
	}
	return c
}

var outageCauses = map[agent.OutageKind]string{
	agent.UsageLimit:         "the agent has reached its usage limit",
	agent.Auth:               "the agent's login or key was refused",
	agent.Unavailable:        "the agent's service is unavailable",
	runner.OutageSetup:       "workspace.setup fails on the base branch; `drover logs` has its output",
	runner.OutageService:     "the agent could not be started",
	runner.OutageDailyBudget: "today's budget is spent",
}
