package observe

import (
	"strings"
	"testing"

	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/sanitize"
	"github.com/drover/drover/internal/secret"
)

func FuzzOnlyAPersonsCommentIsAnAnswer(f *testing.F) {
	f.Add("> asked\n\n`Drover: Raise` $5\nthanks")
	f.Add("<!-- a -->drover: approve")
	filter := sanitize.NewFilter(secret.NewFinder())
	isAnswer := func(body string) bool { _, ok := parseAnswer(body); return ok }
	f.Fuzz(func(t *testing.T, comment string) {
		comment = strings.ReplaceAll(comment, "\r", "")
		if isAnswer(comment) != isAnswer(strings.ReplaceAll(comment, "\n", "\r\n")) {
			t.Error("CRLF changes whether it is an answer")
		}
		if published := filter.SanitizeBody(comment).String(); isAnswer(published) {
			t.Errorf("drover would answer itself with %q", published)
		}
		answer := job.ParseAnswer(comment)
		if again := job.ParseAnswer(string(answer.Choice) + " " + answer.Text); answer.Choice.IsValid() && again != answer {
			t.Errorf("%+v reads back as %+v", answer, again)
		}
	})
}
