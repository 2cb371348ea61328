package claude

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/drover/drover/internal/agent/claude/claudetest"
	"github.com/drover/drover/internal/agent/internal/hosttest"
)

func TestGetToken_FollowsTheCredentialsFile(t *testing.T) {
	file, env := setUpLogin(t, time.Now().Add(time.Hour))
	a := New([]string{"false"}, newGetenv(env...))
	tokens := a.newTokenSource(a.subscription.readCredentials)
	for refreshCount := range 2 {
		writeFile(t, file, claudetest.FormatCredentials(refreshCount, time.Now().Add(time.Hour)))
		if actual, err := tokens.getToken(t.Context()); err != nil || actual != claudetest.AccessToken(refreshCount) {
			t.Errorf("after %d refreshes, getToken = %q, %v", refreshCount, actual, err)
		}
	}
	requireNoError(t, os.Remove(file))
	_, err := tokens.getToken(t.Context())
	assertError(t, err, "claude auth login")
}

func TestRun_RefreshesExpiredKeychainLogin(t *testing.T) {
	dir := t.TempDir()
	entry := filepath.Join(dir, "entry")
	writeFile(t, entry, claudetest.FormatCredentials(0, time.Now().Add(-time.Hour)))
	writeFile(t, entry+".next", claudetest.FormatCredentials(1, time.Now().Add(time.Hour)))
	a := newFakeAgent(t, `case "$*" in *haiku*) mv entry.next entry ;; *) curl -s -d {} -H "Authorization: Bearer $CLAUDE_CODE_OAUTH_TOKEN" -o /dev/null "$ANTHROPIC_BASE_URL/v1/messages" ;; esac; echo '`+resultEvent+"'")
	server := claudetest.NewServer(t, claudetest.NewSequence())
	a.getenv, a.subscription.dir = newGetenv("PATH=/usr/bin:/bin", "ANTHROPIC_BASE_URL="+server.URL), dir
	a.subscription.keychain = newKeychain("/Users/me/.claude-work", "")
	a.subscription.keychain.program = newFakeAgent(t, `test "$3" = 'Claude Code-credentials-1e91dd84' && cat `+entry).argv[0]

	reply, err := a.Run(t.Context(), testCall, hosttest.New(t))
	if actual := server.Requests(); err != nil || reply.Outage != nil || len(actual) != 1 || actual[0].Credential != claudetest.AccessToken(1) {
		t.Errorf("Run = %+v, %v, and the server received %+v", reply, err, actual)
	}
}
