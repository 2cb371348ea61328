package claim

import (
	"path"
	"slices"
	"strings"

	"github.com/drover/drover/internal/git"
)

// findConflictingRefs returns the refs whose name is a parent directory of a claim ref, or is nested below a claim
// ref.
func findConflictingRefs(refs map[string]git.Ref) (conflicts []string) {
	for name := range refs {
		for _, prefix := range []string{refPrefix, branchPrefix} {
			rest, hasPrefix := strings.CutPrefix(name, prefix)
			directory, _, isNested := strings.Cut(rest, "/")
			if _, isClaim := parseIssueKey(directory); name == path.Clean(prefix) || hasPrefix && isNested && isClaim {
				conflicts = append(conflicts, name)
			}
		}
	}
	slices.Sort(conflicts)
	return conflicts
}

// CheckRefs returns an error if a ref in the snapshot conflicts with claim refs. Claim branches are checked even if
// unused, since only a rejected push shows that the remote requires them.
func (s Snapshot) CheckRefs() error {
	if len(s.conflictingRefs) == 0 {
		return nil
	}
	return &git.RefConflictError{Existing: s.conflictingRefs[0], Needed: "drover's claims"}
}
