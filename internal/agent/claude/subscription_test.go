package claude

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/agent/claude/claudetest"
	"github.com/drover/drover/internal/agent/internal/hosttest"
)

// The tests in this file run the real program with a fake subscription login.

// setUpLogin writes a credentials file, and returns its path and the variables that select it.
func setUpLogin(t *testing.T, expires time.Time) (file string, env []string) {
	t.Helper()
	home := t.TempDir()
	file = filepath.Join(home, ".claude", credentialsFile)
	writeFile(t, file, claudetest.FormatCredentials(0, expires))
	return file, []string{"HOME=" + home, "ANTHROPIC_API_KEY="}
}

// newRealRefreshAgent returns an Agent that runs the real program only to refresh the login. A call sends one request,
// and returns doneResult if the request succeeds.
func newRealRefreshAgent(t *testing.T, env []string) *Agent {
	t.Helper()
	return New(newFakeAgent(t, `case "$*" in *haiku*) exec `+shellescape.QuoteCommand(listRealArgv(t))+` "$@" ;; esac
		curl -sf -d {} -o /dev/null -H "Authorization: Bearer $CLAUDE_CODE_OAUTH_TOKEN" "$ANTHROPIC_BASE_URL/v1/messages" && echo '`+resultEvent+"'").argv, newGetenv(env...))
}

func TestRun_ParallelCallsRefreshOnce(t *testing.T) {
	if !isIsolated(t) {
		return
	}
	file, env := setUpLogin(t, time.Now().Add(-time.Hour))
	oauth := claudetest.NewOAuthServer(t)
	server := claudetest.NewServer(t, func(c claudetest.Conversation) claudetest.Reply {
		if c.Credential != claudetest.AccessToken(1) {
			return claudetest.HTTPError(http.StatusUnauthorized, "authentication_error", "expired")
		}
		return claudetest.NewSequence(claudetest.StructuredOutputReply(doneResult))(c)
	})

	var calls sync.WaitGroup
	for range 2 {
		// One Agent per call simulates separate drover processes.
		a, host := newRealRefreshAgent(t, slices.Concat(server.Env(), oauth.Env(), env)), hosttest.New(t)
		calls.Go(func() {
			if reply, err := a.Run(t.Context(), testCall, host); err != nil || string(reply.Result) != doneResult {
				t.Errorf("Run = %s, %+v, %v", reply.Result, reply.Outage, err)
			}
			if !slices.Contains(a.ListSecrets(), claudetest.RefreshToken(1)) {
				t.Errorf("the secrets are %q", a.ListSecrets())
			}
		})
	}
	calls.Wait()
	if granted, rejected := oauth.RefreshCounts(); granted != 1 || rejected != 0 {
		t.Errorf("%d refreshes were granted and %d rejected", granted, rejected)
	}
	if actual := readFile(t, file); !strings.Contains(actual, claudetest.RefreshToken(1)) {
		t.Errorf("the user's file is %s", actual)
	}
}

