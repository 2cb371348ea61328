package acp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/agent/internal/jsonl"
	"github.com/drover/drover/internal/agent/internal/tokenrefresh"
	"github.com/drover/drover/internal/agent/internal/userconfig"
)

// googleTokens are the OAuth tokens of a Google account. The refresh token is reusable, so drover caches refreshed
// tokens in memory and does not modify the user's file.
type googleTokens struct {
	Access  string              `json:"access_token,omitempty"`
	Refresh string              `json:"refresh_token,omitempty"`
	Expiry  tokenrefresh.Expiry `json:"expiry_date,omitempty"`
}

// selectLatestTokens returns the cached tokens if they were refreshed from user and expire later, and otherwise
// user.
func (g *gemini) selectLatestTokens(user googleTokens) googleTokens {
	if t := g.refreshedTokens.Load(); t != nil && t.Refresh == user.Refresh && t.Expiry > user.Expiry {
		return *t
	}
	return user
}

func (g *gemini) newLogin(u geminiUserConfig, program agent.Program) tokenrefresh.Login {
	return tokenrefresh.Login{
		Dir: filepath.Join(u.home, ".gemini"), LoginCommand: "gemini",
		ReadAccessToken: func() (string, error) { return g.selectLatestTokens(u.tokens).Access, nil },
		RunRefresh:      func(ctx context.Context) error { return g.runRefresh(ctx, u, program) },
	}
}

// refreshIfDue refreshes an access token that expires within refreshThreshold, so that few requests of the call wait
// for a refresh.
func (g *gemini) refreshIfDue(ctx context.Context, u geminiUserConfig, c *conversation) error {
	if t := g.selectLatestTokens(u.tokens); t.Access == "" || t.Expiry == 0 || t.Expiry.IsWithin(refreshThreshold) {
		o, err := g.newLogin(u, c.program).RefreshBeforeCall(ctx, t.Access, t.Access == "" || t.Expiry.IsWithin(time.Minute), c.host)
		if o != nil {
			return outageError{*o}
		}
		if err != nil {
			return err
		}
	}
	c.isTokenExpired = func() bool { return g.selectLatestTokens(u.tokens).Expiry.IsWithin(time.Minute) }
	return nil
}

// runRefresh runs Gemini CLI on a copy of the login without an access token, until the program obtains a new token.
// The program gets no prompt and no repository.
func (g *gemini) runRefresh(ctx context.Context, u geminiUserConfig, program agent.Program) error {
	// Inside ~/.gemini, the copy is hidden from the sandbox like the original.
	home, err := os.MkdirTemp(filepath.Join(u.home, ".gemini"), "drover-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(home)
	file, log := filepath.Join(home, geminiTokensFile), filepath.Join(home, "log")
	env, err := u.writeSettings(home)
	if err := errors.Join(err, writeJSON(file, googleTokens{Refresh: u.tokens.Refresh})); err != nil {
		return err
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var fresh googleTokens
	var refusal string
	var refused bool
	checkFiles := func() {
		// Gemini CLI requests a new login after any failure. Only its log contains the cause.
		text, _ := userconfig.Read(log)
		_, refusal, refused = strings.Cut(text, "Cached credentials are not valid:")
		if _ = userconfig.ReadJSON(file, &fresh); fresh.Access != "" || refused {
			cancel()
		}
	}
	cmd := tokenrefresh.NewCommand(ctx, home, program.Argv, append(env, "GEMINI_DEBUG_LOG_FILE="+log), g.getenv)
	// Keep stdin open: on EOF the program would exit, possibly before writing its log.
	if _, err := cmd.StdinPipe(); err != nil {
		return err
	}
	stop := jsonl.Poll(ctx, 50*time.Millisecond, checkFiles)
	err = cmd.Run()
	stop()
	checkFiles()

	refusal, _, _ = strings.Cut(refusal, "\n")
	switch {
	case fresh.Access != "":
		g.knownSecrets.Add(fresh.Access)
		g.refreshedTokens.Store(&fresh)
		return nil
	case strings.Contains(refusal, "invalid_grant"):
		return tokenrefresh.ErrLoginRevoked
	case refused:
		return errors.New(cmp.Or(jsonl.TruncateMessage(refusal), "Google returned no reason"))
	case err != nil:
		return fmt.Errorf("%s: %w", program.Argv[0], err)
	}
	return nil
}
