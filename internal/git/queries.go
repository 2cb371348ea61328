package git

import (
	"cmp"
	"context"
	"io"
	"slices"
)

// The functions of this file combine Mirror's methods. They take interfaces, so that they also work on a fake.

// DeltaLister is the part of Mirror that ListChangedPaths uses.
type DeltaLister interface {
	ListDeltas(ctx context.Context, from, to string) ([]Delta, error)
}

// ListChangedPaths returns the paths that differ between from and to. A renamed file has its new path.
func ListChangedPaths(ctx context.Context, repository DeltaLister, from, to string) ([]string, error) {
	deltas, err := repository.ListDeltas(ctx, from, to)
	paths := make([]string, len(deltas))
	for i, delta := range deltas {
		paths[i] = cmp.Or(delta.New.Path, delta.Old.Path)
	}
	return paths, err
}

// MergeBaseFinder is the part of Mirror that IsAncestor uses.
type MergeBaseFinder interface {
	FindMergeBase(ctx context.Context, a, b string) (string, error)
}

// IsAncestor reports whether tip is ancestor or descends from it.
func IsAncestor(ctx context.Context, repository MergeBaseFinder, ancestor, tip string) (bool, error) {
	mergeBase, err := repository.FindMergeBase(ctx, ancestor, tip)
	return mergeBase == ancestor, err
}

// TreeReader is the part of Mirror that ReadFiles uses.
type TreeReader interface {
	ListFiles(ctx context.Context, tree string, paths ...string) ([]Entry, error)
	ReadBlobs(ctx context.Context, ids []string, read func(i int, content io.Reader) error) error
}

// ReadFiles calls read for each regular file of tree at or below paths.
func ReadFiles(ctx context.Context, repository TreeReader, tree string, paths []string, read func(path string, content io.Reader) error) error {
	files, err := repository.ListFiles(ctx, tree, paths...)
	if err != nil {
		return err
	}
	files = slices.DeleteFunc(files, func(f Entry) bool { return !f.IsRegular() })
	ids := make([]string, len(files))
	for i, f := range files {
		ids[i] = f.ID
	}
	return repository.ReadBlobs(ctx, ids, func(i int, content io.Reader) error { return read(files[i].Path, content) })
}
