package commitmsg

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/mitchellh/go-wordwrap"

	"github.com/drover/drover/internal/config"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/lazyregexp"
	"github.com/drover/drover/internal/memo"
	"github.com/drover/drover/internal/sanitize"
)

// wrapWidth is the width at which a line is wrapped if it exceeds the convention's limit.
const wrapWidth = 72

// Composer composes commit messages. It is safe for concurrent use.
type Composer struct {
	Git      Git
	Settings config.Commit
	Filter   sanitize.Filter
	Events   event.Sink

	styles   memo.Cache[string, Style]
	signOffs memo.Cache[struct{}, string]
}

// Draft is the content of a commit message before the convention is applied.
type Draft struct {
	Subject string
	// DefaultType is the conventional type if Subject names none.
	DefaultType string
	// Reference is an issue or a pull request, such as "#12", that is appended to the subject. It may be empty.
	Reference string
	Body      string
}

// Compose returns the message for a commit on a job's branch. baseCommit provides the convention.
func (c *Composer) Compose(ctx context.Context, baseCommit string, draft Draft) (string, error) {
	subject, body, trailers, err := c.composeParts(ctx, baseCommit, draft)
	return git.AddTrailer(sanitize.JoinParagraphs(subject, body).String(), trailers...), err
}

// CreateCommit creates a commit of tree with the message that Compose returns.
func (c *Composer) CreateCommit(ctx context.Context, baseCommit, tree string, parents []string, draft Draft) (string, error) {
	message, err := c.Compose(ctx, baseCommit, draft)
	if err != nil {
		return "", err
	}
	return c.Git.CreateCommit(ctx, tree, parents, message)
}

// ComposeMerge returns the subject and the body of the commit that a forge creates when it merges a pull request.
func (c *Composer) ComposeMerge(ctx context.Context, baseCommit string, draft Draft) (subject, body sanitize.Text, err error) {
	subject, body, trailers, err := c.composeParts(ctx, baseCommit, draft)
	return subject, sanitize.JoinParagraphs(body, c.Filter.SanitizeTrailers(trailers)), err
}

func (c *Composer) composeParts(ctx context.Context, baseCommit string, draft Draft) (subject, body sanitize.Text, trailers []string, err error) {
	style, err := c.LoadStyle(ctx, baseCommit)
	if err != nil {
		return subject, body, nil, err
	}
	suffix := ""
	if draft.Reference != "" {
		suffix = " (" + draft.Reference + ")"
	}
	// Sanitizing adds characters, so it precedes the length limits. It also follows them, because a type can complete a keyword.
	subject = c.Filter.SanitizeTitle(style.Rules.FormatSubject(c.Filter.SanitizeTitle(draft.Subject).String(), draft.DefaultType, suffix))
	if firstLine, _, _ := strings.Cut(draft.Body, "\n"); style.Rules.RequiresBody && (firstLine == "" || strings.Contains(firstLine, "#")) { // a reference starts the footer
		draft.Body = strings.ReplaceAll(draft.Subject, "#", "") + "\n\n" + draft.Body
	}
	trailers, err = c.ListTrailers(ctx)
	maxBodyLength := style.Rules.MaxBodyLength
	if maxBodyLength > 0 { // commitlint may count the trailers as part of the body
		maxBodyLength = max(maxBodyLength-len(git.AddTrailer("", trailers...)), 1)
	}
	body = c.Filter.SanitizeBodyWithLimit(wrapLongLines(c.Filter.SanitizeBody(draft.Body).String(), style.Rules.MaxBodyLineLength), maxBodyLength)
	return subject, body, trailers, err
}

// wrapLongLines wraps the lines of text that could exceed limit. A line's length in bytes is an upper bound of its length
// in any other unit.
func wrapLongLines(text string, limit int) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if limit > 0 && len(line) > limit {
			lines[i] = wrapLine(line, min(wrapWidth, limit*9/10))
		}
	}
	return strings.Join(lines, "\n")
}

// wrapLine breaks line at spaces, and inside a word that exceeds width. commitlint exempts a line with a URL, which stays intact.
func wrapLine(line string, width int) string {
	lines := strings.Split(wordwrap.WrapString(line, uint(width)), "\n")
	for i := range lines {
		if !strings.Contains(lines[i], "://") {
			lines[i] = ansi.Hardwrap(lines[i], width, true)
		}
	}
	return strings.Join(lines, "\n")
}

// ListTrailers returns commit.trailers and then, if commit.sign_off is set, the sign-off, which commitlint expects last.
func (c *Composer) ListTrailers(ctx context.Context) ([]string, error) {
	if !c.Settings.SignOff {
		return c.Settings.Trailers, nil
	}
	signOff, err := c.signOffs.Get(struct{}{}, func() (string, error) {
		identity, err := c.Git.ReadIdentity(ctx)
		if err == nil && identity.AuthorEmail == git.FallbackEmail {
			err = errors.New("commit.sign_off is true, but git has no identity to sign off with: set git's user.name and user.email")
		}
		return fmt.Sprintf("Signed-off-by: %s <%s>", identity.AuthorName, identity.AuthorEmail), err
	})
	return append(slices.Clone(c.Settings.Trailers), signOff), err
}

var referencePattern = lazyregexp.Regexp(`^(.*) \((#[\w-]+)\)$`)

// Recompose returns message, an earlier result of Compose, as the current settings would compose it.
func (c *Composer) Recompose(ctx context.Context, baseCommit, message, defaultType string) (string, error) {
	subject, body, _ := strings.Cut(git.RemoveTrailers(message), "\n")
	draft := Draft{Subject: subject, DefaultType: defaultType, Body: body}
	if match := referencePattern().FindStringSubmatch(subject); match != nil {
		draft.Subject, draft.Reference = match[1], match[2]
	}
	return c.Compose(ctx, baseCommit, draft)
}
