package job

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover/internal/issue"
)

// Decode parses a stored record, and migrates it to Version. It rejects a record with a newer format version, or with values that are invalid for
// the state machine or for git.
func Decode(data []byte) (*Record, error) {
	var header struct {
		Version int `json:"version"`
	}
	r, err := &Record{}, json.Unmarshal(data, &header)
	switch {
	case err != nil:
	case header.Version > Version:
		err = fmt.Errorf("record version %d exceeds the supported version %d: upgrade drover", header.Version, Version)
	case header.Version < 2:
		r, err = migrateVersion1(data)
	default:
		err = json.Unmarshal(data, r)
	}
	if err != nil {
		return nil, err
	}
	return r, r.validate()
}

func (r *Record) validate() error {
	if len(r.ClaimedIssues) == 0 || r.ClaimedIssues[0].Issue != r.Issue {
		return fmt.Errorf("the record's claimed issues %v do not start with the primary issue %q", r.Issues(), r.Issue)
	}
	if !slices.Contains([]Kind{ChangeJob, PlanJob, PartitionJob}, r.Kind) || (r.Kind == PlanJob) != (r.Plan != nil) || r.Kind == PartitionJob && r.Partition == nil {
		return fmt.Errorf("the record's kind %q does not match its content", r.Kind)
	}
	if r.Outcome == nil && r.Kind != PlanJob && (r.Branch == "" || r.Branch == r.Base) {
		return fmt.Errorf("the record's branch %q is empty or equals the base %q", r.Branch, r.Base)
	}
	if r.Outcome == nil && r.Kind != PlanJob && (r.Task(r.Issue) == nil) != r.IsEpic() {
		return fmt.Errorf("the record's primary issue #%s is neither a task nor an epic", r.Issue)
	}
	for _, t := range r.Tasks {
		if slices.ContainsFunc(t.DependsOn, func(n issue.Key) bool { return r.Task(n) == nil }) {
			return fmt.Errorf("task #%s has the dependencies %v, but the record lacks a task for at least one", t.Issue, t.DependsOn)
		}
	}
	objects := append(r.RequiredObjects(), r.ParentCommits...)
	if r.Checkout != nil {
		objects = append(objects, r.Checkout.ListCommits()...)
	}
	if r.Parent != nil {
		objects = append(objects, r.Parent.RootCommit, r.Parent.Onto)
	}
	for _, id := range append(objects, r.BaseCommit, r.RemoteHead, r.UnmergedRemoteHead, r.UnmergedBaseCommit, r.RemoteBaseCommit, r.PendingBaseMerge, r.RebaseOnto, r.PullRequestSnapshot.BaseTip, r.Review.ApprovedCommit, r.Review.BaseCommit) {
		if strings.Trim(id, "0123456789abcdef") != "" {
			return fmt.Errorf("%q is not a git object ID", id)
		}
	}
	if r.Question != nil && optionsByKind[r.Question.Kind] == nil {
		return fmt.Errorf("the record's question kind %q is not supported: upgrade drover", r.Question.Kind)
	}
	return nil
}
