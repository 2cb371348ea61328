package giteatest

import (
	"net/http"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/issue"
)

var _ forgetest.HostedForge = (*repository)(nil)

func (s *repository) CommentOnPullRequest(by forgetest.User, number int, body string) {
	s.t.Helper()
	s.AddComment(by, issue.FromNumber(number), body)
}

func (s *repository) submitReview(by forgetest.User, number int, state sdk.ReviewStateType, body string, comments ...sdk.CreatePullReviewComment) {
	s.t.Helper()
	_, _, err := s.server.ClientFor(by).CreatePullReview(Organization, s.name, int64(number), sdk.CreatePullReviewOptions{State: state, Body: body, Comments: comments})
	s.requireNoError(err)
}

func (s *repository) CommentOnLine(by forgetest.User, number int, path string, line int, body string) {
	s.t.Helper()
	s.submitReview(by, number, sdk.ReviewStateComment, "", sdk.CreatePullReviewComment{Path: path, NewLineNum: int64(line), Body: body})
}

func (s *repository) ApprovePullRequest(by forgetest.User, number int, body string) {
	s.t.Helper()
	s.submitReview(by, number, sdk.ReviewStateApproved, body)
}

// RequestChanges needs a body, as Gitea does.
func (s *repository) RequestChanges(by forgetest.User, number int, body string) {
	s.t.Helper()
	s.submitReview(by, number, sdk.ReviewStateRequestChanges, body)
}

// SetCheck posts a commit status whose description is the first line of log.
func (s *repository) SetCheck(commit, name string, state forge.CheckState, log string) {
	s.t.Helper()
	states := map[forge.CheckState]sdk.StatusState{forge.CheckPending: sdk.StatusPending, forge.CheckSuccess: sdk.StatusSuccess, forge.CheckFailure: sdk.StatusFailure}
	description, _, _ := strings.Cut(log, "\n")
	_, _, err := s.writer.CreateStatus(Organization, s.name, commit, sdk.CreateStatusOption{Context: name, State: states[state], Description: description})
	s.requireNoError(err)
}

// ProtectBranch makes requested changes block a merge wherever approvals are required.
func (s *repository) ProtectBranch(p forgetest.BranchProtection) {
	s.t.Helper()
	if resp, err := s.server.AdminClient().DeleteBranchProtection(Organization, s.name, "main"); resp == nil || resp.StatusCode != http.StatusNotFound {
		s.requireNoError(err)
	}
	_, _, err := s.server.AdminClient().CreateBranchProtection(Organization, s.name, sdk.CreateBranchProtectionOption{
		RuleName: "main", EnablePush: true, RequiredApprovals: int64(p.RequiredApprovals), BlockOnRejectedReviews: p.RequiredApprovals > 0,
		EnableStatusCheck: len(p.RequiredChecks) > 0, StatusCheckContexts: p.RequiredChecks, BlockOnOutdatedBranch: p.RequireUpToDate,
	})
	s.requireNoError(err)
}

func (s *repository) ListReviewers(number int) (logins []string) {
	s.t.Helper()
	reviews, _, err := s.writer.ListPullReviews(Organization, s.name, int64(number), sdk.ListPullReviewsOptions{})
	s.requireNoError(err)
	for _, review := range reviews {
		if review.State == sdk.ReviewStateRequestReview && review.Reviewer != nil {
			logins = append(logins, review.Reviewer.UserName)
		}
	}
	return logins
}

func (s *repository) RemoveReviewer(number int, reviewer forgetest.User) {
	s.t.Helper()
	_, err := s.server.AdminClient().DeleteReviewRequests(Organization, s.name, int64(number), sdk.PullReviewRequestOptions{Reviewers: []string{string(reviewer)}})
	s.requireNoError(err)
}
