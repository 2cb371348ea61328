package forgetest

import (
	"testing"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/board/linkparser"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/issue"
)

// ReadyLabel is the label to which ReadIneligibleReasons applies the Ready rule.
const ReadyLabel = "ready-for-agent"

// ReadIneligibleReasons sends the requests that a board needs, and returns the result of the Ready rule by issue
// number. The reason of a Ready issue is empty.
func ReadIneligibleReasons(t testing.TB, f forge.Forge) map[issue.Key]board.IneligibleReason {
	t.Helper()
	requireNoError := func(err error) {
		if t.Helper(); err != nil {
			t.Fatal(err)
		}
	}
	issues, err := f.ListOpenIssues(t.Context())
	requireNoError(err)
	builder := board.NewBuilder(issues, board.Labels{Ready: ReadyLabel}.WithDefaults("plain", false), linkparser.RepositoryContext{}, nil)
	for shallow := builder.ListShallowIssues(); len(shallow) > 0; shallow = builder.ListShallowIssues() {
		issue, err := f.GetIssue(t.Context(), shallow[0])
		requireNoError(err)
		builder.PutIssue(issue)
	}
	inputs := board.Inputs{IssueForBranch: func(string) issue.Key { return "" }}
	if refs := builder.ListUnresolvedRefs(); len(refs) > 0 {
		blockers, err := f.ReadBlockers(t.Context(), refs)
		requireNoError(err)
		inputs.States = blockers.States
	}
	if logins := builder.ListLoginsToCheck(); len(logins) > 0 {
		inputs.Writers, err = f.CheckWriteAccess(t.Context(), logins)
		requireNoError(err)
	}
	reasons := map[issue.Key]board.IneligibleReason{}
	for _, entry := range builder.Build(inputs).ListEntries() {
		reasons[entry.Key] = entry.Ineligibility.Reason
	}
	return reasons
}
