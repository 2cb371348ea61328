package prompt

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/drover/drover/internal/job"
)

func TestResultSchema_RequiresStatusAndReviewerFindings(t *testing.T) {
	for _, name := range job.Roles {
		var schema struct {
			Type     string
			Required []string
		}
		expected := []string{"status"}
		if slices.Contains([]job.Role{job.Reviewer, job.SecurityAuditor, job.A11yAuditor}, name) {
			expected = append(expected, "findings")
		}
		if err := json.Unmarshal(ResultSchema(name), &schema); err != nil || schema.Type != "object" || !slices.Equal(schema.Required, expected) {
			t.Errorf("the %s's schema is %+v (%v)", name, schema, err)
		}
		if _, err := ParseResult(name, []byte(`{"status": "done"}`)); (err == nil) != (len(expected) == 1) {
			t.Errorf("a bare status from the %s gives %v", name, err)
		}
	}
}

func TestParseResult_KeepsOnlyFieldsOfRole(t *testing.T) {
	const raw = `{"status": "done", "summary": null, "cost_usd": 1, "Status": "blocked", "files": ["a.go"], "questions": [{"text": "Which?"}],
		"findings": [{"severity": "warning", "message": "Slow.", "line": null, "more": 1}], "flags": [{"kind": "hot-path"}]}`
	findings := []job.Finding{{Severity: job.Warning, Message: "Slow."}}
	for name, expected := range map[job.Role]Result{
		job.Researcher:      {Status: job.Done, Files: []string{"a.go"}, Questions: []job.ClarificationQuestion{{Text: "Which?"}}},
		job.Reviewer:        {Status: job.Done, Findings: findings, Flags: []job.Flag{{Kind: job.HotPath}}},
		job.SecurityAuditor: {Status: job.Done, Findings: findings},
		job.Fixer:           {Status: job.Done},
	} {
		actual, err := ParseResult(name, []byte(raw))
		if diff := cmp.Diff(expected, actual); err != nil || diff != "" {
			t.Errorf("the %s: %v\n%s", name, err, diff)
		}
	}
}

func TestParseResult_RejectsMalformedReviewWithCause(t *testing.T) {
	for raw, cause := range map[string]string{
		``:                                     "not JSON",
		`Looks good to me`:                     "not JSON",
		`null`:                                 "null",
		`[]`:                                   "object",
		`{"findings": []}`:                     "status",
		`{"status": "ok", "findings": []}`:     "status: ok",
		`{"status": "done", "findings": null}`: "findings: null",
		`{"status": "done", "findings": [{"severity": "major", "message": "x"}]}`:                  "findings.severity",
		`{"status": "done", "findings": [{"severity": "warning"}]}`:                                "message",
		`{"status": "done", "findings": [{"severity": "warning", "message": "x", "line": "3-5"}]}`: "findings.line",
		`{"status": "done", "findings": [], "flags": [{"kind": "risky"}]}`:                         "flags.kind",
	} {
		if _, err := ParseResult(job.Reviewer, []byte(raw)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s gives %v, want %q named", raw, err, cause)
		}
	}
	if _, err := ParseResult(job.Reviewer, nil); err == nil || !strings.Contains(err.Error(), "without a result") {
		t.Errorf("no result gives %v", err)
	}
}

func TestParseResult_AcceptsStringAndNumberBlockers(t *testing.T) {
	result, err := ParseResult(job.Researcher, []byte(`{"status": "done", "blocked_by": ["acme/api#7", 12]}`))
	if diff := cmp.Diff([]IssueReference{"acme/api#7", "12"}, result.BlockedBy); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}
