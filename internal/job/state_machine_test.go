package job

import (
	"slices"
	"testing"
)

func TestNext_RunsOneIssueToReviewInOrder(t *testing.T) {
	d := newDriver(t).run()
	var kinds []StepKind
	for _, s := range d.history {
		kinds = append(kinds, s.Kind)
	}
	expected := []StepKind{Label, Observe, Implement, Integrate, Scan, Push, Check, Observe, Review, RunSpecialist, RunSpecialist, DetectOverlap, WritePullRequest, Label}
	if !slices.Equal(kinds, expected) {
		t.Errorf("got the steps %v, expected %v", kinds, expected)
	}
	d.assertState(InReview)
	d.assertLabels("1", StatusInReview, "")
	d.assertCalls("implementer#1 reviewer test-writer security-auditor")
}

func TestResume_WithoutChangesOffersNoStep(t *testing.T) {
	d := newPublishedDriver(t).resume().run()
	if steps := d.takeSteps(); len(steps) > 0 {
		t.Errorf("got the steps %+v, expected none", steps)
	}
}
