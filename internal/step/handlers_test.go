package step

import (
	"maps"
	"slices"
	"testing"

	"github.com/drover/drover/internal/job"
)

func TestStepHandlers_CoverEveryStepKind(t *testing.T) {
	if actual, expected := slices.Sorted(maps.Keys(stepHandlers)), job.ListStepKinds(); !slices.Equal(actual, expected) {
		t.Errorf("got handlers for %v, expected %v", actual, expected)
	}
}
