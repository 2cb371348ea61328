package step

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/board/linkparser"
	"github.com/drover/drover/internal/prompt"
)

// maxBlockers is the maximum number of entries read from a researcher's blocked_by.
const maxBlockers = 20

// parseBlockers converts a researcher's blocked_by, and drops the entries that hold no reference.
func (e *Executor) parseBlockers(entries []prompt.IssueReference) (refs []board.Ref) {
	for _, entry := range entries[:min(len(entries), maxBlockers)] {
		// A title may follow the reference.
		reference, _, _ := strings.Cut(strings.TrimSpace(string(entry)), " ")
		if ref, ok := linkparser.ParseRef(strings.TrimRight(reference, ":,."), e.Host.Info().ToContext()); ok {
			refs = append(refs, ref)
		}
	}
	return board.SortRefs(refs)
}

// filterOpen returns the refs that the forge reports as open.
func (e *Executor) filterOpen(ctx context.Context, refs []board.Ref) ([]board.Ref, error) {
	if len(refs) == 0 {
		return nil, nil
	}
	states, err := e.Tracker.GetIssueStates(ctx, refs)
	if err != nil {
		return nil, fmt.Errorf("reading the issues in the researcher's blocked_by: %w", err)
	}
	return slices.DeleteFunc(refs, func(ref board.Ref) bool { return states[ref] != board.Open }), nil
}
