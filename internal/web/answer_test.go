package web

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/drover/drover/internal/guard"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/testenv"
)

func newGuardedRecord(key issue.Key) *job.Record {
	r := newRecord(key)
	r.Guards.Violations = []guard.Violation{{Kind: guard.Deletion, Path: "old.txt", Content: "was 1"}}
	r.Question = &job.Question{Kind: job.AskGuard, Text: "a deleted file", CommentID: "notice"}
	return r
}

func (f *fixture) readDigest() string {
	return findSubmatch(f.getPage("job?issue=1"), `name="to" value="(\w+)"`)
}

func (f *fixture) postAnswer(issue, digest, choice, text string) *httptest.ResponseRecorder {
	form := url.Values{"issue": {issue}, "to": {digest}, "choice": {choice}, "text": {text}}
	request, response := httptest.NewRequest(http.MethodPost, "/answer", strings.NewReader(form.Encode())), httptest.NewRecorder()
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	f.newRouter().ServeHTTP(response, request)
	return response
}

func TestAnswer_RejectsChangedQuestion(t *testing.T) {
	testenv.SkipIfShort(t)
	f := newFixture(t)
	f.putClaim(newGuardedRecord("1"))
	digest, otherCommit := f.readDigest(), strings.Repeat("a", 40)

	f.putClaim(newGuardedRecord("2"))
	if status := f.postAnswer("2", digest, "approve", "").Code; status != http.StatusConflict {
		t.Errorf("another job: got status %d, expected 409", status)
	}
	for name, mutate := range map[string]func(*job.Record){
		"asked again":      func(r *job.Record) { r.Question.CommentID = "later" },
		"text":             func(r *job.Record) { r.Question.Text = "two deleted files" },
		"head":             func(r *job.Record) { r.Head = otherCommit },
		"guarded content":  func(r *job.Record) { r.Guards.Violations[0].Content = "was 2" },
		"uncommitted work": func(r *job.Record) { r.Tasks[0].Changeset.Tree = otherCommit },
	} {
		changed := newGuardedRecord("1")
		mutate(changed)
		f.putClaim(changed)
		if response := f.postAnswer("1", digest, "approve", ""); response.Code != http.StatusConflict || !strings.Contains(response.Body.String(), "has changed") {
			t.Errorf("%s: got %d %q, expected 409 for a changed question", name, response.Code, response.Body)
		}
	}
	f.putClaim(newGuardedRecord("1"))
	if status := f.postAnswer("1", digest, "approve", "").Code; status != http.StatusSeeOther {
		t.Errorf("unchanged: got status %d, expected 303", status)
	}
}

func TestAnswer_IsIdempotentAndShownOnJobPage(t *testing.T) {
	testenv.SkipIfShort(t)
	f := newFixture(t)
	f.putClaim(newGuardedRecord("1"))
	digest := f.readDigest()

	for range 2 {
		if status := f.postAnswer("1", digest, "reject", "Keep the <old> file").Code; status != http.StatusSeeOther {
			t.Fatalf("got status %d, expected 303", status)
		}
	}
	if status := f.postAnswer("1", digest, "approve", "").Code; status != http.StatusConflict {
		t.Errorf("another choice for the answered question: got status %d, expected 409", status)
	}

	page := f.getPage("job?issue=1")
	assertTextInOrder(t, page, "Answers", "old.txt", "Keep the <old> file", "Events", "answered reject on the dashboard: Keep the <old> file")
	if count := strings.Count(page, "on the dashboard"); count != 1 {
		t.Errorf("got %d answer events, expected 1", count)
	}
}

func TestAnswer_NormalizesLineEndings(t *testing.T) {
	testenv.SkipIfShort(t)
	f := newFixture(t)
	f.putClaim(newGuardedRecord("1"))

	f.postAnswer("1", f.readDigest(), "reject", "Port 80,\r\nplease")

	r, err := f.Store.GetJob("1")
	requireNoError(t, err)
	encoded, err := json.Marshal(r)
	requireNoError(t, err)
	if expected := `Port 80,\nplease`; !strings.Contains(string(encoded), expected) {
		t.Errorf("got the record %s, expected it to contain %s", encoded, expected)
	}
}
