package coretest

import (
	"maps"
	"slices"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/issue"
)

// AssertClosesIssues asserts that the body of pr has closing keywords for exactly issues, in any order.
func (w *Fixture) AssertClosesIssues(pr forge.PullRequest, issues ...issue.Key) {
	w.t.Helper()
	mentions := forge.ParseMentions(pr.Body)
	maps.DeleteFunc(mentions, func(_ issue.Key, closes bool) bool { return !closes })
	AssertElements(w.t, "the issues that the pull request closes", slices.SortedFunc(maps.Keys(mentions), issue.Compare), slices.SortedFunc(slices.Values(issues), issue.Compare)...)
}

// AssertDraft asserts whether the newest pull request of issue is a draft, and returns the pull request.
func (w *Fixture) AssertDraft(key issue.Key, expected bool) forge.PullRequest {
	w.t.Helper()
	pr := w.FindPullRequest(key)
	if pr.Draft != expected {
		w.t.Errorf("#%s: got the pull request %+v, expected Draft = %t", key, pr, expected)
	}
	return pr
}
