package observe

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/comment"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/render"
)

var negativeChoices = []job.Choice{job.Wait, job.No, job.Reject, job.Revert, job.Abandon}

// conversation is all the comments on one issue, or on the pull request if issue is 0, oldest first.
type conversation struct {
	issue    issue.Key
	provider string // the service that the authors' logins belong to
	comments []forge.ReviewComment
}

func (c conversation) getAuthor(f forge.ReviewComment) issue.Actor {
	return issue.Actor{Provider: c.provider, ID: f.Author}
}

// newIssueConversation builds a conversation and assigns each comment an ID that is stable across edits.
func (o *Observer) newIssueConversation(key issue.Key, comments []board.Comment) conversation {
	c, counts := conversation{issue: key, provider: o.TrackerProvider}, map[string]int{}
	for _, issueComment := range comments {
		id := cmp.Or(issueComment.ID, HashText(fmt.Sprint(issueComment.Author, " ", issueComment.CreatedAt.UnixMilli())))
		counts[id]++
		c.comments = append(c.comments, forge.ReviewComment{ID: fmt.Sprintf("#%s/%s/%d", key, id, counts[id]), Author: issueComment.Author, Body: issueComment.Body, CreatedAt: issueComment.CreatedAt})
	}
	return c
}

func (o *Observer) listConversations(r *job.Record, cache *ReadCache) (conversations []conversation) {
	if !r.TracksActivity() {
		return nil
	}
	for _, key := range r.Issues() {
		if discussion, _ := o.findDiscussion(r, cache, key); discussion.Issue.State == board.Open {
			conversations = append(conversations, o.newIssueConversation(key, discussion.Comments))
		}
	}
	if status, open := cache.findOpenPullRequest(r); open {
		conversations = append(conversations, conversation{provider: o.HostProvider, comments: status.ReviewComments})
	}
	return conversations
}

// listAuthorsToCheck returns the authors whose write access affects the job's next steps. The list is empty if the job
// has no pending comment or change request.
func (o *Observer) listAuthorsToCheck(r *job.Record, cache *ReadCache) (authors []issue.Actor) {
	for _, c := range o.listConversations(r, cache) {
		pending := false
		for i := range c.comments {
			pending = pending || r.IsPending(o.classifyComment(c, i, ""))
		}
		for _, f := range c.comments {
			if pending || f.RequestsChanges {
				authors = append(authors, c.getAuthor(f))
			}
		}
	}
	return authors
}

