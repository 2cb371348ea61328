package runner

import (
	"context"
	"encoding/json"

	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/prompt"
	"github.com/drover/drover/internal/store"
)

// cachedResult is the result of a finished call that may not be in the job's record yet. If drover is killed before
// the record is saved, the repeated step reuses it instead of paying for a second call.
type cachedResult struct {
	Result prompt.Result
	// Complete is set once the call's files are also stored, in Changeset.
	Complete     bool              `json:"Whole"`
	Changeset    job.Changeset     `json:"Work"`
	Omitted      []job.OmittedFile `json:",omitempty"`
	RefusedHosts []string          `json:",omitempty"`
}

// getCacheKey identifies the step. A changeset applies to any head, but a review result is valid for only one commit.
func (spec Spec) getCacheKey() string {
	if spec.Role.ReportsFindings() {
		return spec.ID + " " + spec.Commit
	}
	return spec.ID
}

// resultCache is the layer that answers a repeated call from its cachedResult.
type resultCache struct {
	next    Runner
	store   *store.Store
	objects ObjectStore
}

func (c resultCache) RunAgent(ctx context.Context, spec Spec, progress Progress) (Outcome, error) {
	switch cached, err := c.loadResult(ctx, spec); {
	case err != nil:
		return Outcome{}, err
	case cached != nil && cached.Complete:
		return Outcome{Result: cached.Result, Changeset: cached.Changeset, Omitted: cached.Omitted, RefusedHosts: cached.RefusedHosts}, nil
	case cached != nil:
		spec.recoveredResult = &cached.Result
	}
	progress.onResult = func(outcome Outcome, isComplete bool) error { return c.saveResult(spec, outcome, isComplete) }
	return c.next.RunAgent(ctx, spec, progress)
}

func (c resultCache) RunChecks(ctx context.Context, spec CheckSpec, progress Progress) (CheckResult, error) {
	return c.next.RunChecks(ctx, spec, progress)
}

func (c resultCache) saveResult(spec Spec, outcome Outcome, isComplete bool) error {
	if outcome.Result.Status == "" || outcome.Failure != "" {
		return nil
	}
	data, err := json.Marshal(cachedResult{outcome.Result, isComplete, outcome.Changeset, outcome.Omitted, outcome.RefusedHosts})
	if err != nil {
		return err
	}
	return c.store.SaveResult(spec.getCacheKey(), spec.Job, data)
}

// loadResult returns nil if spec has no cached result, or if its tree is missing because the mirror was deleted.
func (c resultCache) loadResult(ctx context.Context, spec Spec) (*cachedResult, error) {
	data, err := c.store.GetResult(spec.getCacheKey())
	if data == nil {
		return nil, err
	}
	var cached cachedResult
	if err := json.Unmarshal(data, &cached); err != nil || cached.Changeset.Tree == "" {
		return &cached, err
	}
	if missing, err := c.objects.ListMissingObjects(ctx, []string{cached.Changeset.Tree}); err != nil || len(missing) > 0 {
		return nil, err
	}
	return &cached, nil
}

// DeleteCachedResult deletes the cached result of spec from db, after the result has been stored elsewhere.
func DeleteCachedResult(db *store.Store, spec Spec) error { return db.DeleteResult(spec.getCacheKey()) }
