package tokenrefresh

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/time/rate"
)

// attemptInterval is the minimum time between one call's attempts to refresh.
const attemptInterval = 30 * time.Second

// NewTokenGetter returns a function that reads the access token for one request,
// after refreshing it if isDue reports that it is about to expire.
func (l Login) NewTokenGetter(isDue func() bool) func(context.Context) (string, error) {
	throttle := &rate.Sometimes{Interval: attemptInterval}
	return func(ctx context.Context) (string, error) {
		token, err := l.ReadAccessToken()
		if err == nil && isDue() {
			// If the refresh keeps failing, the provider refuses the token and the call ends with an outage.
			throttle.Do(func() { _ = l.ReplaceToken(ctx, token) })
			token, err = l.ReadAccessToken()
		}
		if err == nil && token == "" {
			err = fmt.Errorf("%w: run `%s`", ErrLoginRevoked, l.LoginCommand)
		}
		return token, err
	}
}
