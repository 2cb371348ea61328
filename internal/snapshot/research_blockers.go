package snapshot

import (
	"context"
	"maps"
	"slices"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/issue"
)

// readResearchBlockers adds to data the states of the blockers that only ended claims reference. Each blocker is
// requested once per forgeData.
func (l *Loader) readResearchBlockers(ctx context.Context, data *forgeData, statuses map[issue.Key]board.JobStatus) error {
	var refs []board.Ref
	for key, status := range statuses {
		if data.draft.IsOpen(board.Ref{Key: key}) {
			refs = append(refs, status.ResearchBlockers...)
		}
	}
	refs = slices.DeleteFunc(board.SortRefs(refs), func(ref board.Ref) bool {
		_, isKnown := data.states[ref]
		return isKnown || data.draft.IsOpen(ref)
	})
	if len(refs) == 0 {
		return nil
	}
	blockers, err := l.Tracker.ReadBlockers(ctx, refs)
	if err != nil {
		return err
	}
	// Copy the maps, because earlier snapshots still refer to them.
	states, merges := map[board.Ref]board.State{}, map[issue.Key][]board.Merge{}
	maps.Copy(states, data.states)
	maps.Copy(merges, data.merges)
	maps.Copy(merges, blockers.Merges)
	for _, ref := range refs {
		states[ref] = blockers.States[ref] // empty if the blocker is not found
	}
	data.states, data.merges = states, merges
	return nil
}
