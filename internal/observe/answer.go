package observe

import (
	"context"
	"fmt"
	"slices"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/comment"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/lazyregexp"
	"github.com/drover/drover/internal/render"
)

// droverPrefixPattern matches a comment that starts, after any quotation, with "drover:".
var droverPrefixPattern = lazyregexp.Regexp("(?is)\\A(?:\\s*>[^\\n]*\\n)*\\s*`?drover[ \\t]*:\\s*(.+)")

// parseAnswer parses a "drover:" comment. isAnswer is true only if the prefix is followed by a valid choice.
func parseAnswer(body string) (_ job.Answer, isAnswer bool) {
	match := droverPrefixPattern().FindStringSubmatch(body)
	if match == nil {
		return job.Answer{}, false
	}
	answer := job.ParseAnswer(match[1])
	return answer, answer.Choice.IsValid()
}

// findCommentAnswer stores in observation the latest valid answer by a writer to the job's open question. It searches
// the issue and pull request comments posted after the question.
func (o *Observer) findCommentAnswer(ctx context.Context, r *job.Record, cache *ReadCache, observation *job.Observation) error {
	comments, err := o.Tracker.ListComments(ctx, r.Issue)
	if err != nil {
		return err
	}
	// Comment order is more reliable than two machines' clocks. If the question is not posted yet, no comment can be an
	// answer.
	questionIndex := slices.IndexFunc(comments, func(c board.Comment) bool { return render.HasMarker(c.Body, render.NewMarker(r, r.Question.CommentID)) })
	if questionIndex < 0 {
		return nil
	}
	conversations := []conversation{o.newIssueConversation(r.Issue, comments)}
	conversations[0].comments = conversations[0].comments[questionIndex+1:]
	if r.PullRequest != nil {
		isEarlier := func(f forge.ReviewComment) bool { return !f.CreatedAt.After(comments[questionIndex].CreatedAt) }
		all := slices.Clone(cache.pullRequests[r.PullRequest.Number].ReviewComments)
		conversations = append(conversations, conversation{provider: o.HostProvider, comments: slices.DeleteFunc(all, isEarlier)})
	}
	var later []forge.ReviewComment
	for _, c := range conversations {
		c.comments = slices.DeleteFunc(c.comments, func(f forge.ReviewComment) bool {
			text := render.ExtractVisibleText(f.Body)
			return render.IsDroverComment(f.Body) || !droverPrefixPattern().MatchString(text) || comment.Classify(text, "").Command != ""
		})
		trusted, err := o.filterTrusted(ctx, cache, c)
		if err != nil {
			return err
		}
		later = append(later, trusted...)
	}
	if r.PullRequest != nil {
		slices.SortStableFunc(later, func(a, b forge.ReviewComment) int { return a.CreatedAt.Compare(b.CreatedAt) })
	}
	for _, c := range slices.Backward(later) {
		answer, _ := parseAnswer(render.ExtractVisibleText(c.Body))
		answer.Text = o.Redactor.Redact(answer.Text)
		validationErr := r.Question.ValidateAnswer(answer)
		if validationErr == nil {
			o.logOnce(r.Issue, c, func() {
				o.Events.Info(event.AnswerReceived, r.Issue, "{author} answered {choice} in a comment", c.Author, answer.Choice)
			})
			observation.Answer, observation.AnswerID = &answer, c.ID
			return nil
		}
		o.logOnce(r.Issue, c, func() {
			o.Events.Warn(event.AnswerInvalid, r.Issue, "a comment by {author} is not a valid answer: {error}", c.Author, validationErr)
		})
	}
	return nil
}

// logOnce calls log only the first time that comment c on issue is observed.
func (o *Observer) logOnce(key issue.Key, c forge.ReviewComment, log func()) {
	_, _ = o.loggedComments.Get(fmt.Sprint(key, c), func() (bool, error) { log(); return true, nil })
}
