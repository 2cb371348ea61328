package git

import (
	"fmt"
	"strings"
)

// RefConflictError is a ref on the remote that prevents others from being created: a ref's name cannot also be a directory of refs.
type RefConflictError struct {
	Existing string // the ref's full name
	Needed   string // describes the refs that cannot be created
}

func (e *RefConflictError) Error() string {
	name, isBranch := strings.CutPrefix(e.Existing, "refs/heads/")
	kind := "ref"
	if isBranch {
		kind = "branch"
	}
	return fmt.Sprintf("the remote has a %[1]s named %[2]s, so git cannot create %[3]s: rename that %[1]s, or delete it with `git push origin --delete %[2]s`", kind, name, e.Needed)
}
