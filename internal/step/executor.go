// Package step executes the steps that a job's record requests: agent calls, git operations and forge writes. It does
// not decide their order.
//
// Any step may be repeated after a crash, so each write first checks the current state.
package step

import (
	"context"
	"sync"
	"time"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/checks"
	"github.com/drover/drover/internal/commitmsg"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/jobrepo"
	"github.com/drover/drover/internal/observe"
	"github.com/drover/drover/internal/prompt"
	"github.com/drover/drover/internal/promptcontext"
	"github.com/drover/drover/internal/render"
	"github.com/drover/drover/internal/runner"
	"github.com/drover/drover/internal/sanitize"
	"github.com/drover/drover/internal/scan"
	"github.com/drover/drover/internal/slot"
	"github.com/drover/drover/internal/tracker"
)

// Git is the part of git.Mirror that steps use.
type Git interface {
	observe.Git
	git.TreeReader
	ListDirectories(ctx context.Context, commit string, dirs ...string) ([]git.Entry, error)
	ReadBlob(ctx context.Context, id string, limit int) (content string, complete bool, err error)
	WriteBlob(ctx context.Context, content string) (id string, err error)
	EditTree(ctx context.Context, tree string, entries []git.Entry) (string, error)
	WriteTreeWithFile(ctx context.Context, commit, path, content string) (tree string, file git.Entry, err error)
	CreateCommit(ctx context.Context, tree string, parents []string, message string) (string, error)
	Rebase(ctx context.Context, head, from, onto string) (moved string, conflicts []string, err error)
	PreviewRebase(ctx context.Context, r git.RebaseOptions) (git.RebasePreview, error)
	Linearize(ctx context.Context, r git.RebaseOptions, remainderMessage string) (string, error)
	RemoveBlobsFromHistory(ctx context.Context, head string, excluded []string, toRemove []git.BlobChange) (string, error)
	RewordCommits(ctx context.Context, head string, excluded []string, reword func(message string) (string, error)) (string, error)
	CloneRefs(base string) git.CloneRefs
	Push(ctx context.Context, updates []git.RefUpdate) error
}

// AgentRunner runs agents, locally or on a worker.
type AgentRunner interface {
	RunAgent(ctx context.Context, spec runner.Spec, progress runner.Progress) (runner.Outcome, error)
}

// Dependencies holds the services and settings that the steps of all jobs share.
type Dependencies struct {
	Tracker       tracker.Tracker
	Host          forge.CodeHost
	Git           Git
	Jobs          *jobrepo.Repository
	Observer      *observe.Observer
	Scanner       *scan.Scanner
	Messages      *commitmsg.Composer
	Checks        *checks.Runner
	AgentRunner   AgentRunner
	Slots         *slot.Pool
	Prompts       prompt.Set
	PromptSources promptcontext.Sources
	Renderer      render.Renderer
	Redactor      sanitize.Redactor
	Labels        board.Labels
	MergeMethod   forge.MergeMethod
	Routing       Routing
	// SetupBackoff is how long a job pauses after setup or a service has failed.
	SetupBackoff time.Duration
	Events       event.Sink
}

// Executor executes one job's steps while this process holds the job's lease.
type Executor struct {
	Dependencies
	promptContext *promptcontext.Builder
	preWriteState sync.Map // from preWriteKey to bool
}

// NewExecutor returns an Executor. validated holds the job's issues if the Ready rule has just checked them.
func NewExecutor(dependencies Dependencies, validated []board.Issue) *Executor {
	return &Executor{Dependencies: dependencies, promptContext: promptcontext.NewBuilder(dependencies.PromptSources, validated)}
}

// Lease is the job's lease, for the steps whose writes must be fenced by it.
type Lease interface {
	// Push pushes commit to the job's branch, atomically with the claim.
	Push(ctx context.Context, commit string) error
	// WithMergeLock runs f while holding the repository's merge lock. confirm returns an error unless both that lock and
	// the job's lease are still held.
	WithMergeLock(ctx context.Context, f func(ctx context.Context, confirm func() error) error) error
}

// Request is the input for executing one step.
type Request struct {
	// Record is a copy, made when the step began.
	Record *job.Record
	Step   job.Step
	Policy job.Policy
	Lease  Lease
	// OnUsage receives an agent call's cumulative usage.
	OnUsage func(job.Usage)
}

var stepHandlers = map[job.StepKind]func(*Executor, context.Context, Request) (job.Result, error){
	job.Research:             (*Executor).runResearcher,
	job.WriteSpec:            (*Executor).writeSpec,
	job.RunLint:              (*Executor).runLint,
	job.DetectOverlap:        (*Executor).detectOverlap,
	job.RunSpecialist:        (*Executor).runSpecialist,
	job.WriteLearnings:       (*Executor).writeLearnings,
	job.CreateIssue:          (*Executor).createFindingIssue,
	job.Implement:            (*Executor).implementTask,
	job.ResolveConflict:      (*Executor).resolveConflict,
	job.Integrate:            (*Executor).integrateChangeset,
	job.MergeRemote:          (*Executor).mergeRemoteCommits,
	job.Scan:                 (*Executor).scanCommits,
	job.RewriteHistory:       (*Executor).rewriteHistory,
	job.Push:                 (*Executor).pushBranch,
	job.Observe:              (*Executor).runObserve,
	job.Check:                (*Executor).runCheckStep,
	job.Review:               (*Executor).runReviewer,
	job.Fix:                  (*Executor).runFixer,
	job.WritePullRequest:     (*Executor).writePullRequest,
	job.TriageCI:             (*Executor).triageCI,
	job.PostReply:            (*Executor).postReply,
	job.MergeBase:            (*Executor).mergeBase,
	job.Merge:                (*Executor).mergePullRequest,
	job.Dequeue:              (*Executor).dequeuePullRequest,
	job.CheckParent:          (*Executor).checkParent,
	job.Restack:              (*Executor).restackBranch,
	job.UpdateDependencyLine: (*Executor).updateDependencyLine,
	job.ProposePartition:     (*Executor).proposePartition,
	job.ApplyPartition:       (*Executor).applyPartition,
	job.SyncPlan:             (*Executor).syncPlan,
	job.CreatePart:           (*Executor).createPart,
	job.DeleteBranch:         (*Executor).deleteBranch,
	job.ClosePullRequest:     (*Executor).closePullRequest,
	job.CloseIssues:          (*Executor).closeIssues,
	job.Label:                (*Executor).syncLabels,
	job.Comment:              (*Executor).postPendingComment,
}

// Execute executes req.Step.
func (e *Executor) Execute(ctx context.Context, req Request) (job.Result, error) {
	return stepHandlers[req.Step.Kind](e, ctx, req)
}
