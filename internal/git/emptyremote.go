package git

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"strings"
)

// verifyEmptyRemote fails with ErrUnreachable unless a git server confirms that origin has no refs.
// git takes a one-line web page, such as a proxy's login page, for an empty repository on a dumb HTTP server.
func (m *Mirror) verifyEmptyRemote(ctx context.Context) error {
	if location := m.checkout.parseLocation(m.checkout.Remote()); !strings.HasPrefix(location.Scheme, "http") {
		return nil
	}
	trace, err := os.CreateTemp(m.git.dir, "packets-")
	if err != nil {
		return err
	}
	defer os.Remove(trace.Name())
	_ = trace.Close()
	listing, err := m.git.withCredentials(m.credentials).withEnv("GIT_TRACE_PACKET="+trace.Name()).run(ctx, "ls-remote", "--heads", "origin")
	if err != nil {
		return fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	// Only a git server sends packets. Branches in this listing mean that the fetch did not reach it.
	packets, err := os.ReadFile(trace.Name())
	if err == nil && (listing != "" || !bytes.Contains(packets, []byte("< "))) {
		return fmt.Errorf("%w: the response is a web page, not a git protocol response: if this persists, check origin's URL and the proxy settings", ErrUnreachable)
	}
	return err
}
