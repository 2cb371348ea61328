package engine

import (
	"time"

	"github.com/drover/drover/internal/event"
)

// promptUser presents a new question to the user in an interactive run, and reports whether the job is waiting for the
// answer. No comment is posted during the wait.
func (j *Job) promptUser() bool {
	question := j.record.Question
	if j.asking || question == nil || question == j.lastAsked || j.engine.Prompter == nil || j.callCtx.Err() != nil || j.record.HasChangesOnOtherMachine() {
		return j.asking
	}
	if len(j.record.Running) > 0 {
		return true
	}
	j.asking, j.lastAsked = true, question
	record := j.record.Clone()
	j.runAsync(func() func() {
		answer, answered := j.engine.Prompter.AskQuestion(j.callCtx, record)
		return func() {
			j.asking = false
			if !answered {
				return
			}
			answer.Text = j.engine.Redactor.Redact(answer.Text)
			if err := j.record.ApplyAnswer(answer, j.policy, time.Now()); err != nil {
				j.engine.Events.Warn(event.AnswerInvalid, record.Issue, "{error}", err)
			}
			j.saveRecord()
		}
	})
	return true
}
