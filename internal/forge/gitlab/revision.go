package gitlab

import (
	"context"
	"crypto/sha256"
	"fmt"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"
)

// revisionItemCount is the number of most recently updated issues, and of merge requests, that the revision hash
// covers.
const revisionItemCount = 30

// GetRevision implements tracker.Poller with two conditional requests. It hashes more than updated_at, which labels and
// comments advance at most once a minute.
func (f *Forge) GetRevision(ctx context.Context) (string, error) {
	latest := sdk.ListOptions{PerPage: revisionItemCount}
	issues, listed, err := f.api.Issues.ListProjectIssues(f.repo, &sdk.ListProjectIssuesOptions{ListOptions: latest, OrderBy: new("updated_at")}, sdk.WithContext(ctx))
	if err != nil {
		return "", f.wrapError("listing issues", err)
	}
	pullRequests, _, err := f.api.MergeRequests.ListProjectMergeRequests(f.repo, &sdk.ListProjectMergeRequestsOptions{ListOptions: latest, OrderBy: new("updated_at")}, sdk.WithContext(ctx))
	if err != nil {
		return "", f.wrapError("listing merge requests", err)
	}
	sum := sha256.New()
	fmt.Fprintln(sum, listed.TotalItems)
	for _, issue := range issues {
		fmt.Fprintln(sum, issue.IID, issue.UpdatedAt, issue.State, issue.Labels, issue.UserNotesCount)
	}
	for _, mr := range pullRequests {
		fmt.Fprintln(sum, mr.IID, mr.UpdatedAt, mr.State, mr.Labels, mr.UserNotesCount, mr.SHA)
	}
	return fmt.Sprintf("%x", sum.Sum(nil)), nil
}
