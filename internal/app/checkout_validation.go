package app

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/drover/drover/internal/config"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/lazyregexp"
	"github.com/drover/drover/internal/store"
)

// validateCheckout returns an error if an agent has modified trusted files in the checkout. That happens when a user
// has switched to a job's branch.
func (s Settings) validateCheckout(ctx context.Context, db *store.Store) error {
	branch, changed, err := s.Checkout.FindUnmergedChanges(ctx, s.Config.Base, s.newJobBranchMatcher(db), s.listTrustedFiles())
	if err != nil || len(changed) == 0 {
		return err
	}
	return fmt.Errorf("this checkout is on %s, where an agent has changed %s: switch back to the base branch, or inspect the agent's branch in a `git worktree`", branch, changed[0])
}

var digitsPattern = lazyregexp.Regexp(`\d+`)

// newJobBranchMatcher returns a function that reports whether a branch belongs to a job. It also queries db, because
// the branch pattern is one of the settings that may have been modified.
func (s Settings) newJobBranchMatcher(db *store.Store) func(string) bool {
	configured, defaultValue := job.BranchPattern(s.Config.Branch).NewMatcher(), job.BranchPattern(config.Default().Branch).NewMatcher()
	return func(branch string) bool {
		return configured(branch) != "" || defaultValue(branch) != "" || slices.ContainsFunc(digitsPattern().FindAllString(branch, -1), func(number string) bool {
			issueNumber, _ := strconv.Atoi(number)
			record, _ := db.GetJob(issue.FromNumber(issueNumber))
			return record != nil && record.Branch == branch
		})
	}
}

// listTrustedFiles lists the checkout paths that control drover's behavior.
func (s Settings) listTrustedFiles() []string {
	paths := append(s.listAgentFiles(), ".drover")
	for _, role := range job.Roles {
		if path, err := filepath.Rel(s.Checkout.Root, s.Config.Agent.ResolveRole(string(role)).Prompt); err == nil && filepath.IsLocal(path) {
			paths = append(paths, path)
		}
	}
	return paths
}
