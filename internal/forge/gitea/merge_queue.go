package gitea

import (
	"context"
	"fmt"
	"net/http"
)

// isQueued reads the merge queue state from the pull request's issue. The merge-queue endpoint signals "not queued"
// with a 404, which a proxy or a server of unknown version could send for other reasons.
func (f *Forge) isQueued(ctx context.Context, number int) (bool, error) {
	var issue struct {
		PullRequest struct {
			InMergeQueue bool `json:"in_merge_queue"`
		} `json:"pull_request"`
	}
	resp, err := f.getJSON(ctx, f.apiPath("/issues/%d", number), &issue)
	return issue.PullRequest.InMergeQueue, f.wrapReadError(ctx, "pull request", number, resp, err)
}

// DequeuePullRequest implements forge.MergeQueue.
func (f *Forge) DequeuePullRequest(ctx context.Context, number int) error {
	_, resp, err := f.sendRequest(ctx, http.MethodDelete, f.apiPath("/pulls/%d/merge-queue", number), nil)
	if statusCode(resp) == http.StatusNotFound { // it is not queued, unless the repository is inaccessible
		_, err := f.getRepository(ctx)
		return err
	}
	return f.wrapError(fmt.Sprintf("removing #%d from the merge queue", number), resp, err)
}
