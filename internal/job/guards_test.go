package job

import (
	"slices"
	"testing"

	"github.com/drover/drover/internal/guard"
)

func newScanResult(kinds ...guard.Kind) ScanResult {
	result := ScanResult{ChangesCode: true}
	for _, kind := range kinds {
		result.Violations = append(result.Violations, guard.Violation{Kind: kind, Path: "file"})
	}
	return result
}

func TestGuards_ViolationDeterminesPushAndChoices(t *testing.T) {
	for _, c := range []struct {
		scan           ScanResult
		isPushed       bool
		calls, choices string
	}{
		{newScanResult(guard.Deletion), true, "implementer#1 reviewer " + specialistCalls, "[approve reject abandon]"},
		{newScanResult(guard.Secret), false, "implementer#1", "[approve reject abandon]"},
		{newScanResult(guard.CI), false, "implementer#1", "[approve reject abandon]"},
		{newScanResult(guard.Deletion, guard.GitFilter), false, "implementer#1", "[reject abandon]"},
	} {
		d := newDriver(t).script(Scan, c.scan).run()
		d.assertQuestion(AskGuard, "`file`")
		d.assertCalls(c.calls)
		assertTextContains(t, d.Question.Choices(), c.choices)
		if (d.RemoteHead != "") != c.isPushed || d.IsReadyForReview() {
			t.Errorf("%v: got the remote head %q, expected pushed = %t and not ready", c.scan.Violations, d.RemoteHead, c.isPushed)
		}
	}
}

func TestGuards_ApprovalIsStoredAndScannedAgain(t *testing.T) {
	scan := newScanResult(guard.CI)
	d := newDriver(t).script(Scan, scan).run().answer("approve").run()
	if !slices.Equal(d.Guards.Approved, scan.Violations) || d.countSteps(Scan) != 2 {
		t.Errorf("got %+v after %d scans, expected the approval of %v and 2 scans", d.Guards, d.countSteps(Scan), scan.Violations)
	}
	d.assertState(InReview)
}

func TestGuards_RejectedSecretIsRemovedFromHistoryBeforePush(t *testing.T) {
	inHistory := newScanResult(guard.Secret)
	inHistory.Violations[0].HistoryOnly = true
	d := newDriver(t).script(Scan, newScanResult(guard.Secret), inHistory).run().answer("reject Use a variable.").runUntil(Push)
	if d.countSteps(Fix) != 1 || d.countSteps(RewriteHistory) != 1 || d.countSteps(Scan) != 3 {
		t.Errorf("got the steps %+v, expected a fix, a rewrite and 3 scans before the push", d.history)
	}
	assertTextContains(t, d.Amendments, "`file`", "Use a variable.")
}

func TestGuards_ReviewerFlagIsScannedAndClearedByRework(t *testing.T) {
	d := newDriver(t).script(Review, AgentResult{Status: Done, Flags: []Flag{{Kind: Migration, File: "file"}, {Kind: HotPath}}}).script(Scan, nil, newScanResult(guard.Migration)).run()
	d.assertQuestion(AskGuard, "migration")
	if flagged := d.FlaggedViolations(); len(flagged) != 1 {
		t.Errorf("got %v, expected only the migration", flagged)
	}
	d.answer("reject").run().assertState(InReview)
	if len(d.FlaggedViolations()) != 0 || len(d.Guards.Rejected) != 1 {
		t.Errorf("got the flags %v and the rejected violations %v, expected none and one", d.FlaggedViolations(), d.Guards.Rejected)
	}
}
