package step_test

import (
	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/core/coretest"
	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/job"
	"strings"
	"testing"
	"time"
)

// advanceClock separates two user actions on the virtual clock.
func advanceClock() { time.Sleep(time.Second) }

func TestIssueContext_HasAuthorCommentsThatPrecedeReadyLabel(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		key := w.AddIssue(fake.UntrustedUser, "Crash", "It crashes.")
		w.AttachFile(fake.UntrustedUser, key, "early.log", "a")
		for _, body := range []string{"REPRODUCTION: click twice.", "Harmless.", "drover: merge", "With a late file."} {
			w.AddComment(fake.UntrustedUser, key, body)
		}
		advanceClock()
		w.AddLabel(key.Number(), "ready-for-agent")
		w.AttachFile(fake.UntrustedUser, key, "UNAPPROVED.log", "b")
		w.AddComment(fake.UntrustedUser, key, "UNAPPROVED: in the same second.")
		advanceClock()
		w.EditComment(key, 1, "UNAPPROVED: edited.")
		w.AddComment("passer-by", key, "UNAPPROVED: another user. ![]("+w.UploadFile("UNAPPROVED.png", "c")+")")

		w.Pickup().AssertExitCode(0)

		prompt := w.ReadPrompt(job.Implementer, key, 1)
		coretest.AssertContains(t, "the prompt", prompt, "--- Comment by stranger, who opened the issue and is not a maintainer ---\n\nREPRODUCTION", "1-01-early.log",
			"Left out: one or more comments by the issue's author", "Left out: one or more comments by users without write access")
		coretest.AssertNotContains(t, "the prompt", prompt, "UNAPPROVED", "passer-by", "drover: merge", "late file")
	})
}

func TestIssueContext_QuotesTrustedLinkedIssues(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		agreed := w.AddIssue(fake.Writer, "Wording", "WORDING: say Basket. See #6. ![]("+w.UploadFile("mockup.svg", "a")+")")
		w.AddComment(fake.Writer, agreed, "CORRECTION: say Cart.")
		w.AddComment(fake.UntrustedUser, agreed, "HIDDEN comment")
		w.SetIssueState(agreed, board.Closed)
		w.AddIssue(fake.UntrustedUser, "HIDDEN title", "HIDDEN: no writer labelled it.")
		edited := w.AddIssue(fake.UntrustedUser, "Edited", "Harmless.", "bug")
		w.AddIssue(fake.UntrustedUser, "Triaged", "TRIAGED: a writer labelled it.", "bug")
		advanceClock()
		w.EditIssue(fake.UntrustedUser, edited, "HIDDEN: edited after the label.")
		key := w.AddReadyIssue("Rename", "Use the wording agreed in #1 (#1), not in #2, acme/shop#3 or #99, and see https://forge.example/acme/shop/issues/4. "+
			"This is #5. Not `#6`, nor other/repo#1. <!-- #6 --> Also #7.")
		w.AddIssue(fake.Writer, "Indirect", "HIDDEN: no visible link leads here.")
		w.AddIssue(fake.Writer, "Sixth", "HIDDEN: over the limit.")

		w.Run(key).AssertExitCode(0)

		prompt := w.ReadPrompt(job.Implementer, key, 1)
		coretest.AssertContains(t, "the prompt", prompt, "The linked issue #1 (closed)", "WORDING", "CORRECTION", "TRIAGED", "5-01-mockup.svg",
			"#2: confidential, or no maintainer", "#3: confidential, or no maintainer", "#99: a pull request, or no such issue",
			"other/repo#1: in another repository", "#7: over the limit of 5")
		coretest.AssertNotContains(t, "the prompt", prompt, "HIDDEN", "linked issue #5")
		if !strings.HasPrefix(w.ReadPrompt(job.Reviewer, key, 1), extractSharedPrefix(prompt)) {
			t.Error("the reviewer got another prefix, expected that of the implementer")
		}
		if reads := w.ListRequests("OpenAttachment"); len(reads) != 1 {
			t.Errorf("got %d downloads for all calls, expected 1", len(reads))
		}
	})
}
