package local

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/textutil"
)

var issueSeeds = []string{
	"---\ntitle: Fix #12\nLabels: [a, 'b c'] # why\nown: {x: [1]}\nparent: #5\nblocked_by: 3, a/b#4\n---\n\nBody\n",
	"---\nlabels:\n  - a # first\n  # - b\n  - \"c\"\nstate: open # still\ntitle: >\n  folded\n---",
}

func parseIssue(text string) (board.Issue, *document, error) {
	doc, err := parseDocument(text)
	if err != nil {
		return board.Issue{}, nil, err
	}
	issue, err := decodeIssue(file{path: "1.md", number: 1}, doc)
	return issue, doc, err
}

// applyEdits changes the labels, state and body of the issue in text. Like editFile, it returns an error unless the
// issue parses both before and after the changes.
func applyEdits(text string) (board.Issue, string, error) {
	issue, doc, err := parseIssue(text)
	if err == nil {
		err = applyLabelChanges(doc, issue.Labels, []string{"new: one"}, []string{"a"})
	}
	if err == nil {
		err = doc.setValue("state", "closed")
	}
	if err != nil {
		return issue, "", err
	}
	doc.setBody("one\ntwo")
	issue, _, err = parseIssue(doc.String())
	return issue, doc.String(), err
}

func FuzzEdit_ChangesOnlyEditedKeys(f *testing.F) {
	for _, seed := range issueSeeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		expected, before, err := parseIssue(text)
		if err != nil || len(text) > maxValueBytes/4 {
			return
		}
		actual, saved, err := applyEdits(text)
		if !expected.HasLabel("new: one") {
			expected.Labels = append(expected.Labels, "new: one")
		}
		expected.Labels = slices.DeleteFunc(expected.Labels, func(label string) bool { return strings.EqualFold(label, "a") })
		expected.State, expected.Body = board.Closed, "one\ntwo"
		if err != nil || !reflect.DeepEqual(actual, expected) {
			t.Fatalf("%q reads as %+v (%v), expected %+v", saved, actual, err, expected)
		}
		for _, f := range before.fields {
			if lines := strings.Join(before.lines[f.start:f.end], ""); f.key != "labels" && f.key != "state" && !strings.Contains(saved, lines) {
				t.Errorf("%q has lost %q", saved, lines)
			}
		}
	})
}

func FuzzEdit_PreservesLineEndings(f *testing.F) {
	for _, seed := range issueSeeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(textutil.NormalizeNewlines(text), "")
		expected, clean, err := applyEdits(text)
		if err != nil {
			return
		}
		for _, ending := range []string{"\n", "\r", "\r\n"} {
			data := strings.ReplaceAll(text, "\n", ending)
			actual, saved, err := applyEdits(data)
			if err != nil || !reflect.DeepEqual(actual, expected) || saved != strings.ReplaceAll(clean, "\n", ending) {
				t.Errorf("%q becomes %q, which reads as %+v (%v)", data, saved, actual, err)
			}
		}
	})
}

func FuzzQuotedText_RoundTrips(f *testing.F) {
	f.Add("a: #1, \"b\" \\ \u2060")
	f.Fuzz(func(t *testing.T, text string) {
		if text = textutil.TruncateLine(text, 200); text == "" {
			return
		}
		issue, _, err := parseIssue("---\ntitle: " + quoteScalar(text) + "\nlabels: " + quoteList([]string{text}) + "\n---")
		if err != nil || issue.Title != text || !slices.Equal(issue.Labels, []string{text}) {
			t.Errorf("%s reads as %+v (%v)", quoteScalar(text), issue, err)
		}
	})
}
