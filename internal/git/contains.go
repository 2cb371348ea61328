package git

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"
)

// maxCherryPickCandidates limits the earlier commits of a branch that ContainsChange compares with a change.
const maxCherryPickCandidates = 20

// ContainsChange reports whether tip has the change from the commit from to the commit to: by ancestry, or
// because replaying it onto tip or onto an earlier commit adds nothing, as after a squash or a cherry-pick.
func (m *Mirror) ContainsChange(ctx context.Context, tip, from, to string) (bool, error) {
	containingCommit, err := m.cache.getOrCompute([]string{tip, from, to}, []string{"contains"}, func() (string, error) { return m.findContainingCommit(ctx, tip, from, to) })
	return containingCommit != "", err
}

func (m *Mirror) findContainingCommit(ctx context.Context, tip, from, to string) (string, error) {
	if common, err := m.FindMergeBase(ctx, tip, to); err != nil || common == to {
		return common, err
	}
	candidates, err := m.listCherryPickCandidates(ctx, tip, from, to)
	if err != nil {
		return "", err
	}
	for _, candidate := range append([]string{tip}, candidates...) {
		merged, conflicts, err := m.ReplayChange(ctx, from, to+"^{tree}", candidate)
		if err != nil {
			return "", err
		}
		if tree, err := m.ResolveTree(ctx, candidate); err != nil || tree == merged && len(conflicts) == 0 {
			return candidate, err
		}
	}
	return "", nil
}

// listCherryPickCandidates lists the commits of tip that touch the change's files, oldest first, from a day before
// the commit to. A later edit of the same lines hides a cherry-pick at tip, but not at the commit that made it.
func (m *Mirror) listCherryPickCandidates(ctx context.Context, tip, from, to string) ([]string, error) {
	paths, err := m.git.run(ctx, "diff-tree", "-r", "--name-only", "-z", from, to)
	if err != nil {
		return nil, err
	}
	committedAt, err := m.git.run(ctx, "log", "-1", "--format=%ct", to, "--")
	if err != nil {
		return nil, err
	}
	timestamp, err := strconv.ParseInt(committedAt, 10, 64)
	if err != nil {
		return nil, err
	}
	pathspec := slices.DeleteFunc(splitNUL(paths), func(path string) bool { return strings.Contains(path, "\n") })
	since := time.Unix(timestamp, 0).Add(-24 * time.Hour).Format(time.RFC3339)
	out, err := m.git.withEnv("GIT_LITERAL_PATHSPECS=1").runWithInput(ctx, "--\n"+strings.Join(pathspec, "\n"), "rev-list", "--reverse", "--since="+since, tip, "^"+to, "--stdin")
	commits := strings.Fields(out)
	return commits[:min(len(commits), maxCherryPickCandidates)], err
}

// FindCommitBySubject returns the newest commit of tip whose subject ends in suffix, or "".
func (m *Mirror) FindCommitBySubject(ctx context.Context, tip, suffix string) (string, error) {
	out, err := m.runCached(ctx, []string{tip}, "log", "--format=%H %s", "--fixed-strings", "--grep="+suffix, tip, "--")
	for line := range strings.SplitSeq(out, "\n") {
		if id, subject, _ := strings.Cut(line, " "); strings.HasSuffix(subject, suffix) {
			return id, err
		}
	}
	return "", err
}

// maxSeriesLength limits the commits that FindSeriesBase reads.
const maxSeriesLength = 200

// FindSeriesBase returns the nearest first-parent ancestor of last whose subject does not end in suffix, or "" if it finds none.
func (m *Mirror) FindSeriesBase(ctx context.Context, last, suffix string) (string, error) {
	out, err := m.runCached(ctx, []string{last}, "log", "--first-parent", "--skip=1", "--max-count="+strconv.Itoa(maxSeriesLength), "--format=%H %s", last, "--")
	for line := range strings.SplitSeq(out, "\n") {
		if id, subject, _ := strings.Cut(line, " "); !strings.HasSuffix(subject, suffix) {
			return id, err
		}
	}
	return "", err
}
