package claude

import (
	"context"
	"time"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/agent/internal/tokenrefresh"
)

// refreshThreshold is below 5 minutes, the remaining lifetime at which Claude Code starts to refresh.
const refreshThreshold = 4 * time.Minute

// tokenSource supplies one call with the subscription's current access token.
type tokenSource struct {
	read     func() (credentials, error)
	login    tokenrefresh.Login
	getToken func(context.Context) (string, error)
}

func (a *Agent) newTokenSource(read func() (credentials, error)) *tokenSource {
	login := tokenrefresh.Login{Dir: a.subscription.dir, LoginCommand: "claude auth login", RunRefresh: a.runRefresh, ReadAccessToken: func() (string, error) {
		c, err := read()
		return c.AccessToken, err
	}}
	return &tokenSource{read: read, login: login, getToken: login.NewTokenGetter(func() bool {
		c, err := read()
		return err == nil && c.ExpiresAt.IsWithin(refreshThreshold)
	})}
}

// runCall refreshes the token before run if it is about to expire, and after run if it was rejected.
func (s *tokenSource) runCall(ctx context.Context, host agent.Host, run func(credentials) (agent.Reply, error)) (agent.Reply, error) {
	c, err := s.read()
	if err == nil && c.ExpiresAt.IsWithin(refreshThreshold) {
		if outage, err := s.login.RefreshBeforeCall(ctx, c.AccessToken, c.ExpiresAt.IsWithin(time.Minute), host); outage != nil || err != nil {
			return agent.Reply{Outage: outage}, err
		}
		c, err = s.read()
	}
	if err != nil {
		return agent.Reply{}, err
	}
	reply, err := run(c)
	reply.Outage = s.login.RefreshAfterCall(ctx, c.AccessToken, reply.Outage)
	return reply, err
}
