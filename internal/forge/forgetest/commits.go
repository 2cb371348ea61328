package forgetest

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// commitWriter creates commits without a git subprocess, which would dominate the cost of a test on a fake forge. Its
// trees have no subdirectories.
type commitWriter struct {
	objectsByID   map[string][]byte            // the loose objects, compressed
	blobsByCommit map[string]map[string]string // the blob IDs by file name
}

// commitTime is constant, so that the tests of a process create the same commits, and share the results that gitserver caches.
var commitTime = time.Now()

// compressorPool saves an allocation of about 1 MB for each object.
var compressorPool = sync.Pool{New: func() any { return zlib.NewWriter(nil) }}

// addObject stores an object in memory, and returns its ID.
func (w *commitWriter) addObject(kind, content string) string {
	object := fmt.Appendf(nil, "%s %d\x00%s", kind, len(content), content)
	id := fmt.Sprintf("%x", sha1.Sum(object))
	var stream bytes.Buffer
	compressor := compressorPool.Get().(*zlib.Writer)
	defer compressorPool.Put(compressor)
	compressor.Reset(&stream)
	_, _ = compressor.Write(object) // writing to a buffer cannot fail
	_ = compressor.Close()
	w.objectsByID[id] = stream.Bytes()
	return id
}

// addCommit returns a commit that adds file, unless file is "", to parent, which is "" or an earlier result.
func (w *commitWriter) addCommit(parent, message, file, text string) string {
	blobs := map[string]string{}
	if maps.Copy(blobs, w.blobsByCommit[parent]); file != "" {
		blobs[file] = w.addObject("blob", text)
	}
	var tree strings.Builder
	for _, name := range slices.Sorted(maps.Keys(blobs)) {
		id, _ := hex.DecodeString(blobs[name]) // addObject encoded the ID
		fmt.Fprintf(&tree, "100644 %s\x00%s", name, id)
	}
	header := "tree " + w.addObject("tree", tree.String()) + "\n"
	if parent != "" {
		header += "parent " + parent + "\n"
	}
	signature := fmt.Sprintf("writer <writer@example.invalid> %d +0000", commitTime.Unix())
	commit := w.addObject("commit", fmt.Sprintf("%sauthor %s\ncommitter %[2]s\n\n%s\n", header, signature, message))
	w.blobsByCommit[commit] = blobs
	return commit
}

// writeBranches writes the objects that gitDir lacks, and then sets the branches in commitsByBranch.
func (w *commitWriter) writeBranches(gitDir string, commitsByBranch map[string]string) error {
	var errs []error
	writeFile := func(path string, content []byte) {
		errs = append(errs, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path+".lock", content, 0o644), os.Rename(path+".lock", path))
	}
	for id, object := range w.objectsByID {
		path := filepath.Join(gitDir, "objects", id[:2], id[2:])
		if _, err := os.Stat(path); err != nil {
			writeFile(path, object)
		}
	}
	for branch, commit := range commitsByBranch {
		writeFile(filepath.Join(gitDir, "refs", "heads", branch), []byte(commit+"\n"))
	}
	return errors.Join(errs...)
}

// CommitFile implements TestForge.
func (c *Clone) CommitFile(parent, file, text string) string {
	return c.commits.addCommit(parent, "Write "+file, file, text)
}

// PushCommits implements TestForge.
func (c *Clone) PushCommits(commitsByBranch map[string]string) {
	c.t.Helper()
	err := c.commits.writeBranches(filepath.Join(c.dir, ".git"), commitsByBranch)
	if c.onPush != nil {
		err = errors.Join(err, c.commits.writeBranches(c.originDir, commitsByBranch))
	}
	switch {
	case err != nil:
		c.t.Fatal(err)
	case c.onPush != nil:
		c.onPush()
	default:
		// Gitea makes the first branch that it receives the default branch.
		branches := slices.DeleteFunc(slices.Sorted(maps.Keys(commitsByBranch)), func(branch string) bool { return branch == "main" })
		if commitsByBranch["main"] != "" {
			branches = slices.Insert(branches, 0, "main")
		}
		c.RunGit(append([]string{"push", "origin"}, branches...)...)
	}
}
