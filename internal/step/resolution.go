package step

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/drover/drover/internal/conflict"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/prompt"
	"github.com/drover/drover/internal/textutil"
)

// maxResolvedFileBytes is the maximum size of a file that is compared line by line. Larger files are compared by blob
// ID.
const maxResolvedFileBytes = 4 << 20

// conflictedMerge is a merge into the job's branch that the fixer is to finish.
type conflictedMerge struct {
	result    job.Changeset // git's own result, with conflict markers, on the branch's head
	conflicts []string
	otherSide string // description of the merged side, for the fixer's prompt
	// branchIsSecond is set if the branch's lines are the second side of each conflict.
	branchIsSecond bool
}

// conflictedMerge returns the merge that the step resolves, which has no conflicts for any other step.
func (req Request) conflictedMerge() conflictedMerge {
	switch repair := req.Record.Repair; req.Step.Kind {
	case job.ResolveConflict:
		task := req.Record.Task(req.Step.TaskKey)
		return conflictedMerge{result: task.ConflictedChangeset(), conflicts: task.Conflicts, otherSide: fmt.Sprintf("the work on #%s", task.Issue)}
	case job.Fix:
		m := conflictedMerge{result: repair.ConflictedChangeset(), conflicts: repair.Conflicts, otherSide: otherSides[repair.Cause]}
		m.branchIsSecond = repair.Cause == job.BaseConflict && req.Record.Parent != nil // restack replays the branch onto its new base
		return m
	default:
		return conflictedMerge{}
	}
}

var otherSides = map[job.RepairCause]string{
	job.BaseConflict: "the base branch", job.PushConflict: "the commits that someone pushed", job.Conflict: "a specialist's work",
}

// formatInstructions describes the merge state of the working directory for the fixer. It returns "" if there is no
// conflict.
func (m conflictedMerge) formatInstructions() string {
	if len(m.conflicts) == 0 {
		return ""
	}
	branchSide, otherSide := "first", "second"
	if m.branchIsSecond {
		branchSide, otherSide = otherSide, branchSide
	}
	return fmt.Sprintf("\n\nThe working directory holds the result of merging %[1]s into this branch. HEAD is the branch before the merge, and git has no merge in progress. "+
		"The uncommitted changes that `git diff HEAD` shows come from %[1]s. Keep them: do not reset, stash or check out files, and do not merge again. "+
		"drover puts back any cleanly merged change that you undo. The %s side of each conflict is the branch's, and the %s comes from %[1]s. "+
		"A listed file with no markers was deleted or renamed on one side, or is binary: decide what becomes of it. These files conflict:\n\n%[4]s",
		m.otherSide, branchSide, otherSide, prompt.FormatCodeBlock("text", strings.Join(m.conflicts, "\n")))
}

// verifyResolution compares a finished call's files with the merge m. It restores the cleanly merged changes that the
// call reverted, and removes temporary files. It sets Failure if conflict markers or irreparable changes remain.
func (e *Executor) verifyResolution(ctx context.Context, key issue.Key, m conflictedMerge, result job.AgentResult) (job.AgentResult, error) {
	if len(m.conflicts) == 0 || result.Status != job.Done && result.Status != job.NoChange || result.Failure != "" {
		return result, nil
	}
	ctx = context.WithoutCancel(ctx) // the call's cost is already incurred, so an interruption must not discard the result
	ours, err := e.Git.ResolveTree(ctx, m.result.ParentCommit)
	if err != nil {
		return result, err
	}
	resolved := cmp.Or(result.Changeset.Tree, ours)
	v := resolutionVerifier{git: e.Git, merge: m}
	if err := v.compareTrees(ctx, ours, resolved); err != nil {
		return result, err
	}
	if len(v.edits) > 0 {
		if resolved, err = e.Git.EditTree(ctx, resolved, v.edits); err != nil {
			return result, err
		}
	}
	if len(v.restored) > 0 {
		e.Events.Warn(event.ResolutionWarning, key, "the fixer undid changes that had merged cleanly; drover put them back in {files}", textutil.FormatCodeSpans(v.restored))
	}
	if len(v.untouched) > 0 && len(v.problems) == 0 { // the untouched files have no conflict markers
		e.Events.Warn(event.ResolutionWarning, key, "the fixer did not edit {files}, which conflict with {source} as whole files: one side's change or deletion is dropped", textutil.FormatCodeSpans(v.untouched), m.otherSide)
	}
	if result.Changeset = (job.Changeset{}); resolved != ours {
		result.Changeset = job.Changeset{Tree: resolved, ParentCommit: m.result.ParentCommit}
	}
	result.OmittedFiles, result.Failure = job.MergeOmitted(result.OmittedFiles, v.temporary), e.Redactor.Redact(strings.Join(v.problems, "; "))
	return result, nil
}

