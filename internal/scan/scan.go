// Package scan reads a job's commits from git, and applies the guards and the secret detection to them.
package scan

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"slices"

	"al.essio.dev/pkg/shellescape"

	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/guard"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/secret"
)

// Git is the part of git.Mirror that a Scanner uses.
type Git interface {
	git.TreeReader
	git.DeltaLister
	ReadRawBlobs(ctx context.Context, ids []string, read func(i int, content io.Reader) error) error
	ListBlobChanges(ctx context.Context, head string, excluded []string) ([]git.BlobChange, error)
	ListAdditions(ctx context.Context, head string, excluded []string) ([]git.BlobChange, error)
	FindFilters(ctx context.Context, commit string, paths []string) (map[string]string, error)
	ListMissingObjects(ctx context.Context, objects []string) ([]string, error)
	ResolveTree(ctx context.Context, commit string) (string, error)
	ReplayChange(ctx context.Context, from, tree, onto string) (merged string, conflicts []string, err error)
}

// Scanner inspects the commits of jobs.
type Scanner struct {
	Git     Git
	Secrets *secret.Finder
	// Salt prevents brute-force guessing of secrets from their fingerprints. It never leaves this machine.
	Salt string
	// Commands holds the setup, lint and check commands, and AgentFiles the repository files that drover executes as
	// agents. The guards protect the scripts of both.
	Commands, AgentFiles []string
	// AllowedPaths holds the path globs that are exempt from the guards.
	AllowedPaths []string
}

// maxViolations is the maximum number of violations in one question. The remaining violations are raised after the
// answer.
const maxViolations = 200

// Scan returns the violations in the job's branch and in its unpushed commits.
func (s *Scanner) Scan(ctx context.Context, r *job.Record) (job.ScanResult, error) {
	diff, err := s.loadGuardDiff(ctx, r)
	if err != nil {
		return job.ScanResult{}, err
	}
	leaks, err := s.findLeaks(ctx, r, diff)
	if err != nil {
		return job.ScanResult{}, err
	}
	var violations []guard.Violation
	for _, l := range leaks {
		violations = append(violations, l.violation)
	}
	files := diff.diff.Files
	if violations = append(violations, guard.Inspect(diff.diff, s.listCheckCommands(), r.FlaggedViolations())...); diff.err != nil {
		return job.ScanResult{}, diff.err
	}
	for i, h := range violations {
		violations[i] = s.redactViolation(h)
	}
	for _, h := range r.Guards.Rejected {
		if slices.ContainsFunc(files, func(f guard.File) bool {
			return f.NewViolation(h.Kind, "").Content == h.Content && s.redactViolation(f.NewViolation(h.Kind, "")).IsEquivalent(h)
		}) {
			violations = append(violations, h)
		}
	}
	violations = guard.FilterUnapproved(violations, slices.Concat(r.Guards.Approved, r.Guards.SelfAuthored), s.AllowedPaths)
	// Sort push-blocking violations first, so that truncation does not drop them.
	slices.SortStableFunc(violations, func(a, b guard.Violation) int { return rankViolation(b) - rankViolation(a) })
	same, err := s.matchesApprovedChange(ctx, r)
	return job.ScanResult{
		MatchesApproved: same, Empty: len(files) == 0, CodeDigest: hashCodeFiles(files),
		Violations:  violations[:min(len(violations), maxViolations)],
		ChangesCode: slices.ContainsFunc(files, func(f guard.File) bool { return guard.IsCode(f.Name()) }),
	}, err
}

// hashCodeFiles returns job.GuardState.CodeDigest for files.
func hashCodeFiles(files []guard.File) string {
	var versions []string
	for _, f := range files {
		if guard.IsCode(f.Name()) && !guard.IsTest(f.Name()) {
			versions = append(versions, f.Name(), f.NewViolation("", "").Content)
		}
	}
	if len(versions) == 0 {
		return ""
	}
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", versions)))
}

func rankViolation(h guard.Violation) int {
	switch {
	case !h.BlocksPush():
		return 0
	case h.HistoryOnly:
		return 1
	}
	return 2
}

// listCheckCommands returns the commands whose scripts the guards protect.
func (s *Scanner) listCheckCommands() []string {
	commands := slices.Clone(s.Commands)
	for _, file := range s.AgentFiles {
		commands = append(commands, shellescape.Quote("./"+file))
	}
	return commands
}

// matchesApprovedChange reports whether the head's tree equals the approved change replayed on the head's base commit.
// Line numbers are ignored; content, file modes and the location of each change must match.
func (s *Scanner) matchesApprovedChange(ctx context.Context, r *job.Record) (bool, error) {
	approved := r.Review.ApprovedCommit
	if approved == "" || approved == r.Head {
		return false, nil
	}
	if missing, err := s.Git.ListMissingObjects(ctx, []string{approved, r.Review.BaseCommit}); err != nil || len(missing) > 0 {
		return false, err
	}
	expected, err := s.Git.ResolveTree(ctx, approved)
	if err != nil {
		return false, err
	}
	if r.Review.BaseCommit != r.BaseCommit {
		var conflicts []string
		if expected, conflicts, err = s.Git.ReplayChange(ctx, r.Review.BaseCommit, expected, r.BaseCommit); err != nil || len(conflicts) > 0 {
			return false, err
		}
	}
	actual, err := s.Git.ResolveTree(ctx, r.Head)
	return actual == expected, err
}

// ListBlockedChanges returns the unpushed changes that cause the violations in r.Guards.
func (s *Scanner) ListBlockedChanges(ctx context.Context, r *job.Record) (changes []git.BlobChange, err error) {
	diff, err := s.loadGuardDiff(ctx, r)
	if err != nil {
		return nil, err
	}
	leaks, err := s.findLeaks(ctx, r, diff)
	for _, l := range leaks {
		if slices.ContainsFunc(r.Guards.Violations, s.redactViolation(l.violation).IsEquivalent) {
			changes = append(changes, l.change)
		}
	}
	return changes, err
}
