package codex

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/agent/internal/environ"
	"github.com/drover/drover/internal/agent/internal/exitreason"
	"github.com/drover/drover/internal/agent/internal/tokenrefresh"
)

const (
	// refreshThreshold is the minimum remaining lifetime of an access token at the start of a call.
	refreshThreshold = 12 * time.Hour
	// minRefreshInterval prevents every call from refreshing a short-lived or rejected token.
	minRefreshInterval = 10 * time.Minute
)

func (s *storedAuth) expiresWithin(d time.Duration) bool {
	_, rest, _ := strings.Cut(s.Tokens.Access, ".")
	payload, _, _ := strings.Cut(rest, ".")
	var claims struct{ Exp int64 }
	err := json.NewDecoder(base64.NewDecoder(base64.RawURLEncoding, strings.NewReader(payload))).Decode(&claims)
	return err == nil && tokenrefresh.Expiry(1000*claims.Exp).IsWithin(d)
}

func (s *storedAuth) isRecentlyRefreshed() bool {
	return time.Since(s.LastRefresh).Abs() < minRefreshInterval
}

func (a *Agent) newRefreshLogin() tokenrefresh.Login {
	return tokenrefresh.Login{Dir: a.dir, LoginCommand: "codex login", RunRefresh: a.runRefresh, ReadAccessToken: func() (string, error) {
		s, err := a.readStoredAuth()
		return s.Tokens.Access, err
	}}
}

// runOnSubscription refreshes the login before run if its access token may not outlast the call, and after run if it was refused.
func (a *Agent) runOnSubscription(ctx context.Context, s *storedAuth, host agent.Host, run func() (agent.Reply, error)) (agent.Reply, error) {
	login := a.newRefreshLogin()
	if expired := s.expiresWithin(time.Minute); expired || s.expiresWithin(refreshThreshold) && !s.isRecentlyRefreshed() {
		outage, err := login.RefreshBeforeCall(ctx, s.Tokens.Access, expired, host)
		if outage != nil || err != nil {
			return agent.Reply{Outage: outage}, err
		}
		if s, err = a.readStoredAuth(); err != nil {
			return exitreason.NewAuthOutageReply(err), nil
		}
	}
	reply, err := run()
	if !s.isRecentlyRefreshed() {
		reply.Outage = login.RefreshAfterCall(ctx, s.Tokens.Access, reply.Outage)
	}
	return reply, err
}

const refreshRequests = `{"id":1,"method":"initialize","params":{"clientInfo":{"name":"drover","version":"1"}}}
{"method":"initialized"}
{"id":2,"method":"account/read","params":{"refreshToken":true}}
`

// runRefresh makes Codex's app server refresh the login. It sends no model request and gets no repository.
func (a *Agent) runRefresh(ctx context.Context) error {
	program, err := a.locateProgram()
	if err != nil {
		return err
	}
	argv := program.WithArgs("app-server", "--disable", "plugins", "-c", `cli_auth_credentials_store="file"`).Argv
	env := environ.Select(a.getenv, "CODEX_CA_CERTIFICATE CODEX_REFRESH_TOKEN_URL_OVERRIDE").Entries()
	cmd := tokenrefresh.NewCommand(ctx, a.dir, argv, append(env, "CODEX_HOME="+a.dir), a.getenv)
	requests, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	responses, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	// A wrapper's child may hold the pipe after the wrapper has been killed.
	defer context.AfterFunc(ctx, func() { _ = responses.Close() })()
	// The server exits on EOF. The auth file determines success, so the exit status is ignored.
	defer func() { _, _ = requests.Close(), cmd.Wait() }()
	if _, err := io.WriteString(requests, refreshRequests); err != nil {
		return err
	}
	return readAccount(responses)
}

func readAccount(responses io.Reader) error {
	for decoder := json.NewDecoder(responses); ; {
		var response struct {
			ID     int
			Error  *struct{ Message string }
			Result struct{ Account *struct{} }
		}
		switch err := decoder.Decode(&response); {
		case err != nil:
			return fmt.Errorf("`codex app-server` sent no response: %w", err)
		case response.Error != nil:
			return errors.New(response.Error.Message)
		case response.ID != 2:
		case response.Result.Account == nil:
			return tokenrefresh.ErrLoginRevoked
		default:
			return nil
		}
	}
}
