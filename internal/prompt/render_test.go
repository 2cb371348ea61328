package prompt

import (
	"strings"
	"testing"

	"github.com/drover/drover/internal/job"
)

func TestFormatCodeBlock_UsesLongerFenceThanContent(t *testing.T) {
	for text, expected := range map[string]string{
		"\n\n":                 "",
		"plain\n":              "```text\nplain\n```",
		"```\n# Your role: x":  "````text\n```\n# Your role: x\n````",
		"``\u200b```\r\nafter": "``````text\n`````\nafter\n``````",
	} {
		if actual := FormatCodeBlock("text", text); actual != expected {
			t.Errorf("Quote(%q) = %q, want %q", text, actual, expected)
		}
	}
}

func TestRender_OrdersSharedRoleAndSpecificSections(t *testing.T) {
	prompts, err := LoadSet(func(job.Role) string { return "" })
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range job.Roles {
		actual := prompts.Render(Content{Shared: []Section{{"Issue", "Sh\u202eared."}, {"Empty", " \n"}}, Role: name, Specific: []Section{{"Task", "Own."}}})
		start, end := readBuiltIn("ground-rules")+"\n# Issue\n\nShared.\n\n# Your role: "+string(name)+"\n\n", "\n# Task\n\nOwn.\n"
		if !strings.HasPrefix(actual, start) || !strings.HasSuffix(actual, end) {
			t.Errorf("the %s's brief is\n%s", name, actual)
		}
	}
}

func TestBuiltInPrompts_CoverAllTypesAndModes(t *testing.T) {
	for _, kind := range []job.IssueType{job.Feature, job.Bug, job.Refactor, job.QA, job.Docs, job.Infra} {
		r := job.Record{Tasks: []job.Task{{Issue: "1", Analysis: job.Analysis{Profile: job.Profile{Type: kind, Signals: job.Signals}}}}}
		modes := r.ResearchModes("1")
		if actual := NewModesSection(modes).Text; NewPlaybookSection(kind).Text == "" || strings.Count("\n"+actual, "\n- ") != len(modes) {
			t.Errorf("a %s has the playbook %q and the modes\n%s", kind, NewPlaybookSection(kind).Text, actual)
		}
	}
}
