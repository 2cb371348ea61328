package job

import (
	"fmt"
	"strings"
	"testing"
)

func TestDecode_MigratesVersion1(t *testing.T) {
	const common = `"version": 1, "tenure": "L", "rev": 7, "issue": 2, "members": [{"issue": 2}], "base": "main", `
	const change = common + `"branch": "b", "tasks": [{"issue": 2}], `
	withProblem := func(text string) string {
		return change + fmt.Sprintf(`"parent": {"issue": 1, "trouble": %q, "decision": "wait"}`, text)
	}
	for name, c := range map[string]struct {
		fields  string
		kind    Kind
		problem ParentProblem
	}{
		"change":        {fields: change + `"pushed": "ab"`},
		"plan":          {fields: common + `"plan": {"due": true}`, kind: PlanJob},
		"partition":     {fields: change + `"cut": {"only": true}`, kind: PartitionJob},
		"valid parent":  {fields: withProblem("")},
		"closed":        {fields: withProblem("that issue's pull request was closed unmerged"), problem: ParentProblem{Kind: ParentClosed}},
		"rewritten":     {fields: withProblem("that has been largely rewritten (at 0123456789)"), problem: ParentProblem{Kind: ParentRewritten, Subject: "0123456789"}},
		"lost ancestor": {fields: withProblem("that has been reworked without the pull request !4 beneath it"), problem: ParentProblem{Kind: ParentLostAncestor, Subject: "!4"}},
		"merged elsewhere": {
			fields:  withProblem("that was merged into a,b, not main. A rework puts this change straight on main, without the code of anything else that is unmerged beneath it"),
			problem: ParentProblem{Kind: ParentMergedElsewhere, Subject: "a,b", HasUnmergedAncestor: true},
		},
	} {
		r, err := Decode([]byte("{" + c.fields + "}"))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if r.Version != Version || r.LeaseID != "L" || r.Revision != 7 || r.Kind != c.kind {
			t.Errorf("%s: got %+v, expected version %d, the lease L, revision 7 and the kind %q", name, r, Version, c.kind)
		}
		if r.Parent == nil {
			continue
		}
		if r.updateParent(&ParentObservation{Problem: c.problem}); r.Parent.Decision != Wait {
			t.Errorf("%s: observing %+v again discarded the user's decision", name, c.problem)
		}
	}
}

func TestDecode_RefusesNewerVersion(t *testing.T) {
	if _, err := Decode(fmt.Appendf(nil, `{"version": %d, "issue": {}}`, Version+1)); err == nil || !strings.Contains(err.Error(), "upgrade drover") {
		t.Errorf("got %v, expected a request to upgrade", err)
	}
}

func TestMergeResult_CommentsOncePerBlockedCode(t *testing.T) {
	r, err := Decode([]byte(`{"version": 1, "issue": 2, "members": [{"issue": 2}], "branch": "b", "tasks": [{"issue": 2}], "gate": {"needs": "an approval"}}`))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		code, reason string
		commentCount int
	}{{"approvals 1", "one approval", 0}, {"approvals 1", "a review", 0}, {"threads", "resolved threads", 1}} {
		MergeResult{BlockedCode: c.code, BlockedReason: c.reason}.apply(r, Step{}, Policy{})
		if len(r.PendingComments) != c.commentCount || r.MergeGate.BlockedReason != c.reason {
			t.Errorf("%s: got the comments %v and the reason %q, expected %d", c.reason, r.PendingComments, r.MergeGate.BlockedReason, c.commentCount)
		}
	}
}
