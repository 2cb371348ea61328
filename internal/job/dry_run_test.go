package job_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
)

// Sample issue texts for each complexity tier.
const (
	typoText  = "Fix a typo"
	tier1Text = "Show prices"
	tier2Text = "Check passwords, which is a breaking change"
	tier3Text = "Add passwords to the frontend and the backend, and deprecate the old form"
)

func newJob(epic *job.Epic, profiles ...job.Profile) *job.Record {
	params := job.CreateParams{Epic: epic, BaseCommit: "start"}
	if epic != nil {
		params.ClaimedIssues = []job.ClaimedIssue{{Issue: "100"}}
	}
	for i, p := range profiles {
		params.ClaimedIssues = append(params.ClaimedIssues, job.ClaimedIssue{Issue: issue.FromNumber(i + 1)})
		params.Tasks = append(params.Tasks, job.Task{Issue: issue.FromNumber(i + 1), Analysis: job.Analysis{Profile: p}})
	}
	return job.New(params, nil, time.Time{})
}

func TestResearchModes_DependOnTypeRiskAndTier(t *testing.T) {
	const extras = " requirements-elicitation (quick) similar-implementation (quick)"
	const deepExtras = " codebase-impact (deep, transitive) requirements-elicitation (deep) similar-implementation (deep)"
	for _, tc := range []struct{ text, labels, expected string }{
		{typoText, "type:bug risk:high", ""},
		{typoText + ". " + tier2Text, "type:docs", "codebase-impact (standard)" + extras},
		{tier1Text, "", "codebase-impact (quick) feature-design (quick) architecture (quick)"},
		{tier1Text, "type:bug risk:low", "symptom-trace (quick) root-cause (quick) codebase-impact (quick)"},
		{tier1Text, "type:refactor risk:med", "current-state (standard) refactoring-strategy (standard) migration-path (standard)"},
		{tier1Text, "type:qa Risk:High", "codebase-impact (deep)"},
		{tier1Text, "type:docs", "codebase-impact (quick)"},
		{tier1Text, "type:infra", "codebase-impact (quick) risk-assessment (quick)"},
		{tier2Text, "type:qa risk:low", "codebase-impact (standard)" + extras},
		{tier2Text, "type:infra risk:high", "codebase-impact (deep) risk-assessment (deep)" + extras},
		{tier3Text, "type:bug risk:low", "symptom-trace (deep) root-cause (deep)" + deepExtras},
		{tier3Text, "type:refactor", "current-state (deep) refactoring-strategy (deep) migration-path (deep)" + deepExtras},
	} {
		if actual := fmt.Sprint(newJob(nil, newProfile(tc.text, strings.Fields(tc.labels)...)).ResearchModes("1")); actual != "["+tc.expected+"]" {
			t.Errorf("%q with %q gets %s, want %s", tc.text, tc.labels, actual, tc.expected)
		}
	}
}

func TestResearchModes_EpicSharesOneResearchCall(t *testing.T) {
	const specified = tier1Text + "\n- [ ] In cents"
	for _, tc := range []struct {
		epic  string
		tasks []string
		depth string
	}{
		{"Checkout", []string{tier1Text, tier2Text}, "quick"},
		{"Checkout", []string{specified, specified, specified}, "quick"},
		{"Checkout", []string{specified, tier1Text, tier3Text}, "standard"},
		{"Checkout across all services", []string{tier1Text}, "deep"},
		{"Checkout as a new service", []string{tier1Text}, "deep"},
	} {
		var profiles []job.Profile
		for _, text := range tc.tasks {
			profiles = append(profiles, newProfile(text))
		}
		r := newJob(&job.Epic{Analysis: job.Analysis{Profile: newProfile(tc.epic)}}, profiles...)
		if actual, expected := fmt.Sprint(r.ResearchModes(r.Issue)), fmt.Sprintf("[codebase-impact (%s) risk-assessment (%[1]s)]", tc.depth); actual != expected {
			t.Errorf("%q with %q gets %s, want %s", tc.epic, tc.tasks, actual, expected)
		}
		for i, text := range tc.tasks {
			if modes := r.ResearchModes(issue.FromNumber(i + 1)); (len(modes) > 0) != (text == tier2Text || text == tier3Text) {
				t.Errorf("the task %q gets %s", text, modes)
			}
		}
	}
}

func TestDryRun_SelectsRolesByTypeTierAndArea(t *testing.T) {
	const core = "implementer reviewer test-writer security-auditor"
	const vague = "Improve the login"
	for _, tc := range []struct{ text, labels, expected string }{
		{typoText, "", core},
		{tier1Text, "", "researcher " + core},
		{tier1Text, "complex", "researcher spec-writer " + core},
		{tier1Text, "epic type:refactor", "researcher spec-writer " + core},
		{tier1Text, "complex type:bug", "researcher " + core},
		{vague, "", "researcher spec-writer " + core},
		{vague, "type:refactor", "researcher spec-writer " + core},
		{vague, "type:infra", "researcher " + core},
		{vague, "skip-spec complex", "researcher " + core},
		{vague + "\n\nSpec: https://example.com/login", "", "researcher " + core},
		{vague + "\n\nSee the [design doc](docs/login.md).", "", "researcher " + core},
		{vague + "\n\nspec/login_spec.rb covers it.", "", "researcher spec-writer " + core},
		{tier3Text, "", "researcher spec-writer " + core + " docs-writer"},
		{tier1Text, "area:ui", "researcher " + core + " a11y-auditor"},
		{tier1Text, "area:a11y area:performance", "researcher " + core + " a11y-auditor perf-profiler"},
		{tier1Text, "area:billing", "researcher " + core},
	} {
		var roles []string
		for _, line := range newJob(nil, newProfile(tc.text, strings.Fields(tc.labels)...)).DryRun(job.Policy{PerIssueUSD: 10}) {
			if word := strings.Fields(line)[0]; slices.Contains(job.Roles, job.Role(word)) {
				roles = append(roles, word)
			}
		}
		if actual := strings.Join(roles, " "); actual != tc.expected {
			t.Errorf("%q with %q gets %s, want %s", tc.text, tc.labels, actual, tc.expected)
		}
	}
}
