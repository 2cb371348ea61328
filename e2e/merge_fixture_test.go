package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/drover/drover/internal/claim"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/sanitize"
	"github.com/drover/drover/internal/secret"
)

// editBranchAsUser calls edit in a temporary worktree of branch, and pushes the resulting HEAD to branch.
func (fx *fixture) editBranchAsUser(branch string, edit func(dir string)) {
	fx.fetchOrigin()
	dir := filepath.Join(fx.t.TempDir(), "person")
	fx.RunGit("worktree", "add", "--quiet", "--detach", dir, "origin/"+branch)
	edit(dir)
	fx.RunGit("-C", dir, "push", "--quiet", "origin", "HEAD:refs/heads/"+branch)
}

// copyJob creates copies more issues, each with a branch, pull request and claim cloned from #1, which is much faster
// than running the jobs. All the branches point to the same commit.
func (fx *fixture) copyJob(pr forge.PullRequest, copies int) {
	fx.t.Helper()
	requireNoError := func(err error) {
		fx.t.Helper()
		if err != nil {
			fx.t.Fatal(err)
		}
	}
	fx.fetchOrigin()
	fx.RunGit("fetch", "--quiet", "origin", "refs/drover/claims/1")
	subject, claimJSON, _ := strings.Cut(fx.RunGit("log", "-1", "--format=%B", "FETCH_HEAD"), "{")
	var claimPayload struct {
		claim.Claim
		Record job.Record `json:"record"`
	}
	requireNoError(json.Unmarshal([]byte("{"+claimJSON), &claimPayload))
	branch := func(key issue.Key) string { return fmt.Sprint("drover/", key, "-copy") }

	var issues []issue.Key
	branches, claims := []string{"push", "--quiet", "origin"}, []string{"push", "--quiet", "origin"}
	for range copies {
		n := fx.AddIssue(forgetest.Writer, "Copy", "", "in-review")
		issues, branches = append(issues, n), append(branches, "origin/"+pr.Head+":refs/heads/"+branch(n))
	}
	fx.RunGit(branches...)
	for _, n := range issues {
		opened, err := fx.NewClient().CreatePullRequest(fx.t.Context(), branch(n), "main", forge.PullRequestContent{Title: sanitize.NewFilter(secret.NewFinder()).SanitizeTitle("Copy")})
		requireNoError(err)
		r := &claimPayload.Record
		r.Issue, r.ClaimedIssues[0].Issue, r.Tasks[0].Issue, r.Branch, r.PullRequest.Number = n, n, n, branch(n), opened.Number
		text, err := json.Marshal(claimPayload)
		requireNoError(err)
		claims = append(claims, fmt.Sprint(fx.RunGit("commit-tree", "FETCH_HEAD^{tree}", "-m", subject+string(text)), ":refs/drover/claims/", n))
	}
	fx.RunGit(claims...)
}
