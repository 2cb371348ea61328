package prompt

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/partition"
)

// Result is what an agent reports at the end of a call.
type Result struct {
	Status      job.AgentStatus     `json:"status" jsonschema:"done: finished. partial: some of it is finished and the rest is out of reach. blocked: a person is needed first. no_change: nothing needs to change."`
	Summary     string              `json:"summary,omitempty" jsonschema:"as your role describes it, in Markdown"`
	Findings    []job.Finding       `json:"findings,omitempty" jsonschema:"what must be fixed; an empty list means that nothing is wrong"`
	Title       string              `json:"title,omitempty" jsonschema:"one line, as your role describes it"`
	Subject     string              `json:"subject,omitempty" jsonschema:"the first line of the commit message for your changes, in the project's style and without an issue number"`
	Parts       []partition.Part    `json:"parts,omitempty" jsonschema:"none if it should stay whole, or the plan holds"`
	Replies     []job.FeedbackReply `json:"replies,omitempty" jsonschema:"when you were given numbered comments: one reply to each"`
	Description string              `json:"description,omitempty" jsonschema:"only if the pull request's description is not true of the change as it now stands, or does not fill in the pull request template: a whole new one"`
	MergeVeto   string              `json:"merge_veto,omitempty" jsonschema:"only if a maintainer has asked that this not be merged, and has not withdrawn that: their words"`
	Flags       []job.Flag          `json:"flags,omitempty" jsonschema:"what the change does, of the kinds listed; these are facts and no objections"`
	Discovery   *Discovery          `json:"discovery,omitempty" jsonschema:"only when the work should not continue as the issue describes it"`

	Files       []string                    `json:"files,omitempty" jsonschema:"the paths that you expect to be changed or added, tests included"`
	TaskFiles   []job.TaskFiles             `json:"task_files,omitempty" jsonschema:"for an epic: the paths that each of its tasks is expected to change"`
	BlockedBy   []IssueReference            `json:"blocked_by,omitempty" jsonschema:"issues that must be merged before this one can be implemented, each as #12 or owner/repo#12; usually there is none"`
	Questions   []job.ClarificationQuestion `json:"questions,omitempty"`
	Signals     []job.Signal                `json:"signals,omitempty" jsonschema:"what makes this harder than a plain change, if anything"`
	Conventions string                      `json:"conventions,omitempty" jsonschema:"how this part of the project does things, with a file that shows each"`
	BlastRadius string                      `json:"blast_radius,omitempty" jsonschema:"what depends on the code to be changed, and could break"`

	OutOfScopeFindings []job.Note `json:"noticed,omitempty" jsonschema:"real faults that you came across and that are outside this issue"`
	Learnings          []job.Note `json:"learnings,omitempty" jsonschema:"something about this repository that cost you time, is written nowhere, and would save the next agent that time; usually there is none"`
}

// Discovery is a problem found by an agent that needs a maintainer's decision.
type Discovery struct {
	Kind     DiscoveryKind `json:"kind"`
	Question string        `json:"question" jsonschema:"one question that can be answered without reading the code, with the options that you see"`
}

// DiscoveryKind is the category of a Discovery.
type DiscoveryKind string

// ParseResult validates raw against the schema of role n, and drops the fields that are not in that schema.
func ParseResult(n job.Role, raw json.RawMessage) (Result, error) {
	if raw == nil {
		return Result{}, errors.New("the agent exited without a result")
	}
	var value any
	if err := json.Unmarshal(raw, &value); err != nil {
		return Result{}, fmt.Errorf("the agent's result is not JSON: %w", err)
	}
	s := getSchema(n).resolved
	if err := s.Validate(value); err != nil {
		return Result{}, fmt.Errorf("the agent's result does not match the %s's schema: %s", n, formatValidationError(err))
	}
	return decodeKnownFields(value, s.Schema())
}

// decodeKnownFields decodes the fields of value that s defines. It uses the validated value, not the raw JSON, so
// that an integer written as 3.0 decodes as 3.
func decodeKnownFields(value any, s *jsonschema.Schema) (result Result, err error) {
	var members map[string]json.RawMessage
	if err := convertViaJSON(value, &members); err != nil {
		return result, err
	}
	maps.DeleteFunc(members, func(name string, _ json.RawMessage) bool { return s.Properties[name] == nil })
	err = convertViaJSON(members, &result)
	return result, err
}

func convertViaJSON(from, to any) error {
	text, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, to)
}

// formatValidationError extracts the innermost field and its error message from the validator's error chain.
func formatValidationError(err error) string {
	text := err.Error()
	field, problem, _ := strings.Cut(text[max(strings.LastIndex(text, "validating "), 0):], ": ")
	field = strings.NewReplacer("validating root", "it", "validating /properties/", "", "/items/properties/", ".", "/properties/", ".", "/items", "").Replace(field)
	return field + ": " + strings.NewReplacer("<invalid reflect.Value>", "null", "required: missing properties:", "lacks", "type: ", "", "enum: ", "").Replace(problem)
}
