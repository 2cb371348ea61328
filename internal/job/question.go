package job

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
)

// QuestionKind is the category of a Question.
type QuestionKind string

// QuestionKind values.
const (
	AskConfirm   QuestionKind = "confirm"
	AskCollision QuestionKind = "collision"
	AskClarify   QuestionKind = "clarify"
	AskBlocked   QuestionKind = "blocked"
	AskReview    QuestionKind = "review"
	AskGuard     QuestionKind = "guard"
	AskBudget    QuestionKind = "budget"
	AskCI        QuestionKind = "ci"
	AskParent    QuestionKind = "parent"
	AskPartition QuestionKind = "partition"
	AskStack     QuestionKind = "stack"
	AskManual    QuestionKind = "manual"
)

// Choice is an answer to a question.
type Choice string

// Choice values. Abandon is valid for every question.
const (
	Yes      Choice = "yes"
	No       Choice = "no"
	Amend    Choice = "amend"
	Proceed  Choice = "proceed"
	Wait     Choice = "wait"
	Reply    Choice = "reply"
	Defaults Choice = "defaults"
	Rework   Choice = "rework"
	Stack    Choice = "stack"
	Keep     Choice = "keep"
	Revert   Choice = "revert"
	Retry    Choice = "retry"
	Skip     Choice = "skip"
	Manual   Choice = "manual"
	Accept   Choice = "accept"
	Approve  Choice = "approve"
	Reject   Choice = "reject"
	Raise    Choice = "raise"
	Abandon  Choice = "abandon"
)

// IsValid reports whether c is a valid answer to at least one kind of question.
func (c Choice) IsValid() bool {
	if c == No || c == Keep || c == Revert {
		return true
	}
	for kind := range optionsByKind {
		if slices.Contains((&Question{Kind: kind}).Choices(), string(c)) {
			return true
		}
	}
	return false
}

// Option is a Choice with a description of its effect.
type Option struct {
	Choice      Choice
	Description string
}

var optionsByKind = map[QuestionKind][]Option{
	AskConfirm:   {{Yes, "go on"}, {Amend, "say, after it, what should be different"}},
	AskCollision: {{Proceed, "work on it anyway"}, {Wait, "continue only if that pull request is closed unmerged"}},
	AskClarify:   {{Reply, "give your answers after it"}, {Defaults, "take the defaults"}},
	AskBlocked:   {{Retry, "try again; any text goes to the agent"}, {Skip, "continue without this part"}, {Manual, "leave this part to a person"}},
	AskReview:    {{Retry, "send the findings, and any text, to the fixer"}, {Accept, "approve this exact diff as it is"}},
	AskGuard:     {{Approve, "allow exactly these changes"}, {Reject, "have the fixer remove it"}},
	AskBudget:    {{Raise, "allow more; give the US dollars after it, or get one issue's budget"}},
	AskCI:        {{Retry, "run it again where the forge can, and allow more repairs"}},
	AskParent:    {{Rework, "restack on the current code, and have the fixer adapt the change"}, {Wait, "leave it until the parent changes again"}},
	AskPartition: {{Approve, "apply this partition"}, {Amend, "say, after it, what should be different"}, {Reject, "leave it as it is"}},
	AskStack:     {{Stack, "start now, on top of it"}, {Wait, "start once it is merged"}},
	AskManual:    {{Retry, "go on"}},
}

var optionsBySubject = map[Subject][]Option{
	SubjectOutOfScope:    {{Yes, "open an issue for each"}, {No, "only list them in the pull request"}},
	SubjectFeedback:      {{Retry, "send them to the fixer"}, {Accept, "leave them unanswered"}},
	SubjectExtraChanges:  {{Keep, "keep it"}, {Revert, "remove it"}},
	SubjectBaseRewritten: {{Retry, "look again"}},
	SubjectWrongBase:     {{Retry, "open a new pull request against the base"}},

	SubjectParentMerged:  {{Rework, "restack on the base, and have the fixer adapt the change"}},
	SubjectMissingBase:   {{Retry, "move the job to the base of new jobs"}},
	SubjectFilteredPaths: {{Reject, "have the fixer undo the changes to these paths"}},
}

