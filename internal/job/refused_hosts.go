package job

import (
	"slices"

	"github.com/drover/drover/internal/textutil"
)

// MaxRefusedHosts is the maximum number of refused destinations reported per run and stored per record.
const MaxRefusedHosts = 20

// DescribeRefusedHosts formats the hosts that the sandbox's proxy refused, with the config key that allows them.
func DescribeRefusedHosts(hosts []string) string {
	return "the sandbox refused connections to " + textutil.FormatCodeSpans(hosts) + "; list a host in `sandbox.allow_hosts` to allow it"
}

// AppendRefusedHosts appends DescribeRefusedHosts(hosts) to cause if both are non-empty.
func AppendRefusedHosts(cause string, hosts []string) string {
	if cause == "" || len(hosts) == 0 {
		return cause
	}
	return cause + " (" + DescribeRefusedHosts(hosts) + ")"
}

// MergeHosts returns the sorted union of lists, truncated to MaxRefusedHosts.
func MergeHosts(lists ...[]string) []string {
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
	return all[:min(len(all), MaxRefusedHosts)]
}
