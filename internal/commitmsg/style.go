// Package commitmsg composes the messages of drover's commits in the convention of the repository.
package commitmsg

import (
	"context"
	"slices"
	"strings"

	"github.com/drover/drover/internal/config"
	"github.com/drover/drover/internal/convention"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/textutil"
)

const (
	// historyLength is the number of commits from which the convention is inferred.
	historyLength  = 60
	maxConfigBytes = 1 << 20
)

// Git is the part of git.Mirror that a Composer uses.
type Git interface {
	ListDirectories(ctx context.Context, commit string, dirs ...string) ([]git.Entry, error)
	ReadBlob(ctx context.Context, id string, limit int) (content string, complete bool, err error)
	ListRecentCommits(ctx context.Context, commit string, limit int) ([]convention.Commit, error)
	CreateCommit(ctx context.Context, tree string, parents []string, message string) (string, error)
	ReadIdentity(ctx context.Context) (git.Identity, error)
}

// Style is how a repository writes its commit subjects.
type Style struct {
	Rules convention.Rules
	// RecentSubjects lists the subjects of people's commits, newest first.
	RecentSubjects []string
}

// LoadStyle returns the style of commit, a commit of the base.
func (c *Composer) LoadStyle(ctx context.Context, commit string) (Style, error) {
	if c.Settings.Convention == config.ConventionNone {
		return Style{}, nil
	}
	return c.styles.Get(commit, func() (style Style, err error) {
		history, err := c.Git.ListRecentCommits(ctx, commit, historyLength)
		if err != nil {
			return style, err
		}
		style.RecentSubjects = convention.ListHumanSubjects(history)
		if style.Rules, err = c.readCommitlintRules(ctx, commit, style.RecentSubjects); !style.Rules.IsConventional() {
			style.Rules = convention.InferRules(style.RecentSubjects)
		}
		if !style.Rules.IsConventional() && c.Settings.Convention == config.ConventionConventional {
			style.Rules = convention.NewDefaultRules("commit.convention")
		}
		return style, err
	})
}

// readCommitlintRules returns the rules of the first config in commit that has any.
func (c *Composer) readCommitlintRules(ctx context.Context, commit string, subjects []string) (convention.Rules, error) {
	files, err := c.Git.ListDirectories(ctx, commit, convention.ConfigDirs...)
	if err != nil {
		return convention.Rules{}, err
	}
	files = slices.DeleteFunc(files, func(f git.Entry) bool { return !f.IsRegular() || !convention.IsConfigFile(f.Path) })
	slices.SortStableFunc(files, func(a, b git.Entry) int {
		return strings.Count(a.Path, "/") - strings.Count(b.Path, "/")
	})
	for _, file := range files {
		content, _, err := c.Git.ReadBlob(ctx, file.ID, maxConfigBytes)
		if err != nil {
			return convention.Rules{}, err
		}
		rules, err := convention.ParseCommitlintConfig(file.Path, textutil.Decode([]byte(content)), subjects)
		if err != nil {
			c.Events.Warn(event.DocumentWarning, "", "{error}; using commitlint's conventional rules instead", err)
			rules = convention.NewDefaultRules(file.Path)
		}
		if rules.IsConventional() {
			return rules, nil
		}
	}
	return convention.Rules{}, nil
}
