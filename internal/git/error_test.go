package git

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestClassifyStderr_RecognizesMessages(t *testing.T) {
	const httpError = "fatal: unable to access 'https://git.test/shop.git/': The requested URL returned error: "
	for expected, messages := range map[failureCause][]string{
		causeUnauthorized: {
			httpError + "401",
			"fatal: Authentication failed for 'https://git.test/shop.git/'",
			"batch response: Authentication required\nerror: external filter 'git-lfs filter-process' failed",
			"batch response: Bad credentials",
		},
		causeRedirect:          {httpError + "301", httpError + "308"},
		causeAtomicUnsupported: {"fatal: the receiving end does not support --atomic push"},
		causeRefLocked: {
			"error: cannot lock ref 'refs/tags/v1': Unable to create '/mirror.git/refs/tags/v1.lock': File exists.",
			"error: cannot lock ref 'refs/tags/v1': is at 1111 but expected 2222",
		},
		causeNotRepository: {"fatal: not a git repository (or any of the parent directories): .git"},
		causeLFS:           {"git-lfs filter-process: 1: git-lfs: not found\nfatal: the remote end hung up unexpectedly"},
		causeUnknown:       {"", httpError + "403", httpError + "503", "fatal: '/shop' does not appear to be a git repository"},
	} {
		for _, stderr := range messages {
			if actual := classifyStderr(stderr); actual != expected {
				t.Errorf("%q: got %q, expected %q", stderr, actual, expected)
			}
		}
	}
}

func TestHasCause_FindsMessageAfterLongBanner(t *testing.T) {
	stderr := strings.Repeat("remote: Authorized use only.\n", maxStderrRunes) + "fatal: Authentication failed"
	err := fmt.Errorf("fetch: %w", newError("fetch", fatalExitCode, stderr))
	if !hasCause(err, causeUnauthorized) {
		t.Errorf("got no match, expected the cause %q", causeUnauthorized)
	}
	if hasCause(errors.New(stderr), causeUnauthorized) {
		t.Error("got a match for an error that is not from git, expected none")
	}
}
