package workspace

import (
	"context"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/drover/drover/internal/job"
)

// selector decides which untracked files of a workspace are committed, and records why the others are omitted.
type selector struct {
	workspace  *Workspace
	setupFiles map[string]bool
	// editedCopies are the files of workspace.copy that the agent changed.
	editedCopies []job.OmittedFile
}

// newSelector must be called while the files of workspace.copy are still there.
func (w *Workspace) newSelector() *selector {
	s := &selector{workspace: w, setupFiles: w.loadSetupFiles()}
	for _, name := range w.state.CopiedFiles {
		if w.isModifiedByAgent(name) {
			s.editedCopies = append(s.editedCopies, job.OmittedFile{Path: name, Reason: job.OmittedCopy})
		}
	}
	return s
}

func (w *Workspace) isModifiedByAgent(name string) bool {
	info, err := os.Lstat(path.Join(w.Dir(), name))
	return err == nil && info.ModTime().After(w.state.OwnedAt)
}

// shouldCommit reports whether a new file that git does not ignore is committed.
func (s *selector) shouldCommit(root *os.Root, name string) bool {
	w := s.workspace
	return !s.setupFiles[name] && !w.isMovedCopy(name) && !w.manifest.hasArtifactContent(root, name)
}

// classifyOmission returns the reason that the untracked file name is not committed by default.
func (s *selector) classifyOmission(root *os.Root, name string) job.OmissionReason {
	switch w := s.workspace; {
	case w.manifest.hasArtifactName(name) || w.manifest.hasArtifactContent(root, name):
		return job.OmittedArtifact
	case w.isMovedCopy(name):
		return job.OmittedCopy
	case s.setupFiles[name]:
		return job.OmittedSetupOutput
	}
	return job.OmittedIgnored
}

// resolveUntracked returns added plus the ignored files that the agent staged, as with `git add -f`, and the other
// files that the agent wrote, which are omitted.
func (s *selector) resolveUntracked(ctx context.Context, root *os.Root, added []string) ([]string, []job.OmittedFile, error) {
	w := s.workspace
	entries, err := w.manifest.listUntracked(w.Dir())
	if err != nil {
		return nil, nil, err
	}
	committed := toSet(added)
	var staged map[string]bool
	omitted := slices.Clone(s.editedCopies)
	for _, entry := range entries {
		files, err := listFiles(w.Dir(), entry)
		if err != nil {
			return nil, nil, err
		}
		var skipped []job.OmittedFile
		for _, name := range files {
			if committed[name] || s.setupFiles[name] && !w.isModifiedByAgent(name) || slices.Contains(strings.Split(name, "/"), ".git") {
				continue
			}
			reason := s.classifyOmission(root, name)
			canForce := reason == job.OmittedIgnored || reason == job.OmittedSetupOutput
			if canForce && staged == nil {
				staged = toSet(w.worktree.ListStagedPaths(ctx))
			}
			if canForce && staged[name] {
				added = append(added, name)
			} else {
				skipped = append(skipped, job.OmittedFile{Path: name, Reason: reason})
			}
		}
		omitted = append(omitted, groupByDirectory(skipped)...)
	}
	return added, omitted, ctx.Err()
}

// maxListedFiles is the most omitted files of one untracked directory that are listed one by one.
const maxListedFiles = 3

// groupByDirectory replaces many files that are omitted for one reason by the deepest directory that holds them all.
func groupByDirectory(files []job.OmittedFile) (grouped []job.OmittedFile) {
	for _, reason := range job.OmissionReasons {
		group := slices.DeleteFunc(slices.Clone(files), func(f job.OmittedFile) bool { return f.Reason != reason })
		if len(group) > maxListedFiles {
			dir := path.Dir(group[0].Path)
			for !strings.HasPrefix(group[len(group)-1].Path, dir+"/") { // group is in directory walk order
				dir = path.Dir(dir)
			}
			group = []job.OmittedFile{{Path: dir + "/", Reason: reason}}
		}
		grouped = append(grouped, group...)
	}
	return grouped
}

func toSet(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}