// Question is a request for user input that suspends the job.
type Question struct {
	Kind    QuestionKind `json:"kind"`
	Text    string       `json:"text"`
	Commit  string       `json:"commit"` // the head when the question was raised
	Subject Subject      `json:"subject,omitempty"`
	// CommentID is the ID of the PendingComment that posts the question.
	CommentID string `json:"comment_id"`
}

// Options returns the valid answers to q with their descriptions.
func (q *Question) Options() []Option {
	available, found := optionsBySubject[q.Subject]
	if !found {
		available = optionsByKind[q.Kind]
	}
	return append(slices.Clone(available), Option{Abandon, "end the job and close its pull request"})
}

// Choices returns the valid answers to q as strings.
func (q *Question) Choices() []string {
	var choices []string
	for _, o := range q.Options() {
		choices = append(choices, string(o.Choice))
	}
	return choices
}

// Answer is a user's reply to a question.
type Answer struct {
	Choice Choice
	Text   string
}

// ParseAnswer splits line into a case-insensitive choice and the remaining text.
func ParseAnswer(line string) Answer {
	line = strings.TrimSpace(line) + " "
	end := strings.IndexFunc(line, unicode.IsSpace)
	return Answer{Choice: Choice(strings.ToLower(strings.Trim(line[:end], "`.,:!"))), Text: strings.TrimSpace(line[end:])}
}

// ValidateAnswer returns an error that describes the expected input if a is not a valid answer to q.
func (q *Question) ValidateAnswer(a Answer) error {
	if !slices.Contains(q.Choices(), string(a.Choice)) {
		return fmt.Errorf("%q does not answer this %s question: choose %s", a.Choice, q.Kind, strings.Join(q.Choices(), ", "))
	}
	if (a.Choice == Amend || a.Choice == Reply) && a.Text == "" {
		return fmt.Errorf("%s requires a text argument", a.Choice)
	}
	if a.Choice == Raise {
		_, err := parseRaiseAmount(a.Text)
		return err
	}
	return nil
}

func (r *Record) raiseQuestion(kind QuestionKind, text string) {
	r.Question = &Question{Kind: kind, Text: text, Commit: r.Head}
	r.Question.CommentID = r.enqueueComment(PendingComment{Kind: CommentQuestion})
}

// ApplyAnswer validates a and applies it to the open question.
func (r *Record) ApplyAnswer(a Answer, policy Policy, now time.Time) error {
	if r.Question == nil {
		return fmt.Errorf("#%s has no open question: its job is %s", r.Issue, r.State())
	}
	if err := r.Question.ValidateAnswer(a); err != nil {
		return err
	}
	r.incrementRevision(now)
	r.resetTransientState()
	r.cancelComments(CommentQuestion)
	if a.Choice == Abandon {
		r.setOutcome(Outcome{State: Abandoned, Cause: "a person abandoned it"})
		return nil
	}
	map[QuestionKind]func(*Record, Answer, Policy){
		AskConfirm:   applyConfirmAnswer,
		AskCollision: applyCollisionAnswer,
		AskClarify:   applyClarifyAnswer,
		AskBlocked:   applyBlockedAnswer,
		AskReview:    applyReviewAnswer,
		AskGuard:     applyGuardAnswer,
		AskBudget:    applyBudgetAnswer,
		AskCI:        applyCIAnswer,
		AskParent:    applyParentAnswer,
		AskPartition: applyPartitionAnswer,
		AskStack:     applyStackAnswer,
		AskManual:    applyManualAnswer,
	}[r.Question.Kind](r, a, policy)
	r.Question = nil
	r.advanceState(policy)
	return nil
}
