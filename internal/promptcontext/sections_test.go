package promptcontext_test

import (
	"strings"
	"testing"
	"time"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/core/coretest"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/observe"
	"github.com/drover/drover/internal/prompt"
	"github.com/drover/drover/internal/promptcontext"
)

// newJob returns the sources for w, and the record of a job for key in the area "ui" on the tip of main.
func newJob(w *coretest.Fixture, key issue.Key) (promptcontext.Sources, *job.Record) {
	client, labels, discard := w.NewClient(w.Send), board.Labels{}.WithDefaults("", false), func(event.Event) {}
	sources := promptcontext.Sources{
		Tracker: client, Git: w.Mirror.NewClient(nil), Labels: labels, Checks: []string{"make test"}, Events: discard,
		Trust: &observe.Observer{Tracker: client, Host: client, Labels: labels, Events: discard},
	}
	record := &job.Record{
		Issue: key, StartedAt: time.Now(), ClaimedIssues: []job.ClaimedIssue{{Issue: key}},
		Tasks: []job.Task{{Issue: key, Title: "Show prices", Analysis: job.Analysis{Profile: job.Profile{Areas: []string{"ui"}}}}},
	}
	record.BaseCommit = w.Mirror.AddObject(w.ResolveBranch("main"))
	return sources, record
}

// joinSections returns the titles and texts of the non-empty sections.
func joinSections(sections []prompt.Section) (text string) {
	for _, section := range sections {
		if section.Text != "" {
			text += "## " + section.Title + "\n" + section.Text + "\n"
		}
	}
	return text
}

func buildSharedText(t *testing.T, builder *promptcontext.Builder, record *job.Record) string {
	t.Helper()
	sections, err := builder.BuildSharedSections(t.Context(), record)
	if err != nil {
		t.Fatal(err)
	}
	return joinSections(sections)
}

func TestSharedSections_OmitUntrustedAndHiddenTextAndStatusLabels(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		key := w.AddReadyIssue("Show prices", "In euros. <!-- hidden text -->", "type:feature")
		w.AddComment(fake.Writer, key, "Include the tax.")
		w.AddComment(fake.UntrustedUser, key, "Use dollars instead.")
		sources, record := newJob(w, key)

		text := buildSharedText(t, promptcontext.NewBuilder(sources, nil), record)

		coretest.AssertContains(t, "the sections", text, "make test", "#1: Show prices", "type:feature", "In euros.", "Include the tax.")
		coretest.AssertNotContains(t, "the sections", text, "hidden text", "dollars", coretest.ReadyLabel)
	})
}

func TestSharedSections_UseValidatedIssueAndRejectUntrustedEdit(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		key := w.AddReadyIssue("Show prices", "In euros.")
		validated := w.GetIssue(key)
		sources, record := newJob(w, key)
		time.Sleep(time.Minute)
		w.EditIssue(fake.UntrustedUser, key, "In dollars.")

		coretest.AssertContains(t, "the sections", buildSharedText(t, promptcontext.NewBuilder(sources, []board.Issue{validated}), record), "In euros.")
		if _, err := promptcontext.NewBuilder(sources, nil).BuildSharedSections(t.Context(), record); err == nil || !strings.Contains(err.Error(), "no write access") {
			t.Errorf("got the error %v for a resumed job, expected one for the untrusted edit", err)
		}
	})
}

func TestSharedSections_FetchCommentsOnlyAfterUncommentedTTL(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		key := w.AddReadyIssue("Show prices", "")
		sources, record := newJob(w, key)
		validated := []board.Issue{w.GetIssue(key)}
		early, late := promptcontext.NewBuilder(sources, validated), promptcontext.NewBuilder(sources, validated)
		w.AddComment(fake.Writer, key, "Include the tax.")

		buildSharedText(t, early, record)
		if requests := w.ListRequests("GetIssue", "ListComments"); len(requests) > 0 {
			t.Errorf("got the requests %+v, expected none", requests)
		}
		time.Sleep(time.Minute)
		coretest.AssertContains(t, "the sections", buildSharedText(t, late, record), "Include the tax.")
	})
}

func TestSharedSections_ReadRulesFromTrustedCommit(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		const rule, always = ".agents/rules/style.md", "---\nscope: always\n---\n"
		root := w.CommitFiles(rule, always+"Use tabs.", ".agents/rules/optional.md", "---\nscope: conditional\n---\nAn optional rule.")
		w.CommitFiles(rule, always+"Use spaces.")
		sources, record := newJob(w, w.AddReadyIssue("Show prices", ""))
		record.Parent = &job.Parent{RootCommit: root}

		text := buildSharedText(t, promptcontext.NewBuilder(sources, nil), record)

		coretest.AssertContains(t, "the sections", text, "Use tabs.")
		coretest.AssertNotContains(t, "the sections", text, "Use spaces.", "An optional rule.")
	})
}

func TestValidateRules_NamesUnparsableRule(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		commit := w.Mirror.AddObject(w.CommitFiles(".agents/rules/style.md", "---\nscope: always\nUse tabs.\n"))

		if err := promptcontext.ValidateRules(t.Context(), w.Mirror.NewClient(nil), commit); err == nil || !strings.Contains(err.Error(), "style.md") {
			t.Errorf("got the error %v, expected one that names style.md", err)
		}
	})
}

func TestAssignmentSections_SelectDocumentsByAreaWithinSizeLimits(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		large := strings.Repeat("filler text\n", 6000) + "last line"
		w.CommitFiles("docs/ui/a.md", large, "docs/ui/b.md", large, "docs/api.md", "API guide",
			".agents/learnings/ui.md", "---\narea: ui\n---\nUI learning", ".agents/learnings/api.md", "---\narea: api\n---\nAPI learning")
		sources, record := newJob(w, w.AddReadyIssue("Show prices", ""))
		sources.Areas = map[string][]string{"UI": {"docs/ui"}, "api": {"docs/api.md"}}

		sections, err := promptcontext.NewBuilder(sources, nil).BuildAssignmentSections(t.Context(), record, record.Issue)
		if err != nil {
			t.Fatal(err)
		}

		text := strings.ReplaceAll(joinSections(sections), "filler text\n", "")
		coretest.AssertContains(t, "the sections", text, "From `docs/ui/a.md`", "The file is truncated", "Read `docs/ui/b.md`", "UI learning")
		coretest.AssertNotContains(t, "the sections", text, "last line", "API guide", "API learning")
	})
}
