package environ

import (
	"cmp"
	"strings"
)

// ExemptLoopback returns the NAME=value entries that add 127.0.0.1 to the user's NO_PROXY.
func ExemptLoopback(getenv func(string) string) []string {
	hosts := strings.TrimPrefix(cmp.Or(getenv("no_proxy"), getenv("NO_PROXY"))+",127.0.0.1", ",")
	return []string{"no_proxy=" + hosts, "NO_PROXY=" + hosts}
}
