package cli

import (
	"cmp"
	"runtime/debug"
)

// release is the version that a release build sets with -ldflags -X.
var release string

// getVersion returns release if it is set, and otherwise the version in the build info: the module version, tag or
// commit.
func getVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && release == "" {
		return info.Main.Version
	}
	return cmp.Or(release, "unknown")
}
