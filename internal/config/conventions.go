package config

import (
	"strings"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/lazyregexp"
)

// trailerPattern matches one line that git recognizes as a trailer.
var trailerPattern = lazyregexp.Regexp(`^[A-Za-z][A-Za-z0-9-]*: \S[^\pC]*$`)

func (a *validator) validateCommit(c Commit) {
	a.validateChoice("commit.convention", c.Convention)
	for _, trailer := range c.Trailers {
		a.require(trailerPattern().MatchString(trailer), "commit.trailers", `contains %q, which is not one line of the form "Key: value"`, trailer)
	}
}

func (a *validator) validatePullRequest(p PullRequest, l Labels) {
	a.validateChoice("pull_request.respond_to", p.RespondTo)
	requireNames := func(key string, names []string) {
		for _, name := range names {
			a.require(name != "" && name == strings.TrimSpace(name) && !strings.ContainsAny(name, ",\n"), key, "contains %q, but each entry must be one name, with no comma and no space at either end", name)
		}
	}
	requireNames("pull_request.reviewers", p.Reviewers)
	requireNames("pull_request.assignees", p.Assignees)
	requireNames("pull_request.labels", p.Labels)
	labels := board.Labels{NeedsHuman: l.NeedsHuman, ExtraHolds: l.Hold}.WithDefaults(l.Scheme, false)
	for _, name := range p.Labels {
		a.require(len(labels.ListHolds([]string{name})) == 0, "pull_request.labels", "contains the hold label %q, which would stop every job: remove it", name)
	}
}
