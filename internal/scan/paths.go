package scan

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/guard"
	"github.com/drover/drover/internal/job"
)

// findPathLeaks returns the unpushed changes that must not be pushed because of their path.
func (s *Scanner) findPathLeaks(ctx context.Context, r *job.Record, diff *guardDiff, changes []git.BlobChange) ([]leak, error) {
	additions, err := s.Git.ListAdditions(ctx, r.Head, r.ListPublishedCommits())
	if err != nil {
		return nil, err
	}
	filtered, err := s.findFilteredChanges(ctx, r, diff, slices.Concat(changes, additions))
	return append(filtered, s.findSecretNames(diff, additions)...), err
}

// findSecretNames returns the additions whose path contains a secret that appears in no path of the base.
func (s *Scanner) findSecretNames(diff *guardDiff, additions []git.BlobChange) (leaks []leak) {
	for _, c := range additions {
		for _, m := range s.Secrets.FindInPath(c.Path) {
			if !slices.ContainsFunc(slices.Collect(maps.Keys(diff.diff.Base.Versions)), func(path string) bool { return strings.Contains(path, m.Value) }) {
				leaks = append(leaks, leak{guard.Violation{
					Kind: guard.Secret, Path: c.Path, Detail: m.Rule + ", in the file name",
					Content: guard.Fingerprint(s.Salt, c.Path), HistoryOnly: diff.diff.Head.Versions[c.Path] == "",
				}, c})
			}
		}
	}
	return leaks
}

// findFilteredChanges returns the changes under a git filter that drover does not run, which were committed unfiltered.
func (s *Scanner) findFilteredChanges(ctx context.Context, r *job.Record, diff *guardDiff, changes []git.BlobChange) (leaks []leak, err error) {
	if len(changes) == 0 || !diff.diff.Base.MayUseFilter() && !diff.diff.Head.MayUseFilter() {
		return nil, diff.err
	}
	filters := map[string]string{}
	// Restoring a version that the remote already has at the same path leaks nothing.
	isPublished := map[git.BlobChange]bool{}
	for _, commit := range append(r.ListPublishedCommits(), r.Head) {
		found, err := s.Git.FindFilters(ctx, commit, listPaths(changes))
		if err != nil {
			return nil, err
		}
		maps.Copy(filters, found)
	}
	if len(filters) == 0 {
		return nil, nil
	}
	for _, commit := range r.ListPublishedCommits() {
		entries, err := s.Git.ListFiles(ctx, commit)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			isPublished[git.BlobChange{Path: entry.Path, New: entry.ID}] = true
		}
	}
	for _, c := range changes {
		if filters[c.Path] != "" && !isPublished[git.BlobChange{Path: c.Path, New: c.New}] {
			leaks = append(leaks, leak{guard.Violation{
				Kind: guard.GitFilter, Path: c.Path, Detail: filters[c.Path],
				Content: guard.Fingerprint(s.Salt, c.New), HistoryOnly: !strings.HasSuffix(diff.diff.Head.Versions[c.Path], c.New),
			}, c})
		}
	}
	return leaks, nil
}

// redactViolation redacts secrets in h for storage in a claim. The path is converted to valid UTF-8, so that h still
// matches its approval after JSON encoding.
func (s *Scanner) redactViolation(h guard.Violation) guard.Violation {
	h.Path, h.Detail = strings.ToValidUTF8(s.Secrets.RedactPath(h.Path), "\uFFFD"), s.Secrets.Redact(h.Detail)
	return h
}
