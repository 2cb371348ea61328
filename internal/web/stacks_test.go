package web

import (
	"testing"

	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/testenv"
)

func TestStacksPage_ListsStackInMergeOrder(t *testing.T) {
	f := newFixture(t)
	for key, parent := range map[issue.Key]*job.Parent{"3": nil, "1": {Issue: "3"}, "2": {Issue: "1"}, "4": nil} {
		r := newRecord(key)
		r.Parent, r.Question = parent, &job.Question{Kind: job.AskBlocked}
		f.saveJob(r)
	}

	assertTextInOrder(t, f.getPage("stacks"), "main merges in this order #3 Job waiting $0.00 #1 Job waiting on #3 $0.00 #2 Job waiting on #1 $0.00 Plans")
}

func TestStacksPage_ListsPartsOfOpenPlan(t *testing.T) {
	testenv.SkipIfShort(t)
	f := newFixture(t)
	f.testForge.AddIssue(forgetest.Writer, "Partition plan — Receipts", `## Plan (approved 2027-01-02)

| Part | Slice | Merges independently of | Depends on | What the cut buys |
| --- | --- | --- | --- | --- |
| 1 | the prices | — | — | ships alone |
| 2 | the sum | — | Part 1 (chain) | small review |

## Status

- [ ] Part 1 — the prices (not started)
- [ ] Part 2 — the sum (not started)
`, "partition-plan")
	f.readBoard()

	assertTextInOrder(t, f.getPage("stacks"), "Receipts 0 of 2 done", "Part 1 the prices not started", "Part 2 the sum not started after part 1")
}