// resolutionVerifier collects the problems in a conflict resolution, and the edits that repair them.
type resolutionVerifier struct {
	git   Git
	merge conflictedMerge

	edits     []git.Entry
	restored  []string
	untouched []string // conflicted, and left as git merged them
	temporary []job.OmittedFile
	problems  []string
}

// pathVersions holds the entries for path in the branch before the merge, in git's merge result and in the resolution.
// An absent entry is zero.
type pathVersions struct {
	path                   string
	ours, merged, resolved git.Entry
}

func (v *resolutionVerifier) compareTrees(ctx context.Context, ours, resolved string) error {
	incoming, err := v.git.ListDeltas(ctx, ours, v.merge.result.Tree)
	if err != nil {
		return err
	}
	edited, err := v.git.ListDeltas(ctx, v.merge.result.Tree, resolved)
	if err != nil {
		return err
	}
	oursEntries, mergedEntries := indexDeltas(incoming)
	beforeEdit, afterEdit := indexDeltas(edited)
	for _, name := range v.merge.conflicts {
		if _, wasEdited := afterEdit[name]; !wasEdited {
			beforeEdit[name], afterEdit[name] = mergedEntries[name], mergedEntries[name]
			v.untouched = append(v.untouched, name)
		}
	}
	for _, delta := range edited {
		// A file that the fixer moved to a new path still contains its changes.
		if _, isIncoming := oursEntries[delta.New.Path]; delta.Old.Path != "" && delta.New.Path != "" && delta.Old.Path != delta.New.Path && !isIncoming {
			delete(afterEdit, delta.Old.Path)
			beforeEdit[delta.New.Path] = delta.Old
			if entry, isIncoming := oursEntries[delta.Old.Path]; isIncoming {
				oursEntries[delta.New.Path] = entry
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(afterEdit)) {
		p := pathVersions{path: name, ours: beforeEdit[name], merged: beforeEdit[name], resolved: afterEdit[name]}
		if entry, isIncoming := oursEntries[name]; isIncoming {
			p.ours = entry
		}
		if err := v.comparePath(ctx, p); err != nil {
			return err
		}
	}
	return nil
}

// indexDeltas maps every path in deltas to its old entry and its new entry.
func indexDeltas(deltas []git.Delta) (before, after map[string]git.Entry) {
	before, after = map[string]git.Entry{}, map[string]git.Entry{}
	for _, delta := range deltas { // both maps get every path, with a zero entry where it is absent
		before[delta.New.Path], after[delta.Old.Path] = git.Entry{}, git.Entry{}
	}
	for _, delta := range deltas {
		before[delta.Old.Path], after[delta.New.Path] = delta.Old, delta.New
	}
	delete(before, "")
	delete(after, "")
	return before, after
}

func (v *resolutionVerifier) comparePath(ctx context.Context, p pathVersions) error {
	var absent git.Entry
	conflicted := slices.Contains(v.merge.conflicts, p.path)
	cleanlyMerged := !conflicted && p.merged != p.ours
	switch {
	case p.resolved != absent && conflict.IsDisplaced(p.path):
		v.problems = append(v.problems, "it left the temporary file "+textutil.FormatCodeSpan(p.path)+", which contains one side of a conflict")
	case p.merged == absent && p.ours == absent && conflict.IsTemporary(p.path, v.merge.conflicts):
		v.edits = append(v.edits, newRemovalEntry(p.resolved))
		v.temporary = append(v.temporary, job.OmittedFile{Path: p.path, Reason: job.OmittedMergeTempFile})
	case cleanlyMerged && p.merged == absent && p.resolved == p.ours:
		v.restoreEntry(newRemovalEntry(p.resolved))
	case cleanlyMerged && p.merged == absent:
		v.problems = append(v.problems, fmt.Sprintf("it brought back %s, which %s removed or renamed", textutil.FormatCodeSpan(p.path), v.merge.otherSide))
	case cleanlyMerged && (p.resolved == p.ours || p.resolved == absent):
		v.restoreEntry(p.merged)
	case p.resolved.IsRegular():
		return v.compareContent(ctx, p, conflicted)
	}
	return nil
}

func newRemovalEntry(entry git.Entry) git.Entry {
	return git.Entry{Mode: "0", ID: entry.ID, Path: entry.Path}
}

func (v *resolutionVerifier) restoreEntry(entry git.Entry) {
	v.edits, v.restored = append(v.edits, entry), append(v.restored, entry.Path)
}

func (v *resolutionVerifier) compareContent(ctx context.Context, p pathVersions, conflicted bool) error {
	texts, isText := make([]string, 3), true
	for i, entry := range []git.Entry{p.ours, p.merged, p.resolved} {
		if !entry.IsRegular() {
			continue
		}
		content, complete, err := v.git.ReadBlob(ctx, entry.ID, maxResolvedFileBytes)
		if err != nil {
			return err
		}
		texts[i], isText = content, isText && complete && !strings.Contains(content, "\x00")
	}
	ours, merged, resolved := texts[0], texts[1], texts[2]
	if conflict.HasMarkers(merged, resolved) {
		v.problems = append(v.problems, "it left conflict markers in "+textutil.FormatCodeSpan(p.path))
		return nil
	}
	repaired := p.resolved
	if p.ours.Mode != "" && p.merged.IsRegular() && p.resolved.Mode == p.ours.Mode {
		repaired.Mode = p.merged.Mode
	}
	// A conflict without markers concerns the entire file, so the fixer's version is accepted.
	if isText && p.ours.IsRegular() && p.merged.IsRegular() && (!conflicted || conflict.HasConflicts(merged)) {
		text, err := v.restoreBranchChanges(ctx, p.path, merged, conflict.Restore(ours, conflict.SelectSide(merged, !v.merge.branchIsSecond), resolved))
		if err != nil {
			return err
		}
		if text != resolved {
			id, err := v.git.WriteBlob(ctx, text)
			if repaired.ID = id; err != nil {
				return err
			}
		}
	}
	if repaired != p.resolved {
		v.restoreEntry(repaired)
	}
	return nil
}

// restoreBranchChanges restores the branch's cleanly merged changes to a conflicted file, which are lost if the fixer
// starts from the other side's version.
func (v *resolutionVerifier) restoreBranchChanges(ctx context.Context, path, merged, resolved string) (string, error) {
	commit, formerPath := conflict.FindSource(merged, v.merge.branchIsSecond)
	if commit == "" {
		return resolved, nil
	}
	if missing, err := v.git.ListMissingObjects(ctx, []string{commit}); err != nil || len(missing) > 0 { // another machine made the merge
		return resolved, err
	}
	entries, err := v.git.ListFiles(ctx, commit, cmp.Or(formerPath, path))
	if err != nil || len(entries) != 1 {
		return resolved, err
	}
	theirs, complete, err := v.git.ReadBlob(ctx, entries[0].ID, maxResolvedFileBytes)
	if err != nil || !complete {
		return resolved, err
	}
	return conflict.Restore(theirs, conflict.SelectSide(merged, v.merge.branchIsSecond), resolved), nil
}
