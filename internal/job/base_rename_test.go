package job

import (
	"testing"
	"time"

	"github.com/drover/drover/internal/board"
)

func newRecordOnMain() *Record {
	return New(CreateParams{ClaimedIssues: []ClaimedIssue{{Issue: "1"}}, Tasks: []Task{{Issue: "1"}}, Base: "main", BaseCommit: "start"}, nil, time.Time{})
}

func TestResume_RaisesQuestionWhileBaseIsMissing(t *testing.T) {
	record := newRecordOnMain()
	record.Resume(Observation{}, ResumeOptions{}, Policy{}, time.Time{})
	if record.Question == nil || record.Question.Subject != SubjectMissingBase {
		t.Fatalf("expected a question about the base, actual %+v", record.Question)
	}
	record.Resume(Observation{BaseTip: "start"}, ResumeOptions{}, Policy{}, time.Time{})
	if record.Question != nil {
		t.Errorf("expected no question once the base is back, actual %+v", record.Question)
	}
}

func TestResume_KeepsJobIfBaseDeletionClosedPullRequest(t *testing.T) {
	record := newRecordOnMain()
	record.RenameBase("trunk")
	record.Resume(Observation{BaseTip: "start", PullRequest: &PullRequestObservation{Number: 2, Base: "main", BaseDeleted: true, State: board.PullRequestClosed}}, ResumeOptions{}, Policy{}, time.Time{})
	if record.Outcome != nil || record.Question == nil || record.Question.Subject != SubjectWrongBase {
		t.Errorf("expected an offer of a new pull request, actual end %+v and question %+v", record.Outcome, record.Question)
	}
}
