package gitea

import (
	"testing"

	sdk "code.gitea.io/sdk/gitea"
)

func TestTrimDraftPrefix_RemovesOnlyLeadingPrefixes(t *testing.T) {
	for title, expected := range map[string]string{"WIP: Cart": "Cart", "[wip] wip:Cart": "Cart", "Wipe: cart": "Wipe: cart", "Cart [WIP]": "Cart [WIP]"} {
		if actual := trimDraftPrefix(title); actual != expected {
			t.Errorf("%q: got %q, expected %q", title, actual, expected)
		}
	}
}

func TestConvertPullRequest_DetectsDraftByTitlePrefix(t *testing.T) {
	for title, expected := range map[string]bool{"WIP: Cart": true, "Cart": false} {
		if actual := convertPullRequest(&sdk.PullRequest{Title: title}).Draft; actual != expected {
			t.Errorf("%q: got %v", title, actual)
		}
	}
}
