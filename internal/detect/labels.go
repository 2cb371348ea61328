package detect

import (
	"github.com/drover/drover/internal/config"
	"github.com/drover/drover/internal/tracker"
)

// Labels returns the scheme that the existing labels follow. If both ready labels exist, it selects the plain scheme,
// whose label is specific to agents. scoped is true for a forge whose scope separator is "::". Labels that use the other
// separator are returned as explicit names.
func Labels(existing []string, scoped bool) config.Labels {
	if tracker.ContainsLabel(existing, "ready-for-agent") {
		return config.Labels{Scheme: config.SchemePlain}
	}
	nativePrefix, otherPrefix := "status:", "status::"
	if scoped {
		nativePrefix, otherPrefix = otherPrefix, nativePrefix
	}
	for _, status := range []string{"ready", "in-progress", "in-review"} {
		if tracker.ContainsLabel(existing, nativePrefix+status) {
			return config.Labels{Scheme: config.SchemeStatus}
		}
		if tracker.ContainsLabel(existing, otherPrefix+status) {
			return config.Labels{Scheme: config.SchemeStatus, Ready: otherPrefix + "ready", InProgress: otherPrefix + "in-progress", InReview: otherPrefix + "in-review"}
		}
	}
	return config.Labels{Scheme: config.SchemePlain}
}
