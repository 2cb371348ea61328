package observe

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/tracker"
)

func (o *Observer) selectAccessChecker(provider string) tracker.AccessChecker {
	if provider == o.HostProvider {
		return o.Host
	}
	return o.Tracker
}

// readWriters fetches the write access of the actors that are not in cache yet, each from its own provider.
func (o *Observer) readWriters(ctx context.Context, cache *ReadCache, actors ...issue.Actor) error {
	loginsByProvider := map[string][]string{}
	for _, actor := range actors {
		loginsByProvider[actor.Provider] = append(loginsByProvider[actor.Provider], actor.ID)
	}
	if cache.writers == nil {
		cache.writers = map[string]board.Writers{o.TrackerProvider: {}, o.HostProvider: {}}
	}
	for _, provider := range slices.Sorted(maps.Keys(loginsByProvider)) {
		logins := listMissing(cache.writers[provider], loginsByProvider[provider])
		if len(logins) == 0 {
			continue
		}
		writers, err := o.selectAccessChecker(provider).CheckWriteAccess(ctx, logins)
		if err != nil {
			return err
		}
		maps.Copy(cache.writers[provider], writers)
	}
	return nil
}

// readTrackerWriters is readWriters for logins of the tracker. The result covers at least logins.
func (o *Observer) readTrackerWriters(ctx context.Context, cache *ReadCache, logins []string) (board.Writers, error) {
	actors := make([]issue.Actor, len(logins))
	for i, login := range logins {
		actors[i] = issue.Actor{Provider: o.TrackerProvider, ID: login}
	}
	err := o.readWriters(ctx, cache, actors...)
	return cache.writers[o.TrackerProvider], err
}

// isWriter reports whether readWriters has found that actor has write access.
func (cache *ReadCache) isWriter(actor issue.Actor) bool {
	return cache.writers[actor.Provider][actor.ID]
}

// readLogin returns drover's login on provider, or "" if the provider denies the request. The result is cached.
func (o *Observer) readLogin(ctx context.Context, provider string) (string, error) {
	return o.logins.Get(provider, func() (string, error) {
		login, err := o.selectAccessChecker(provider).CheckAccess(ctx)
		if errors.Is(err, forge.ErrDenied) && !errors.Is(err, forge.ErrNoAccess) {
			return "", nil
		}
		return login, err
	})
}

// filterTrusted returns the comments of c whose authors have write access.
func (o *Observer) filterTrusted(ctx context.Context, cache *ReadCache, c conversation) ([]forge.ReviewComment, error) {
	authors := make([]issue.Actor, len(c.comments))
	for i, f := range c.comments {
		authors[i] = c.getAuthor(f)
	}
	err := o.readWriters(ctx, cache, authors...)
	return slices.DeleteFunc(slices.Clone(c.comments), func(f forge.ReviewComment) bool { return !cache.isWriter(c.getAuthor(f)) }), err
}

// FindUntrustedEditor returns the login of a user without write access who edited current after the job began, or "".
func (o *Observer) FindUntrustedEditor(ctx context.Context, r *job.Record, cache *ReadCache, current board.Issue) (string, error) {
	if _, edited := o.Labels.FindUntrustedEditDuringJob(current, nil, r.StartedAt); !edited { // no user has edited the issue
		return "", nil
	}
	writers, err := o.readTrackerWriters(ctx, cache, current.ListContributors())
	if err != nil {
		return "", err
	}
	if editor, edited := o.Labels.FindUntrustedEditDuringJob(current, writers, r.StartedAt); edited {
		return editor, nil
	}
	return "", nil
}
