package job_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/job"
)

func newProfile(text string, labels ...string) job.Profile {
	title, _, _ := strings.Cut(text, "\n")
	return job.NewProfile(board.Issue{Title: title, Labels: labels}, text)
}

func TestNewProfile_DetectsSignalsInIssueText(t *testing.T) {
	type signals = []job.Signal
	for _, tc := range []struct {
		text     string
		tier     int
		expected signals
	}{
		{"Add a --json flag to `list`\n\nPrint the same rows as JSON.", 1, nil},
		{"The CLI prints a stack trace when the API is down\n\nServer: nginx\nDatabase: Postgres 16\nUI: Firefox", 1, nil},
		{"Permission denied on export\n\nThen comes a protocol error, and a DeprecationWarning from the dependency injection container.", 1, nil},
		{"Crash on start\n\n    at run (src/a/x.js:1:2)\n    at go (lib/b/y.js:3:4)\n  File \"app/c/z.py\", line 3\n~~~\nauth failed in pkg/d/w.go\n~~~", 1, nil},
		{"Wrong total\n\nSee https://shop.example.com/auth/login and Node.js, Next.js, Vue.js, Nuxt.js, D3.js and Chart.js.", 1, nil},
		{"Sort orders by date\n\n## Out of scope\n\n- Payments\n- A new endpoint in the API or the UI\n\n## Notes\n\nNewest first.", 1, nil},
		{"Sort orders\n\n## Non-goals\n- Paging\n\n## Notes\nThis is a breaking change.", 1, signals{job.Contract}},
		{"Improve the search\n\n- [x] I have searched the existing issues\n\nIt could be better somehow.", 1, signals{job.Vague}},
		{"Improve the search\n\nAcceptance criteria: accents are ignored.", 1, nil},
		{"SQL injection in the order filter", 1, signals{job.Security}},
		{"Rate-limit every endpoint\n\nUse a middleware, keyed by API token.", 2, signals{job.CrossCutting, job.Security}},
		{"Wish lists\n\n- Add a table to the database\n- Show the list in the UI", 2, signals{job.SeveralModules}},
		{"Rename Cart\n\nIn `api/cart.go`, `web/src/cart.ts`, `cli/cart.py`, api/cart_test.go, docs/cart.md and db/cart.sql.", 2, signals{job.SeveralModules, job.ManyFiles}},
		{"Launch\n\n" + strings.Repeat("- [ ] A step\n", 10), 2, signals{job.EpicScope}},
		{
			"Sign in with Google\n\nAdd the oauthlib library, a new endpoint in the backend and a button in the frontend.", 3,
			signals{job.SeveralModules, job.NewDependency, job.Security, job.Contract},
		},
	} {
		if p := newProfile(tc.text); p.Tier() != tc.tier || !slices.Equal(p.Signals, tc.expected) {
			t.Errorf("%q is tier %d with %q, want tier %d with %q", tc.text, p.Tier(), p.Signals, tc.tier, tc.expected)
		}
	}
}

func TestTier_ThresholdsAreThreeAndSix(t *testing.T) {
	for _, tc := range []struct {
		signals     []job.Signal
		score, tier int
	}{
		{nil, 0, 1},
		{[]job.Signal{job.Vague}, 2, 1},
		{[]job.Signal{job.EpicScope}, 3, 2},
		{[]job.Signal{job.SeveralModules, job.ManyFiles}, 5, 2},
		{[]job.Signal{job.CrossCutting, job.NewDependency, job.Contract}, 6, 3},
		{job.Signals, 18, 3},
	} {
		if p := (job.Profile{Signals: tc.signals}); p.Score() != tc.score || p.Tier() != tc.tier {
			t.Errorf("%q score %d, which is tier %d", tc.signals, p.Score(), p.Tier())
		}
	}
}

func TestNewProfile_DetectsOneLineEdits(t *testing.T) {
	for text, expected := range map[string]bool{
		"Fix typo in the README":                      true,
		"Broken link on the pricing page":             true,
		"Update the copyright year":                   true,
		"Add a broken link checker":                   false,
		"Typo-tolerant search":                        false,
		"Suggest a command after a typo":              false,
		"Wrong total\n\nPerhaps a typo.":              false,
		"Typo\n\n" + strings.Repeat("And here. ", 70): false,
	} {
		if actual := newProfile(text).IsOneLineEdit; actual != expected {
			t.Errorf("%q: got %t", text, actual)
		}
	}
}

func TestNewProfile_DerivesTypeFromLabels(t *testing.T) {
	for labels, expected := range map[string]job.IssueType{
		"": job.Feature, "type:chore": job.Feature, "Type: Bug": job.Bug, "type::infra": job.Infra, "bug": job.Bug, "refactor": job.Refactor,
		"documentation": job.Docs, "type:test": job.QA, "bug,type:docs": job.Docs, "documentation,enhancement": job.Feature,
	} {
		if actual := newProfile("", strings.Split(labels, ",")...).Type; actual != expected {
			t.Errorf("%q gives %s, want %s", labels, actual, expected)
		}
	}
}
