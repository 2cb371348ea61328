package jobrepo

import (
	"context"
	"strings"
	"testing"

	"github.com/drover/drover/internal/claim"
	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/job"
)

type singleRefRemote struct {
	claim.Remote
	name string
}

func (r singleRefRemote) Fetch(context.Context) (map[string]git.Ref, error) {
	return map[string]git.Ref{r.name: {ID: "1"}}, nil
}

func TestCheckRefs_FindsDirectoryFileConflicts(t *testing.T) {
	for ref, expectsConflict := range map[string]bool{
		"refs/heads/bots": true, "refs/heads/bots/drover": true,
		"refs/heads/drover-claims": true, "refs/heads/drover-claims/7/old": true, "refs/drover/claims": true, "refs/drover/claims/7/old": true,
		"refs/heads/drover": false, "refs/heads/bots/drover-old": false, "refs/heads/bots/drover/notes": false, "refs/heads/drover-claims/notes": false,
	} {
		snapshot, err := (&claim.Manager{Remote: singleRefRemote{name: ref}}).FetchSnapshot(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		err = CheckRefs(snapshot, "bots/drover/{issue}-{slug}")
		if actual := err != nil && strings.Contains(err.Error(), "--delete "+strings.TrimPrefix(ref, "refs/heads/")+"`"); actual != expectsConflict {
			t.Errorf("%s: expected conflict %t, actual error %v", ref, expectsConflict, err)
		}
	}
}

func TestBranchName_SkipsBranchDirectoryPrefix(t *testing.T) {
	branches := map[string]string{"drover/7-cart/old": "1"}
	record := &job.Record{Issue: "7", Title: "Cart", AttemptStats: job.AttemptStats{Attempt: 1}}
	actual := job.BranchPattern("drover/{issue}-{slug}").GenerateName(record, func(name string) bool { return job.IsBranchNameTaken(name, branches) })
	if expected := "drover/7-cart-2"; actual != expected {
		t.Errorf("expected %q, actual %q", expected, actual)
	}
}