func TestRun_HidesUserConfigDirRefreshesMidCallAndReportsUsageLimit(t *testing.T) {
	if !isIsolated(t) {
		return
	}
	file, env := setUpLogin(t, time.Now().Add(time.Hour))
	dir := filepath.Dir(file)
	writeFile(t, filepath.Join(dir, "projects", "talk.jsonl"), "private")
	limit := claudetest.HTTPError(http.StatusTooManyRequests, "rate_limit_error", "limit")
	limit.Header = http.Header{
		"Anthropic-Ratelimit-Unified-Status":               {"rejected"},
		"Anthropic-Ratelimit-Unified-Representative-Claim": {"five_hour"},
		"Anthropic-Ratelimit-Unified-Reset":                {strconv.FormatInt(time.Now().Add(3*time.Hour).Unix(), 10)},
	}
	server := claudetest.NewServer(t, func(c claudetest.Conversation) claudetest.Reply {
		switch {
		case !strings.Contains(c.Prompt, testCall.Prompt):
			return claudetest.TextReply("OK")
		case c.Turn == 0:
			writeFile(t, file, claudetest.FormatCredentials(0, time.Now().Add(2*time.Minute)))
			return claudetest.BashReply(`sh -c 'cat "$0"/projects/talk.jsonl || cat "$0"/.credentials.json || tee "$0"/settings.json </dev/null' "$(cat target.txt)"`)
		case c.Credential != claudetest.AccessToken(1):
			return claudetest.HTTPError(http.StatusUnauthorized, "authentication_error", "expired")
		}
		return limit
	})
	a := newRealAgent(t, server, append(claudetest.NewOAuthServer(t).Env(), env...)...)
	// Claude Code itself would refuse a command that names the directory, and the sandbox would not be tested.
	host := hosttest.New(t)
	writeFile(t, filepath.Join(host.Workspace, "target.txt"), dir)

	reply, err := a.Run(t.Context(), testCall, host)

	if err != nil || getOutageKind(reply) != agent.UsageLimit || reply.Outage.RetryAfter.Round(time.Hour) != 3*time.Hour {
		t.Fatalf("got the outage %+v and the error %v, expected a usage limit of 3 hours", reply.Outage, err)
	}
	requests := server.Requests()
	assertBilledLogin(t, a, requests[:1], claudetest.AccessToken(0), file)
	if result := requests[len(requests)-1].Results[0]; !result.IsError || !strings.Contains(result.Text, "tee: ") {
		t.Errorf("got the result %+v, expected all three commands to fail", result)
	}
	if _, err := os.Stat(filepath.Join(dir, "settings.json")); err == nil {
		t.Error("got a settings.json in the user's directory, expected none")
	}
}

func TestRun_RefreshesRejectedAccessToken(t *testing.T) {
	if !isIsolated(t) {
		return
	}
	file, env := setUpLogin(t, time.Now().Add(time.Hour))
	server := claudetest.NewServer(t, func(c claudetest.Conversation) claudetest.Reply {
		if c.Credential != claudetest.AccessToken(1) {
			return claudetest.HTTPError(http.StatusUnauthorized, "authentication_error", "revoked")
		}
		return claudetest.TextReply("OK")
	})
	reply, err := newRealAgent(t, server, append(claudetest.NewOAuthServer(t).Env(), env...)...).Run(t.Context(), testCall, hosttest.New(t))
	if err != nil || getOutageKind(reply) != agent.Unavailable || !strings.Contains(readFile(t, file), claudetest.RefreshToken(1)) {
		t.Errorf("Run = %+v, %v, and left %s", reply.Outage, err, readFile(t, file))
	}
}

func TestRun_ReportsFailedRefreshAsOutage(t *testing.T) {
	if !isIsolated(t) {
		return
	}
	file, env := setUpLogin(t, time.Now())
	staleCredentials := claudetest.FormatCredentials(5, time.Now().Add(-time.Hour))
	writeFile(t, file, staleCredentials)
	var stoppedServer *claudetest.Server
	t.Run("start and stop", func(t *testing.T) { stoppedServer = claudetest.NewServer(t, nil) })

	reply, err := newRealAgent(t, stoppedServer, append(env, "HTTPS_PROXY="+stoppedServer.URL)...).Run(t.Context(), testCall, hosttest.New(t))
	if err != nil || getOutageKind(reply) != agent.Unavailable || readFile(t, file) != staleCredentials {
		t.Errorf("with no connection, Run = %+v, %v, and left %s", reply.Outage, err, readFile(t, file))
	}
	reply, err = newRealAgent(t, stoppedServer, append(claudetest.NewOAuthServer(t).Env(), env...)...).Run(t.Context(), testCall, hosttest.New(t))
	if err != nil || getOutageKind(reply) != agent.Auth {
		t.Errorf("with a used refresh token, Run = %+v, %v", reply.Outage, err)
	}
}
