package gitea

import (
	"context"
	"fmt"
	"strings"
)

// serverTraits lists the behaviors that depend on the server's version.
type serverTraits struct {
	// assignsIssueReaders: members of a team that only reads issues are assignable.
	assignsIssueReaders bool
	// assignsAnyReader: read-only collaborators are assignable too, and the list of teams omits private ones.
	assignsAnyReader bool
	hasMergeQueue    bool
}

// readServerTraits does not cache its result, so that a server upgrade during `drover watch` cannot make a reader
// count as a writer.
func (f *Forge) readServerTraits(ctx context.Context) (serverTraits, error) {
	version, resp, err := f.newSDKClient(ctx).ServerVersion()
	if err != nil && !isInaccessible(resp) {
		return serverTraits{}, f.wrapError("reading the server's version", resp, err)
	}
	return deriveServerTraits(version), nil
}

// deriveServerTraits treats an unparsable version as the newest, which has the strictest writer verification.
func deriveServerTraits(version string) serverTraits {
	// Forgejo appends the version of Gitea that it is compatible with: "16.0.3+gitea-1.22.0".
	if _, compatible, isForgejo := strings.Cut(version, "+gitea-"); isForgejo {
		version = compatible
	}
	var major, minor int
	_, err := fmt.Sscanf(strings.TrimPrefix(version, "v"), "%d.%d", &major, &minor)
	isAtLeast29 := err != nil || major >= 29
	// The change came with 1.26.1, and Gitea 28 followed 1.27.
	return serverTraits{assignsIssueReaders: isAtLeast29 || major > 1 || minor >= 26, assignsAnyReader: isAtLeast29, hasMergeQueue: isAtLeast29}
}
