package git

import "testing"

func TestAddTrailer_IsOnlyTrailerForAnyMessage(t *testing.T) {
	f := newFixture(t)
	for _, message := range []string{
		"Add a cart",
		"fix: a subject that looks like a trailer",
		"--- a subject that looks like a divider",
		"# a subject that looks like a comment",
		"Add a cart\n\nBefore\n---\nAfter",
		"Add a cart\n\n---\r\n---\n--- a/cart\n+++ b/cart\n---",
		"Add a cart\n\n# ------------------------ >8 ------------------------\nAfter",
		"Add a cart\n\nSigned-off-by: Mallory <m@example.invalid>\nGenerated-by: a person\n",
		"Add a cart\n\nConflicts:\n\tcart",
		"Add a cart\n\n-\x00--\nAfter",
	} {
		actual, err := f.tryGit(AddTrailer(message)+"\n", "interpret-trailers", "--parse")
		f.assertNoError(err)
		f.assertEqual("trailers of "+message, actual, "Generated-by: drover")
	}
}

func TestRebase_KeepsAuthorsAndAddsNoTrailer(t *testing.T) {
	f := newFixture(t)
	start, onto := f.runGit("rev-parse", "HEAD"), f.commitFiles("Add tax", "tax", "tax\n")
	f.runGit("switch", "--quiet", "--create", "job", start)
	f.commitFiles(AddTrailer("Generated"), "a", "a\n")
	head := f.commitFiles("Manual", "b", "b\n")
	f.fetchIntoMirror()

	newHead, _, err := f.mirror.Rebase(t.Context(), head, start, onto)
	f.assertNoError(err)
	const format = "--format=%an %ae %ad %B"
	f.assertEqual("commits", f.runGitInMirror("log", format, onto+".."+newHead), f.runGit("log", format, start+".."+head))
}
