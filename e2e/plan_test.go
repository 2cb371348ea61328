package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/issue"
)

const planLabel = "partition-plan"

// buildPlanBody returns the body of a manually written plan, with one part per element of dependsOn. Each element is
// that part's "Depends on" cell.
func buildPlanBody(dependsOn ...string) string {
	table, status := "", ""
	for i, dependency := range dependsOn {
		table += fmt.Sprintf("| %d | slice %c | — | %s | small |\n", i+1, 'A'+i, dependency)
		status += fmt.Sprintf("- [ ] Part %d — slice %c (not started)\n", i+1, 'A'+i)
	}
	return "Ask sales first.\n\n## Plan (approved 2020-01-02)\n\n" +
		"| Part | Slice | Merges independently of | Depends on | What the cut buys |\n| --- | --- | --- | --- | --- |\n" +
		table + "\n## Status\n\n" + status + "\n## Notes\n\n- [ ] Tell *support*"
}

// findPartIssue returns the number of the only open issue for the given part of plan.
func (fx *fixture) findPartIssue(plan issue.Key, part int) issue.Key {
	fx.t.Helper()
	issues, err := fx.NewClient().ListOpenIssues(fx.t.Context())
	var found []issue.Key
	for _, issue := range issues {
		if strings.HasPrefix(issue.Body, fmt.Sprintf("Part %d of #%s — ", part, plan)) {
			found = append(found, issue.Key)
		}
	}
	if len(found) != 1 {
		fx.t.Fatalf("part %d of #%s has the issues %v (%v): %+v", part, plan, found, err, issues)
	}
	return found[0]
}

func (fx *fixture) assertBodyContains(key issue.Key, parts ...string) {
	fx.t.Helper()
	assertContains(fx.t, fmt.Sprint("the body of #", key), fx.getIssue(key).Body, parts...)
}

func (fx *fixture) assertPlanClosed(plan issue.Key, summary ...string) {
	fx.t.Helper()
	if issue := fx.getIssue(plan); issue.State != board.Closed {
		fx.t.Errorf("the plan is not closed: %+v", issue)
	}
	fx.assertLabels(plan, planLabel)
	assertContains(fx.t, "the plan's comments", fx.readComments(plan), summary...)
	fx.assertFinalized()
}

func TestDefine_CreatesPlanWhosePartsAreStackedAndMerged(t *testing.T) {
	fx := newLocalFixture(t)
	const first, plan = 1, 2
	fx.configureMergeWithoutCI("true")
	fx.setAgentScript("interviewer", `[ $N != 1 ] || { result '{"status": "done", "questions": [{"text": "Which currency?", "default": "Yen"}]}'; exit; }
result '{"status": "done", "title": "Cart", "summary": "Guests fill a cart."}'`)
	fx.setAgentScriptForIssue("planner", issue.FromNumber(first), `result '{"status": "done", "parts": [{"slice": "cart API"}, {"slice": "cart page", "depends_on": [1]}, {"slice": "export", "depends_on": [1]}]}'`)
	fx.setAgentScript("implementer", setPriceScript)

	assertContains(t, "the output", fx.runDefine(3, "Euros\n", "cart", "--auto"), "Which currency?", "Suggested: Yen", "| cart page |")
	assertContains(t, "the second prompt", fx.readPrompt("interviewer", 0, 2), "A: Euros")
	prds, _ := filepath.Glob(filepath.Join(fx.CheckoutDir(), "docs/prds/cart-*.md"))
	if len(prds) != 1 {
		t.Fatalf("got the PRDs %q, expected one", prds)
	}
	prd, _ := os.ReadFile(prds[0])
	assertContains(t, "the PRD", string(prd), "Guests fill a cart.")

	fx.runDrover(0, "answer", first, "approve")
	fx.runDrover(0, "partition", first)
	fx.runDrover(0, "drop", plan, 3, "Not this quarter")
	fx.runDrover(0, "pickup", "--stack").assertOutput("2 in review")
	second, parent := fx.findPartIssue(issue.FromNumber(plan), 2), fx.findPullRequest(issue.FromNumber(first))
	secondFile := fmt.Sprintf("issue-%s.txt", second)
	fx.assertReadyPullRequest(second, parent.Head, secondFile, "price.txt")
	fx.assertBodyContains(issue.FromNumber(plan), "docs/prds/"+filepath.Base(prds[0]), fmt.Sprintf("#%s in-progress (stacked on #1)", second), "- [x] Part 3 — export — dropped 20")

	fx.runDrover(0, "merge", first)
	fx.runDrover(0, "merge", second)

	fx.assertMainContents(second, "issue-1.txt", secondFile)
	fx.assertPlanClosed(issue.FromNumber(plan), "#1 merged", fmt.Sprintf("#%s merged", second), "Not this quarter")
	fx.assertCalledFor("reviewer", issue.FromNumber(first), second)
}
