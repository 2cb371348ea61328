package exitreason

import (
	"testing"

	"github.com/drover/drover/internal/agent"
)

func TestClassifyStatus_MapsOnlyTransientErrorsToOutages(t *testing.T) {
	for expected, statuses := range map[agent.OutageKind][]int{
		agent.UsageLimit: {402, 429}, agent.Auth: {401, 403}, agent.Unavailable: {408, 500, 529, 599}, "": {0, 200, 400, 404, 413, 600, -32603},
	} {
		for _, status := range statuses {
			if actual := ClassifyStatus(status); actual != expected {
				t.Errorf("status %d: got %q, expected %q", status, actual, expected)
			}
		}
	}
}
