package web

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/textutil"
)

// answerTimeout is the deadline for recording an answer, which waits for the job's lease holder and for the remote.
const answerTimeout = 2 * time.Minute

// answerSubmission is the content of an answer form. digest is job.Record.ComputeQuestionDigest of the question that was rendered.
type answerSubmission struct {
	issue  issue.Key
	digest string
	answer job.Answer
}

func (s *server) handleAnswer(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, 16*maxTextBytes)
	if err := r.ParseForm(); err != nil || len(r.PostForm.Get("text")) > maxTextBytes {
		http.Error(w, fmt.Sprintf("Not recorded: an answer is limited to %d KiB.", maxTextBytes>>10), http.StatusRequestEntityTooLarge)
		return
	}
	key, isValid := issue.Parse(r.PostForm.Get("issue"))
	form := answerSubmission{key, r.PostForm.Get("to"), job.Answer{
		Choice: job.Choice(r.PostForm.Get("choice")), Text: strings.TrimSpace(textutil.Decode([]byte(r.PostForm.Get("text")))),
	}}
	if !isValid || form.digest == "" {
		http.Error(w, "Not recorded: the form fields issue and to are required.", http.StatusBadRequest)
		return
	}
	if _, err, _ := s.pendingAnswers.Do(fmt.Sprintf("%#v", form), func() (any, error) { return nil, s.recordAnswer(form) }); err != nil {
		http.Error(w, "Not recorded: "+s.redactText(err.Error())+".", http.StatusConflict)
		return
	}
	w.Header().Set("Location", fmt.Sprint("job?issue=", key)) // http.Redirect would make the URL absolute and drop the token prefix
	w.WriteHeader(http.StatusSeeOther)
}

// recordAnswer is idempotent: a repeated submission succeeds and changes nothing.
func (s *server) recordAnswer(form answerSubmission) error {
	if s.recordedAnswers.Contains(form) {
		return nil
	}
	// Closing the tab must not cancel the push, so the context is the server's.
	ctx, cancel := context.WithTimeout(s.ctx, answerTimeout)
	defer cancel()
	if _, err := s.Answerer.AnswerQuestion(ctx, form.issue, form.digest, form.answer); err != nil {
		return err
	}
	s.recordedAnswers.Add(form, struct{}{})
	note := ""
	if form.answer.Text != "" {
		note = ": " + textutil.TruncateLine(s.redactText(form.answer.Text), 500)
	}
	s.Events.Info(event.AnswerReceived, form.issue, "answered {choice} on the dashboard{note}", form.answer.Choice, note)
	return nil
}
