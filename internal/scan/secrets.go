package scan

import (
	"bytes"
	"context"
	"io"
	"slices"
	"strings"

	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/guard"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/secret"
)

const (
	// Files are scanned in chunks, which overlap by more than the length of the longest secret.
	chunkSize, chunkOverlap = 1 << 20, 16 << 10
)

// leak is content in an unpushed commit that must not be pushed.
type leak struct {
	violation guard.Violation
	change    git.BlobChange
}

// findLeaks scans every unpushed commit, because content that a later commit removes would still be pushed.
func (s *Scanner) findLeaks(ctx context.Context, r *job.Record, diff *guardDiff) ([]leak, error) {
	all, err := s.Git.ListBlobChanges(ctx, r.Head, r.ListPublishedCommits())
	if err != nil {
		return nil, err
	}
	leaks, err := s.findSecretLeaks(ctx, r, all)
	if err != nil {
		return nil, err
	}
	pathLeaks, err := s.findPathLeaks(ctx, r, diff, all)
	if err != nil {
		return nil, err
	}
	leaks = append(pathLeaks, leaks...)
	definitions := slices.DeleteFunc(all, func(c git.BlobChange) bool { return !guard.IsCI(c.Path) })
	if len(definitions) == 0 {
		return leaks, nil
	}
	// The other guards check the head's CI definitions. This loop reports their intermediate versions.
	final, err := s.Git.ListFiles(ctx, r.Head, listPaths(definitions)...)
	for _, c := range definitions {
		inHead := slices.ContainsFunc(final, func(f git.Entry) bool { return f.ID == c.New })
		approved := slices.ContainsFunc(r.Guards.Approved, func(h guard.Violation) bool { return strings.HasSuffix(h.Content, c.New) })
		if !inHead && !approved {
			leaks = append(leaks, leak{guard.Violation{Kind: guard.CI, Path: c.Path, Content: c.New, HistoryOnly: true}, c})
		}
	}
	return leaks, err
}

func listPaths(changes []git.BlobChange) []string {
	paths := make([]string, len(changes))
	for i, c := range changes {
		paths[i] = c.Path
	}
	return paths
}

func (s *Scanner) findSecretLeaks(ctx context.Context, r *job.Record, all []git.BlobChange) ([]leak, error) {
	found, err := s.scanBlobs(ctx, all, func(c git.BlobChange) string { return c.New })
	if err != nil {
		return nil, err
	}
	changes := slices.DeleteFunc(slices.Clone(all), func(c git.BlobChange) bool { return len(found[c]) == 0 })
	if len(changes) == 0 {
		return nil, nil
	}
	preexisting, err := s.findPreexistingSecrets(ctx, all, changes)
	if err != nil {
		return nil, err
	}
	final, err := s.findCommitSecrets(ctx, r.Head, changes)
	if err != nil {
		return nil, err
	}
	var leaks []leak
	for _, c := range changes {
		for _, m := range found[c] {
			if !preexisting[m.Value] {
				leaks = append(leaks, leak{guard.Violation{
					Kind: guard.Secret, Path: c.Path, Line: m.Line, Detail: m.Rule,
					Content: guard.Fingerprint(s.Salt, m.Value), HistoryOnly: !final[c.Path+"\x00"+m.Value],
				}, c})
			}
		}
	}
	return leaks, nil
}

// findPreexistingSecrets returns the secret values that the changed files contained before the job's unpushed commits,
// such as a fake key in a test. The job did not introduce these values.
func (s *Scanner) findPreexistingSecrets(ctx context.Context, all, changes []git.BlobChange) (map[string]bool, error) {
	// Exclude file versions that the job wrote.
	originals := slices.DeleteFunc(slices.Clone(all), func(c git.BlobChange) bool {
		return c.Old == "" || slices.ContainsFunc(all, func(o git.BlobChange) bool { return o.New == c.Old }) ||
			!slices.ContainsFunc(changes, func(o git.BlobChange) bool { return o.Path == c.Path })
	})
	found, err := s.scanBlobs(ctx, originals, func(c git.BlobChange) string { return c.Old })
	preexisting := map[string]bool{}
	for _, matches := range found {
		for _, m := range matches {
			preexisting[m.Value] = true
		}
	}
	return preexisting, err
}

// findCommitSecrets returns the secrets in the changed files at commit, keyed by path + NUL + value.
func (s *Scanner) findCommitSecrets(ctx context.Context, commit string, changes []git.BlobChange) (map[string]bool, error) {
	secrets := map[string]bool{}
	err := git.ReadFiles(ctx, s.Git, commit, listPaths(changes), func(path string, content io.Reader) error {
		matches, err := s.scanContent(path, content)
		for _, m := range matches {
			secrets[path+"\x00"+m.Value] = true
		}
		return err
	})
	return secrets, err
}

func (s *Scanner) scanBlobs(ctx context.Context, changes []git.BlobChange, blob func(git.BlobChange) string) (map[git.BlobChange][]secret.Match, error) {
	ids := make([]string, len(changes))
	for i, c := range changes {
		ids[i] = blob(c)
	}
	found := map[git.BlobChange][]secret.Match{}
	return found, s.Git.ReadBlobs(ctx, ids, func(i int, content io.Reader) (err error) {
		found[changes[i]], err = s.scanContent(changes[i].Path, content)
		return err
	})
}

func (s *Scanner) scanContent(path string, content io.Reader) ([]secret.Match, error) {
	var matches []secret.Match
	var text bytes.Buffer
	for lines := 0; ; {
		n, err := text.ReadFrom(io.LimitReader(content, chunkSize))
		if err != nil {
			return nil, err
		}
		for _, m := range s.Secrets.Find(path, text.String()) {
			m.Line += lines
			matches = append(matches, m)
		}
		if n < chunkSize {
			return matches, nil
		}
		lines += bytes.Count(text.Next(text.Len()-chunkOverlap), []byte("\n"))
	}
}
