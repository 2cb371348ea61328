package simulation_test

import (
	"fmt"
	"slices"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/partition"
)

// planIssueNumber is the issue number of the plan, if the board has a plan.
const planIssueNumber = 50

// addPlan opens an approved plan whose parts form a random graph.
func (w *fixture) addPlan() {
	s := &w.forgeState
	for n := range 2 + w.randomInt(2, "parts") {
		part := partition.Part{Scope: fmt.Sprint("slice ", n+1), Benefit: "ships alone"}
		for earlier := range n {
			if w.randomBool(0.6, "part needs", n, earlier) {
				part.DependsOn = append(part.DependsOn, earlier+1)
			}
		}
		s.parts, s.partIssues = append(s.parts, part), append(s.partIssues, "")
	}
	s.issues[issue.FromNumber(planIssueNumber)] = &board.Issue{
		Key: issue.FromNumber(planIssueNumber), Title: "Partition plan — a cart", Body: partition.FormatPlan("", "1999-12-31", s.parts),
		State: board.Open, Author: writerLogin, Labels: []string{board.PlanLabel},
	}
	w.tracef("#%d is a plan of %v", planIssueNumber, s.parts)
}

// checkPart checks that a part's issue is created once and after its dependencies. It is called for each issue that
// drover creates.
func (w *fixture) checkPart(issue *board.Issue) {
	var part int
	if _, err := fmt.Sscanf(issue.Body, "Part %d of", &part); err != nil {
		return
	}
	if first := w.forgeState.partIssues[part-1]; first != "" {
		w.recordViolation(invariantPartOrder, "part %d is both #%s and #%s", part, first, issue.Key)
	}
	if w.forgeState.partIssues[part-1] = issue.Key; slices.Contains(w.forgeState.listDependencies(issue.Key), "") {
		w.recordViolation(invariantPartOrder, "part %d is opened before one that it depends on", part)
	}
}

func (w *fixture) checkFinalPlan(hasCapacity bool) {
	plan, r := w.forgeState.issues[issue.FromNumber(planIssueNumber)], w.getOrCreateJob(issue.FromNumber(planIssueNumber)).latestRecord
	inProgress := slices.ContainsFunc(w.forgeState.partIssues, func(n issue.Key) bool { return n != "" && w.forgeState.issues[n].State == board.Open })
	done := !inProgress && !slices.Contains(w.forgeState.partIssues, "")
	switch {
	case done != (plan.State == board.Closed):
		w.recordViolation(invariantPartOrder, "the plan is %s, with the parts %v", plan.State, w.forgeState.partIssues)
	case !done && !inProgress && hasCapacity && statusLabels.FindHoldLabel(*plan) == "":
		w.recordViolation(invariantPartOrder, "no part is under way, after %v", w.forgeState.partIssues)
	case w.getOrCreateJob(issue.FromNumber(planIssueNumber)).claimed.State != "" && r.Outcome == nil && (r.State() != job.Waiting || !w.isUserUnresponsive()):
		w.recordViolation(invariantTermination, "the plan's job is left %s: %s", r.State(), r.Cause())
	}
}
