package fake

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/drover/drover/internal/git"
)

const regularMode = "100644"

// Files maps the paths of a tree to their contents.
type Files map[string]string

// ListPaths returns the sorted paths.
func (f Files) ListPaths() []string { return slices.Sorted(maps.Keys(f)) }

// HasFile reports whether path exists.
func (f Files) HasFile(path string) bool {
	_, exists := f[path]
	return exists
}

// ContainsText reports whether any file contains text.
func (f Files) ContainsText(text string) bool {
	return slices.ContainsFunc(f.ListPaths(), func(path string) bool { return strings.Contains(f[path], text) })
}

// Commit is a git commit.
type Commit struct {
	ID, Tree string
	Parents  []string
	Message  string
	Author   string
	// AuthoredAt has a resolution of one second, and is kept by a rebase.
	AuthoredAt time.Time
}

// Subject returns the first line of the message.
func (c Commit) Subject() string {
	subject, _, _ := strings.Cut(c.Message, "\n")
	return subject
}

// IsMerge reports whether c has several parents.
func (c Commit) IsMerge() bool { return len(c.Parents) > 1 }

// IsGenerated reports whether the message has drover's trailer.
func (c Commit) IsGenerated() bool { return strings.Contains(c.Message, git.AddTrailer("")) }

// GetRecordText returns the text of a commit from Git.WriteRecordCommit, and "" for any other commit.
func (c Commit) GetRecordText() string {
	if text, isRecord := strings.CutPrefix(c.Message, recordPrefix); isRecord {
		return text
	}
	return ""
}

// tree maps the paths of all files, at any depth, to their entries. A stored tree is immutable.
type tree map[string]git.Entry

// Objects is a content-addressed store of blobs, trees and commits. An ID that names a tree may also name a commit. An
// unknown ID reads as the zero value.
type Objects struct {
	blobs, trees, commits sync.Map
}

func hashObject(parts ...string) string {
	hash := sha256.New()
	for _, part := range parts {
		_, _ = io.WriteString(hash, part+"\x00")
	}
	return hex.EncodeToString(hash.Sum(nil)[:20])
}

func loadObject[T any](objects *sync.Map, id string) T {
	value, _ := objects.Load(id)
	object, _ := value.(T)
	return object
}

func (o *Objects) writeBlob(content string) string {
	id := hashObject("blob", content)
	o.blobs.LoadOrStore(id, content)
	return id
}

func (o *Objects) readBlob(id string) string { return loadObject[string](&o.blobs, id) }

func (o *Objects) writeTree(entries tree) string {
	parts := []string{"tree"}
	for _, path := range slices.Sorted(maps.Keys(entries)) {
		parts = append(parts, path, entries[path].Version())
	}
	id := hashObject(parts...)
	o.trees.LoadOrStore(id, entries)
	return id
}

// ResolveTree returns the ID of the tree of id.
func (o *Objects) ResolveTree(id string) string { return cmp.Or(o.GetCommit(id).Tree, id) }

func (o *Objects) readTree(id string) tree { return loadObject[tree](&o.trees, o.ResolveTree(id)) }

// editTree returns the tree of id with entries added or replaced. An entry with mode "0" or no mode is removed.
func (o *Objects) editTree(id string, entries ...git.Entry) string {
	edited := tree{}
	maps.Copy(edited, o.readTree(id))
	for _, entry := range entries {
		if edited[entry.Path] = entry; entry.Mode == "0" || entry.Mode == "" {
			delete(edited, entry.Path)
		}
	}
	return o.writeTree(edited)
}

// ReadFiles returns a copy of the files of the tree id.
func (o *Objects) ReadFiles(id string) Files {
	files := Files{}
	for path, entry := range o.readTree(id) {
		files[path] = o.readBlob(entry.ID)
	}
	return files
}

// WriteFiles stores files as a tree. A file has its mode in modes, or else its mode in the tree original.
func (o *Objects) WriteFiles(files Files, original string, modes map[string]string) string {
	previous, entries := o.readTree(original), tree{}
	for path, content := range files {
		id := previous[path].ID
		if id == "" || o.readBlob(id) != content {
			id = o.writeBlob(content)
		}
		entries[path] = git.Entry{Mode: cmp.Or(modes[path], previous[path].Mode, regularMode), ID: id, Path: path}
	}
	return o.writeTree(entries)
}

// WriteCommit stores c and returns its ID, which depends on the current second. AuthoredAt defaults to that second.
func (o *Objects) WriteCommit(c Commit) string {
	now := time.Now().Truncate(time.Second)
	c.AuthoredAt, c.Parents = cmp.Or(c.AuthoredAt, now), slices.Clone(c.Parents)
	c.ID = hashObject("commit", c.Tree, c.Message, c.Author, fmt.Sprint(c.Parents, c.AuthoredAt.Unix(), now.Unix()))
	o.commits.LoadOrStore(c.ID, c)
	return c.ID
}

// rewriteCommit stores a commit with the author and message of original.
func (o *Objects) rewriteCommit(original Commit, treeID string, parents ...string) string {
	original.Tree, original.Parents = treeID, parents
	return o.WriteCommit(original)
}

// GetCommit returns the commit id.
func (o *Objects) GetCommit(id string) Commit { return loadObject[Commit](&o.commits, id) }

// ListCommits lists the commits that are reachable from head and not from excluded, parents first.
func (o *Objects) ListCommits(head string, excluded ...string) (commits []Commit) {
	seen := map[string]bool{}
	var visit func(id string)
	visit = func(id string) {
		if seen[id] {
			return
		}
		seen[id] = true
		if c := o.GetCommit(id); c.ID != "" {
			for _, parent := range c.Parents {
				visit(parent)
			}
			commits = append(commits, c)
		}
	}
	for _, id := range excluded {
		visit(id)
	}
	commits = nil
	visit(head)
	return commits
}

// ContainsCommit reports whether commit is head or an ancestor of head.
func (o *Objects) ContainsCommit(head, commit string) bool {
	return slices.ContainsFunc(o.ListCommits(head), func(c Commit) bool { return c.ID == commit })
}

// listMergeBases lists the common ancestors of a and b that are not ancestors of another common ancestor.
func (o *Objects) listMergeBases(a, b string) (bases []string) {
	isCommon, isAncestor := map[string]bool{}, map[string]bool{}
	for _, c := range o.ListCommits(b) {
		isCommon[c.ID] = true
	}
	for _, c := range slices.Backward(o.ListCommits(a)) {
		if !isCommon[c.ID] {
			continue
		}
		if !isAncestor[c.ID] {
			bases = append(bases, c.ID)
		}
		for _, parent := range c.Parents {
			isAncestor[parent] = true
		}
	}
	return bases
}

// FindMergeBase returns the best common ancestor of two commits, or "" if they have none.
func (o *Objects) FindMergeBase(a, b string) string { return cmp.Or(o.listMergeBases(a, b)...) }
