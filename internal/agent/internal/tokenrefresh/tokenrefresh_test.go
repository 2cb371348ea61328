package tokenrefresh

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/drover/drover/internal/agent"
)

var errOffline = errors.New("offline")

// fakeLogin has the access token "old". A refresh takes a second, stores nextToken and returns refreshErr.
type fakeLogin struct {
	nextToken  string
	refreshErr error

	mu           sync.Mutex
	refreshCount int
}

func (f *fakeLogin) newLogin(t *testing.T) Login {
	return Login{
		Dir: t.TempDir(), LoginCommand: "tool login",
		ReadAccessToken: func() (string, error) {
			f.mu.Lock()
			defer f.mu.Unlock()
			if f.refreshCount == 0 {
				return "old", nil
			}
			return f.nextToken, nil
		},
		RunRefresh: func(ctx context.Context) error {
			time.Sleep(time.Second)
			if ctx.Err() != nil {
				return ctx.Err()
			}
			f.mu.Lock()
			defer f.mu.Unlock()
			f.refreshCount++
			return f.refreshErr
		},
	}
}

type discardHost struct{ agent.Host }

func (discardHost) LogLine(string) {}

func getKind(outage *agent.Outage) agent.OutageKind {
	if outage == nil {
		return ""
	}
	return outage.Kind
}

func TestReplaceToken_RefreshesOnceForConcurrentCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fake := &fakeLogin{nextToken: "new"}
		login := fake.newLogin(t)
		var calls sync.WaitGroup
		for range 4 {
			calls.Go(func() {
				if err := login.ReplaceToken(t.Context(), "old"); err != nil {
					t.Error(err)
				}
			})
		}
		if calls.Wait(); fake.refreshCount != 1 {
			t.Errorf("got %d refreshes, expected 1", fake.refreshCount)
		}
	})
}

func TestReplaceToken_FinishesRefreshAfterCancellation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		if err := (&fakeLogin{nextToken: "new"}).newLogin(t).ReplaceToken(ctx, "old"); err != nil {
			t.Error(err)
		}
	})
}

func TestRefreshAroundCall_MapsResultToOutage(t *testing.T) {
	for name, c := range map[string]struct {
		nextToken                    string
		refreshErr                   error
		beforeExpired, afterRejected agent.OutageKind
	}{
		"refreshed":            {"new", nil, "", agent.Unavailable},
		"refreshed with error": {"new", errOffline, "", agent.Unavailable},
		"offline":              {"old", errOffline, agent.Unavailable, agent.Auth},
		"unchanged":            {"old", nil, agent.Unavailable, agent.Auth},
		"revoked":              {"old", ErrLoginRevoked, agent.Auth, agent.Auth},
		"logged out":           {"", nil, agent.Auth, agent.Auth},
	} {
		synctest.Test(t, func(t *testing.T) {
			newLogin := func() Login { return (&fakeLogin{nextToken: c.nextToken, refreshErr: c.refreshErr}).newLogin(t) }
			valid, validErr := newLogin().RefreshBeforeCall(t.Context(), "old", false, discardHost{})
			expired, expiredErr := newLogin().RefreshBeforeCall(t.Context(), "old", true, discardHost{})
			rejected := newLogin().RefreshAfterCall(t.Context(), "old", &agent.Outage{Kind: agent.Auth})
			limited := newLogin().RefreshAfterCall(t.Context(), "old", &agent.Outage{Kind: agent.UsageLimit})

			actual := []agent.OutageKind{getKind(valid), getKind(expired), getKind(rejected), getKind(limited)}
			expected := []agent.OutageKind{"", c.beforeExpired, c.afterRejected, agent.UsageLimit}
			if err := errors.Join(validErr, expiredErr); err != nil || !slices.Equal(actual, expected) {
				t.Errorf("%s: got %q and %v, expected %q", name, actual, err, expected)
			}
		})
	}
}

func TestNewTokenGetter_ThrottlesFailingRefreshes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fake := &fakeLogin{nextToken: "old", refreshErr: errOffline}
		getToken := fake.newLogin(t).NewTokenGetter(func() bool { return true })
		for _, c := range []struct {
			delay        time.Duration
			refreshCount int
		}{{0, 1}, {time.Second, 1}, {attemptInterval, 2}} {
			time.Sleep(c.delay)
			if token, err := getToken(t.Context()); token != "old" || err != nil || fake.refreshCount != c.refreshCount {
				t.Errorf("after %s: got %q, %v and %d refreshes, expected the old token and %d", c.delay, token, err, fake.refreshCount, c.refreshCount)
			}
		}
	})
}

func TestIsWithin_IsFalseForUnknownExpiry(t *testing.T) {
	inAnHour := Expiry(time.Now().Add(time.Hour).UnixMilli())
	if actual := []bool{Expiry(0).IsWithin(time.Hour), inAnHour.IsWithin(time.Minute), inAnHour.IsWithin(2 * time.Hour)}; !slices.Equal(actual, []bool{false, false, true}) {
		t.Errorf("got %v, expected only the last to be true", actual)
	}
}

func TestNewCommand_PassesOnlyAllowedVariables(t *testing.T) {
	user := map[string]string{"HOME": "/home/user", "GH_TOKEN": "secret"}
	actual := NewCommand(t.Context(), t.TempDir(), []string{"true"}, []string{"A=1"}, func(name string) string { return user[name] }).Env
	if expected := []string{"HOME=/home/user", "A=1"}; !slices.Equal(actual, expected) {
		t.Errorf("got %q, expected %q", actual, expected)
	}
	if NewCommand(t.Context(), t.TempDir(), []string{"true"}, nil, func(string) string { return "" }).Env == nil {
		t.Error("got a nil Env, which inherits all variables")
	}
}
