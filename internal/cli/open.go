package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/drover/drover/internal/app"
	"github.com/drover/drover/internal/board/linkparser"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/lazyregexp"
)

func loadSettings(ctx context.Context) (app.Settings, error) {
	dir, err := os.Getwd()
	if err != nil {
		return app.Settings{}, err
	}
	return app.LoadSettings(ctx, dir)
}

// withRepository runs f on the repository of the working directory.
func (a *commandContext) withRepository(ctx context.Context, f func(*app.Repository) error) error {
	settings, err := loadSettings(ctx)
	if err != nil {
		return err
	}
	return a.withOpenedRepository(ctx, settings, f)
}

func (a *commandContext) withOpenedRepository(ctx context.Context, settings app.Settings, f func(*app.Repository) error) error {
	p, err := app.Open(ctx, settings, func(e event.Event) {
		a.liveJobs.HandleEvent(e)
		a.terminal.ShowEvent(e)
		a.printPullRequestURL(e)
	})
	if err != nil {
		return err
	}
	defer p.Close()
	return f(p)
}

// printPullRequestURL prints the URL of each pull request that a job delivers to standard output, once.
func (a *commandContext) printPullRequestURL(e event.Event) {
	if url := e.FindAttr(event.PullRequestURL); e.Kind == event.JobOutcome && url != "" {
		if _, isPrinted := a.printedURLs.LoadOrStore(url, true); !isPrinted {
			a.terminal.Printf("%s", url)
		}
	}
}

// withIssue runs f on the repository and on the issue that arg names.
func (a *commandContext) withIssue(ctx context.Context, arg string, f func(p *app.Repository, key issue.Key) error) error {
	return a.withRepository(ctx, func(p *app.Repository) error {
		issues, err := parseIssues(p, arg)
		if err != nil {
			return err
		}
		return f(p, issues[0])
	})
}

// localIssueURLPattern matches the URL of an issue on a local board.
var localIssueURLPattern = lazyregexp.Regexp(`^file://.*/\.drover/issues/(\d+)[^/]*$`)

// parseIssues parses issue arguments of the form 7, #7 or a URL, and removes duplicates.
func parseIssues(p *app.Repository, args ...string) ([]issue.Key, error) {
	var issues []issue.Key
	repo := p.Forge.Info().ToContext()
	for _, arg := range args {
		ref, ok := linkparser.ParseRef(strings.TrimSpace(localIssueURLPattern().ReplaceAllString(arg, "$1")), repo)
		switch {
		case !ok:
			return nil, newUsageError("%q is not an issue: specify its number or its URL", arg)
		case ref.Repo != "":
			location := "has a local board"
			if repo.Repo != "" {
				location = "belongs to " + repo.Repo
			}
			return nil, fmt.Errorf("%s is in another repository (%s), and this checkout %s: run drover in a checkout of that repository", arg, ref.Repo, location)
		case !slices.Contains(issues, ref.Key):
			issues = append(issues, ref.Key)
		}
	}
	return issues, nil
}
