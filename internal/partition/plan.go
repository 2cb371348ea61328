package partition

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover/internal/issue"
)

// Row is a part of a plan with its entry in the Status section.
type Row struct {
	Number int
	Part
	Checked, Dropped bool      // a dropped row is also parsed as checked
	Issue            issue.Key // empty until the part's issue is created
	// Note is the text after the issue number, such as "merged". For a dropped row it is the date and reason:
	// "2027-01-05 (not wanted)".
	Note string
}

func (r Row) isUnstarted() bool { return !r.Checked && r.Issue == "" }

// Plan is the parsed body of a plan issue.
type Plan struct {
	PRD, ApprovalDate string
	Rows              []Row // in the Status section's order
}

// FindRow returns a pointer into p.Rows for part number, or nil if the plan has no such part.
func (p Plan) FindRow(number int) *Row {
	if i := slices.IndexFunc(p.Rows, func(r Row) bool { return r.Number == number }); i >= 0 {
		return &p.Rows[i]
	}
	return nil
}

// IsComplete reports whether the plan has rows and all are checked.
func (p Plan) IsComplete() bool {
	return len(p.Rows) > 0 && !slices.ContainsFunc(p.Rows, func(r Row) bool { return !r.Checked })
}

// Stage is the progress of a part's issue.
type Stage int

// The stages, in chronological order.
const (
	StageOpen Stage = iota
	StageInReview
	StageMerged
)

// NextPart returns the first unstarted part whose dependencies have all merged, or else the first that can be stacked
// on dependencies in review. If there is neither, part is 0 and waitReason explains why, unless the plan is complete.
func (p Plan) NextPart(stage func(key issue.Key) Stage) (part int, stack bool, waitReason string) {
	stages := map[int]Stage{}
	var unstarted []Row
	var inProgress []int
	for _, row := range p.Rows {
		switch {
		case row.Checked:
			stages[row.Number] = StageMerged
		case row.isUnstarted():
			unstarted = append(unstarted, row)
		default:
			stages[row.Number], inProgress = stage(row.Issue), append(inProgress, row.Number)
		}
	}
	filterBelowStage := func(required Stage, numbers []int) []int {
		return slices.DeleteFunc(slices.Clone(numbers), func(number int) bool { return stages[number] >= required })
	}
	for _, required := range []Stage{StageMerged, StageInReview} {
		for _, row := range unstarted {
			if len(filterBelowStage(required, row.DependsOn)) == 0 {
				return row.Number, required == StageInReview, ""
			}
		}
	}
	switch unmerged := filterBelowStage(StageMerged, inProgress); {
	case len(unstarted) > 0:
		waitReason = fmt.Sprintf("part %d waits on %s", unstarted[0].Number, p.formatParts(filterBelowStage(StageMerged, unstarted[0].DependsOn)))
	case len(unmerged) > 0:
		waitReason = "still under way: " + p.formatParts(unmerged)
	case len(inProgress) > 0:
		waitReason = "landed, but not ticked yet: " + p.formatParts(inProgress)
	}
	return 0, false, waitReason
}

func (p Plan) formatParts(numbers []int) string {
	names := make([]string, len(numbers))
	for i, number := range numbers {
		names[i] = fmt.Sprintf("part %d (not started)", number)
		if row := p.FindRow(number); row != nil && row.Issue != "" {
			names[i] = fmt.Sprintf("part %d (#%s)", number, row.Issue)
		}
	}
	return strings.Join(names, ", ")
}

// Digest returns a hash of the plan's partition: the number, scope and dependencies of each part.
func (p Plan) Digest() string {
	hash := sha256.New()
	for _, row := range p.Rows {
		hash.Write(fmt.Appendln(nil, row.Number, row.Scope, row.DependsOn))
	}
	return fmt.Sprintf("%.8x", hash.Sum(nil))
}
