// Package promptcontext assembles the sections of a prompt from issues, documents and diffs. It admits only text that a
// user with write access has written or accepted.
package promptcontext

import (
	"context"
	"sync"
	"time"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/memo"
	"github.com/drover/drover/internal/observe"
	"github.com/drover/drover/internal/render"
	"github.com/drover/drover/internal/tracker"
)

// Git is the part of git.Mirror that a Builder uses.
type Git interface {
	git.TreeReader
	WriteBlob(ctx context.Context, content string) (id string, err error)
	WriteTree(ctx context.Context, entries []git.Entry) (id string, err error)
	ReadDiff(ctx context.Context, from, to string, limit int) (text string, complete bool, err error)
}

// TrustFilter separates the text of users with write access from other text.
type TrustFilter interface {
	FilterDiscussion(ctx context.Context, cache *observe.ReadCache, discussion forge.Discussion) (observe.TrustedDiscussion, error)
	ReadLinkedIssue(ctx context.Context, key issue.Key) (observe.TrustedDiscussion, error)
	ParseIssueRef(text string) (board.Ref, bool)
	FindUntrustedEditor(ctx context.Context, r *job.Record, cache *observe.ReadCache, current board.Issue) (string, error)
}

// Sources holds what the prompts of all jobs are built from.
type Sources struct {
	Tracker  tracker.IssueReader
	Git      Git
	Trust    TrustFilter
	Labels   board.Labels
	Renderer render.Renderer
	// Checks holds the check commands, and Areas the paths of the documents for each area.
	Checks []string
	Areas  map[string][]string
	Events event.Sink
}

// Builder builds the prompt sections of one job, and caches the texts that they share.
type Builder struct {
	sources            Sources
	createdAt          time.Time
	validatedIssues    []board.Issue
	discussions        memo.Cache[issue.Key, observe.TrustedDiscussion]
	linkedIssues       memo.Cache[issue.Key, linkedIssue]
	downloads          memo.Cache[downloadKey, download]
	attachmentsByIssue sync.Map // from issue.Key to the []git.Entry that the issue's latest context names
	reportedSkips      sync.Map // the set of the attachment links that the log has a warning for
	documentSets       memo.Cache[string, documentSet]
}

// NewBuilder returns a Builder. validated holds the job's issues if the Ready rule has just checked them; the agents
// receive these versions.
func NewBuilder(sources Sources, validated []board.Issue) *Builder {
	return &Builder{sources: sources, createdAt: time.Now(), validatedIssues: validated}
}

// GetValidatedIssues returns the validated issues by number. After uncommentedTTL it clears their HasNoComments.
func (b *Builder) GetValidatedIssues() map[issue.Key]board.Issue {
	issues := map[issue.Key]board.Issue{}
	for _, validated := range b.validatedIssues {
		validated.HasNoComments = b.isUncommented(validated)
		issues[validated.Key] = validated
	}
	return issues
}

func (b *Builder) isUncommented(listed board.Issue) bool {
	return listed.HasNoComments && time.Since(b.createdAt) <= uncommentedTTL
}
