package git

import (
	"context"
	"strconv"
)

// ListRecentMessages returns the messages of the last count commits of HEAD, without merge commits. It returns nil if
// the history cannot be read, as in a repository without commits.
func (c Checkout) ListRecentMessages(ctx context.Context, count int) []string {
	out, err := c.newRunner().run(ctx, "log", "--no-show-signature", "--no-merges", "-z", "--format=%B", "--max-count="+strconv.Itoa(count), "HEAD", "--")
	if err != nil {
		return nil
	}
	return splitNUL(out)
}
