package notify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"
	"unicode"

	"github.com/drover/drover/internal/textutil"
)

// fetchToken runs command in a shell and returns the OAuth access token that it prints. Such a token
// expires within about an hour, so it is not cached. Errors never quote stdout.
func fetchToken(ctx context.Context, command string) (string, error) {
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", command)
	cmd.Stderr, cmd.WaitDelay = &stderr, time.Second // a child process may keep the pipes open
	stdout, err := cmd.Output()
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return "", fmt.Errorf("SMTP_TOKEN_COMMAND failed: %w: %s", cmp.Or(ctx.Err(), err), textutil.TruncateLine(stderr.String(), 300))
	}
	token := strings.TrimSpace(string(stdout))
	if token == "" || strings.ContainsFunc(token, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) || r == '"' }) {
		return "", errors.New("SMTP_TOKEN_COMMAND must print only the access token, without quotes or JSON")
	}
	return token, nil
}
