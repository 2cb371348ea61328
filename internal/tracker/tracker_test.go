package tracker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/issue"
)

// fakeIssueReader implements only GetIssue.
type fakeIssueReader struct {
	IssueReader
	state board.State
	err   error
}

func (r fakeIssueReader) GetIssue(context.Context, issue.Key) (board.Issue, error) {
	return board.Issue{State: r.state}, r.err
}

func TestExplainNotOpen_DistinguishesMissingClosedAndUnlistedIssues(t *testing.T) {
	for _, test := range []struct {
		reader   fakeIssueReader
		expected string
	}{
		{fakeIssueReader{err: fmt.Errorf("get issue: %w", ErrNotFound)}, "has no issue #7"},
		{fakeIssueReader{state: board.Open}, "#7 is not on the board"},
		{fakeIssueReader{state: board.Closed}, "#7 is closed"},
		{fakeIssueReader{state: board.NotPlanned}, "#7 is closed"},
	} {
		if err := ExplainNotOpen(t.Context(), test.reader, "7"); err == nil || !strings.Contains(err.Error(), test.expected) {
			t.Errorf("%+v: got the error %v, expected one that contains %q", test.reader, err, test.expected)
		}
	}
}

func TestExplainNotOpen_ReturnsReadError(t *testing.T) {
	if err := ExplainNotOpen(t.Context(), fakeIssueReader{err: io.EOF}, "7"); !errors.Is(err, io.EOF) {
		t.Errorf("got the error %v, expected %v", err, io.EOF)
	}
}
