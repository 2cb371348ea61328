package job

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"

	"github.com/drover/drover/internal/lazyregexp"
)

// jsonObject is a JSON object whose values are not decoded.
type jsonObject map[string]json.RawMessage

// migrateVersion1 decodes a record of version 1.
func migrateVersion1(data []byte) (*Record, error) {
	var old struct {
		Partition struct {
			PartitionOnly bool `json:"only"`
		} `json:"cut"`
		Parent struct {
			Problem string `json:"trouble"`
		} `json:"parent"`
	}
	var r Record
	if err := errors.Join(json.Unmarshal(data, &old), json.Unmarshal(version1Renames.apply(data), &r)); err != nil {
		return nil, err
	}
	r.Version = 2
	if r.Plan != nil {
		r.Kind = PlanJob
	} else if old.Partition.PartitionOnly {
		r.Kind = PartitionJob
	}
	if r.Parent != nil {
		r.Parent.Problem = parseVersion1Problem(old.Parent.Problem)
	}
	if r.MergeGate.BlockedReason != "" {
		r.MergeGate.BlockedCode = unknownBlockedCode
	}
	return &r, nil
}

// apply renames the fields in data, which is an object or an array of objects. It returns any other value unchanged.
func (table renames) apply(data json.RawMessage) json.RawMessage {
	var elements []json.RawMessage
	var object jsonObject
	switch {
	case table == nil:
	case json.Unmarshal(data, &elements) == nil:
		for i, element := range elements {
			elements[i] = table.apply(element)
		}
		data, _ = json.Marshal(elements) // valid JSON always encodes
	case json.Unmarshal(data, &object) == nil:
		renamed := jsonObject{}
		for key, value := range object {
			renamed[cmp.Or(table[key].name, key)] = table[key].fields.apply(value)
		}
		data, _ = json.Marshal(renamed)
	}
	return data
}

// version1ProblemPattern matches the four sentences that version 1 stored in place of a ParentProblem.
var version1ProblemPattern = lazyregexp.Regexp(`^that (?:was merged into (\S+), not |issue's pull request was closed unmerged|has been largely rewritten \(at (\w+)\)|has been reworked without the pull request (\S+) )`)

func parseVersion1Problem(text string) ParentProblem {
	if text == "" {
		return ParentProblem{}
	}
	problem := ParentProblem{Kind: ParentClosed, HasUnmergedAncestor: strings.Contains(text, ". A rework puts")}
	switch match := version1ProblemPattern().FindStringSubmatch(text); {
	case match == nil:
	case match[1] != "":
		problem.Kind, problem.Subject = ParentMergedElsewhere, match[1]
	case match[2] != "":
		problem.Kind, problem.Subject = ParentRewritten, match[2]
	case match[3] != "":
		problem.Kind, problem.Subject = ParentLostAncestor, match[3]
	}
	return problem
}
