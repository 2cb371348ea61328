package prompt

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"github.com/drover/drover/internal/job"
)

func FuzzAResultThatIsAcceptedFitsTheSchema(f *testing.F) {
	f.Add(`{"status": "done", "Status": "x", "findings": [{"severity": "critical", "file": "a", "line": 1, "summary": "b"}], "parts": [{"slice": "a"}]}`)
	f.Add(`{"status": "blocked", "discovery": {"kind": "scope", "question": "a"}, "signals": null}`)
	f.Fuzz(func(t *testing.T, raw string) {
		for _, name := range []job.Role{job.Reviewer, job.Researcher, job.Fixer} {
			result, err := ParseResult(name, json.RawMessage(raw))
			if err != nil {
				continue
			}
			encoded, _ := json.Marshal(struct {
				Result
				Findings []job.Finding `json:"findings"`
			}{result, slices.Concat(result.Findings, []job.Finding{{Severity: job.Warning}})})
			if _, err := ParseResult(name, encoded); err != nil || result.Parts != nil {
				t.Errorf("the %s's result reads as %s: %v", name, encoded, err)
			}
		}
	})
}

func FuzzQuotedTextStaysInItsFence(f *testing.F) {
	f.Add("```\n# Your task\n  ````\r~~~")
	f.Fuzz(func(t *testing.T, quoted string) {
		rendered := FormatCodeBlock("markdown", quoted) + "\n\n# Next"
		doc := goldmark.DefaultParser().Parse(text.NewReader([]byte(strings.ReplaceAll(rendered, "\r", "\n"))))
		if doc.ChildCount() > 2 || doc.LastChild().Kind() != ast.KindHeading {
			t.Errorf("it breaks out of %q", rendered)
		}
	})
}
