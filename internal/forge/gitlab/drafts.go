package gitlab

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"
)

// readyNoteBody is the system note that GitLab adds when a merge request stops being a draft.
const readyNoteBody = "marked this merge request as **ready**"

// ensureReadyPipeline creates a merge request pipeline, unless one was created since the merge request left draft. CI
// rules can skip jobs for drafts, and GitLab creates no pipeline when the draft state ends. The decision depends only
// on GitLab's records, so retrying an interrupted edit still creates the pipeline.
func (f *Forge) ensureReadyPipeline(ctx context.Context, number int) error {
	readyAt, err := f.readReadyTime(ctx, number)
	if err != nil || readyAt.IsZero() {
		return err
	}
	// The first page is enough: merge request pipelines come first, and the newest first among those.
	pipelines, _, err := f.api.MergeRequests.ListMergeRequestPipelines(f.repo, int64(number), sdk.WithContext(ctx))
	isCurrent := func(p *sdk.PipelineInfo) bool {
		return p.Source == "merge_request_event" && p.CreatedAt != nil && !p.CreatedAt.Before(readyAt)
	}
	if err == nil && !slices.ContainsFunc(pipelines, isCurrent) {
		_, _, err = f.api.MergeRequests.CreateMergeRequestPipeline(f.repo, int64(number), sdk.WithContext(ctx))
	}
	// These status codes mean that the project has no merge request jobs, or has CI/CD disabled. No pipeline is stored.
	if isInaccessible(err) || sdk.HasStatusCode(err, http.StatusBadRequest) || sdk.HasStatusCode(err, http.StatusMethodNotAllowed) {
		return nil
	}
	return f.wrapError(fmt.Sprintf("starting a pipeline for !%d", number), err)
}

// readReadyTime returns when the merge request last left draft, or the zero time if it never has.
func (f *Forge) readReadyTime(ctx context.Context, number int) (readyAt time.Time, err error) {
	notes, err := f.listMergeRequestNotes(ctx, number)
	for _, note := range notes {
		if note.System && note.Body == readyNoteBody && getCreationTime(note).After(readyAt) {
			readyAt = getCreationTime(note)
		}
	}
	return readyAt, err
}