// listMessages returns the writers' comments that the job has not dealt with, oldest first, and the keys of all comments.
func (o *Observer) listMessages(ctx context.Context, r *job.Record, cache *ReadCache) ([]job.Message, map[string]bool, error) {
	conversations := o.listConversations(r, cache)
	if err := o.readWriters(ctx, cache, o.listAuthorsToCheck(r, cache)...); err != nil {
		return nil, nil, err
	}
	var messages []job.Message
	keys := map[string]bool{}
	for _, c := range conversations {
		login, err := o.findMentionLogin(ctx, conversations, c.provider)
		if err != nil {
			return nil, nil, err
		}
		for i, f := range c.comments {
			m := o.classifyComment(c, i, login)
			for _, key := range m.ListKeys() {
				keys[key] = true
			}
			if !r.IsPending(m) {
				continue
			}
			if err := o.readWriters(ctx, cache, c.getAuthor(f)); err != nil {
				return nil, nil, err
			}
			if !cache.isWriter(c.getAuthor(f)) {
				continue
			}
			if m.Path, m.Body = o.Redactor.RedactLine(m.Path, 300), o.Redactor.Redact(m.Body); m.IsFeedback {
				if m.Context, err = o.formatThread(ctx, cache, c, i); err != nil {
					return nil, nil, err
				}
				m.Hunk = o.findHunk(ctx, r, f)
			}
			messages = append(messages, m)
		}
	}
	slices.SortStableFunc(messages, func(a, b job.Message) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return messages, keys, nil
}

// classifyComment classifies c.comments[index], assuming that the author is a writer.
func (o *Observer) classifyComment(c conversation, index int, login string) job.Message {
	f := c.comments[index]
	if render.IsDroverComment(f.Body) || f.Resolved {
		return job.Message{}
	}
	body := strings.TrimSpace(render.ExtractVisibleText(f.Body))
	class := comment.Classify(body, login)
	answer, isAnswer := parseAnswer(body)
	m := job.Message{
		Feedback:  job.Feedback{ID: f.ID, Digest: HashText(body), Issue: c.issue, Thread: f.ThreadID, Author: f.Author, Path: f.Path, Line: f.Line, Body: body},
		CreatedAt: f.CreatedAt, Command: class.Command, ForbidsMerge: class.ForbidsMerge, IsAnswer: isAnswer,
	}
	switch class.Audience {
	case comment.AudienceDrover:
		m.IsFeedback = !isAnswer || answer.Text != ""
		// Where no question takes it, a bare "drover: wait" is an objection.
		m.IsContext = !m.IsFeedback && slices.Contains(negativeChoices, answer.Choice)
	case comment.AudienceAny:
		m.IsFeedback = !f.Approves && (c.issue != "" || !o.MentionsOnly || c.repliesToDrover(index))
		m.IsContext = !m.IsFeedback && (f.Approves || class.Objects)
	case comment.AudienceOthers:
		m.IsContext = class.Objects && !class.ForbidsMerge // a veto needs no review
	case comment.AudienceCourtesy:
		m.IsFeedback = !f.Approves && c.answersDrover(index)
	}
	return m
}

// listThread returns the earlier comments that c.comments[index] may refer to.
func (c conversation) listThread(index int) []forge.ReviewComment {
	f := c.comments[index]
	thread := slices.DeleteFunc(slices.Clone(c.comments[:index]), func(earlier forge.ReviewComment) bool {
		return earlier.Path != f.Path || f.Path != "" && earlier.ThreadID != f.ThreadID || !isProse(earlier.Body)
	})
	if f.Path == "" {
		return thread[max(len(thread)-maxConversationContext, 0):]
	}
	return thread
}

// isProse reports whether body has text other than commands and answers. Prompts get answers from the record instead.
func isProse(body string) bool {
	_, isAnswer := parseAnswer(render.ExtractVisibleText(body))
	return !isAnswer && comment.Classify(render.ExtractVisibleText(body), "").Audience != comment.AudienceNone
}

// repliesToDrover reports whether the comment at index directly follows a comment by drover in the same thread.
func (c conversation) repliesToDrover(index int) bool {
	thread, id := c.listThread(index), c.comments[index].ThreadID
	return id != "" && len(thread) > 0 && thread[len(thread)-1].ThreadID == id && render.IsDroverComment(thread[len(thread)-1].Body)
}

// answersDrover reports whether the comment at index directly follows a question in one of drover's replies.
func (c conversation) answersDrover(index int) bool {
	thread := c.listThread(index)
	return len(thread) > 0 && render.IsDroverComment(thread[len(thread)-1].Body) && comment.IsQuestion(render.ExtractVisibleText(thread[len(thread)-1].Body))
}

// findMentionLogin returns the login with which users mention drover on provider, or "" if no comment has a mention. It also
// returns "" if the login has written ordinary comments, because drover then uses that user's token.
func (o *Observer) findMentionLogin(ctx context.Context, conversations []conversation, provider string) (string, error) {
	var userComments []forge.ReviewComment
	for _, c := range conversations {
		if c.provider != provider {
			continue
		}
		userComments = append(userComments, slices.DeleteFunc(slices.Clone(c.comments), func(f forge.ReviewComment) bool { return render.IsDroverComment(f.Body) })...)
	}
	if !slices.ContainsFunc(userComments, func(f forge.ReviewComment) bool { return len(comment.ListMentions(f.Body)) > 0 }) {
		return "", nil
	}
	login, err := o.readLogin(ctx, provider)
	if slices.ContainsFunc(userComments, func(f forge.ReviewComment) bool { return strings.EqualFold(f.Author, login) }) {
		return "", err
	}
	return login, err
}

// hasMergeCommand reports whether an unhandled comment by a writer contains the merge command.
func (o *Observer) hasMergeCommand(r *job.Record, cache *ReadCache) bool {
	return slices.ContainsFunc(o.listConversations(r, cache), func(c conversation) bool {
		for i, f := range c.comments {
			if m := o.classifyComment(c, i, ""); m.Command == comment.Merge && cache.isWriter(c.getAuthor(f)) && r.IsPending(m) {
				return true
			}
		}
		return false
	})
}
