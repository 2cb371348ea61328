package scan

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/drover/drover/internal/guard"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/textutil"
)

// guardDiff is a job's diff whose trees read their files on demand.
type guardDiff struct {
	diff guard.Diff
	// texts caches file content by version.
	texts map[string]string
	// err is the first error of an on-demand read. The guards' results are invalid if err is set.
	err error
}

// loadGuardDiff returns the diff of the job's branch in the form that the guards inspect.
func (s *Scanner) loadGuardDiff(ctx context.Context, r *job.Record) (*guardDiff, error) {
	deltas, err := s.Git.ListDeltas(ctx, r.BaseCommit, r.Head)
	if err != nil {
		return nil, err
	}
	entries, err := s.Git.ListFiles(ctx, r.BaseCommit)
	if err != nil {
		return nil, err
	}
	diff := &guardDiff{texts: map[string]string{}}
	diff.diff.Base = guard.Tree{
		Versions:  make(map[string]string, len(entries)),
		ReadTexts: func(versions []string) []string { return diff.readTexts(ctx, s.Git, versions) },
	}
	for _, entry := range entries {
		diff.diff.Base.Versions[entry.Path] = entry.Version()
	}
	for _, delta := range deltas {
		diff.diff.Files = append(diff.diff.Files, guard.File{OldPath: delta.Old.Path, Path: delta.New.Path, OldID: delta.Old.Version(), ID: delta.New.Version()})
	}
	diff.diff.Head = diff.diff.Base.ApplyFiles(diff.diff.Files)

	// Read the changed files, and the files that the guards are likely to request, in one batch.
	var reads []blobRead
	for i, delta := range deltas {
		f := &diff.diff.Files[i]
		if f.NeedsText() && delta.Old.IsRegular() {
			reads = append(reads, blobRead{f.OldID, guard.MaxTextBytes, func(text string, size int64) { f.Old, f.Truncated = text, size > guard.MaxTextBytes }})
		}
		if f.NeedsText() && delta.New.IsRegular() {
			reads = append(reads, blobRead{f.ID, guard.MaxTextBytes, func(text string, size int64) {
				f.New, f.Size, f.Truncated = text, size, f.Truncated || size > guard.MaxTextBytes
			}})
		} else if delta.New.IsRegular() {
			reads = append(reads, blobRead{f.ID, guard.PrefixBytes, func(text string, size int64) { f.New, f.Size = text, size }})
		}
	}
	for _, file := range slices.Concat([]string{".gitattributes", ".npmrc", "package.json", "Makefile"}, strings.Fields(strings.Join(s.listCheckCommands(), " "))) {
		if version := diff.diff.Base.Versions[strings.TrimPrefix(file, "./")]; strings.HasPrefix(version, "100") {
			reads = append(reads, blobRead{version: version, limit: guard.MaxTextBytes})
		}
	}
	return diff, diff.readBlobs(ctx, s.Git, reads)
}

// blobRead asks for up to limit bytes of a file's version. store, if set, receives the text and the file's size.
type blobRead struct {
	version string
	limit   int64
	store   func(text string, size int64)
}

func (g *guardDiff) readBlobs(ctx context.Context, repository Git, reads []blobRead) error {
	ids := make([]string, len(reads))
	for i, read := range reads {
		_, ids[i], _ = strings.Cut(read.version, " ")
	}
	return repository.ReadRawBlobs(ctx, ids, func(i int, content io.Reader) error {
		read := reads[i]
		data, err := io.ReadAll(io.LimitReader(content, read.limit))
		if err != nil {
			return err
		}
		remainderSize, err := io.Copy(io.Discard, content)
		text := textutil.Decode(data)
		if remainderSize == 0 || read.limit == guard.MaxTextBytes {
			g.texts[read.version] = text
		}
		if read.store != nil {
			read.store(text, int64(len(data))+remainderSize)
		}
		return err
	})
}

func (g *guardDiff) readTexts(ctx context.Context, repository Git, versions []string) []string {
	var reads []blobRead
	for _, version := range versions {
		if _, isCached := g.texts[version]; !isCached {
			reads = append(reads, blobRead{version: version, limit: guard.MaxTextBytes})
		}
	}
	if g.err == nil {
		g.err = g.readBlobs(ctx, repository, reads)
	}
	texts := make([]string, len(versions))
	for i, version := range versions {
		texts[i] = g.texts[version]
	}
	return texts
}
