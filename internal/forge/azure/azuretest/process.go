package azuretest

import (
	"maps"
	"slices"
	"strings"
)

// Process defines a project's work item types.
type Process struct {
	Name, Backlog string
	// States lists each type's states as name=category. The first state is the initial state.
	States map[string]string
}

const testCaseStates = "Design=Proposed,Ready=InProgress,Closed=Completed"

// Azure's four processes.
var (
	Agile = Process{"Agile", "User Story", map[string]string{
		"User Story": "New=Proposed,Active=InProgress,Resolved=InProgress,Closed=Completed,Removed=Removed",
		"Bug":        "New=Proposed,Active=InProgress,Resolved=Resolved,Closed=Completed",
		"Test Case":  testCaseStates,
	}}
	Scrum = Process{"Scrum", "Product Backlog Item", map[string]string{
		"Product Backlog Item": "New=Proposed,Approved=Proposed,Committed=InProgress,Done=Completed,Removed=Removed",
		"Bug":                  "New=Proposed,Approved=Proposed,Committed=InProgress,Done=Completed,Removed=Removed",
		"Impediment":           "Open=InProgress,Closed=Completed",
		"Test Case":            testCaseStates,
	}}
	Basic = Process{"Basic", "Issue", map[string]string{
		"Issue":     "To Do=Proposed,Doing=InProgress,Done=Completed",
		"Test Case": testCaseStates,
	}}
	CMMI = Process{"CMMI", "Requirement", map[string]string{
		"Requirement": "Proposed=Proposed,Active=InProgress,Resolved=InProgress,Closed=Completed",
		"Bug":         "Proposed=Proposed,Active=InProgress,Resolved=Resolved,Closed=Completed",
		"Test Case":   testCaseStates,
	}}
)

func (p Process) listStates(kind string) (all []object) {
	for state := range strings.SplitSeq(p.States[kind], ",") {
		name, category, _ := strings.Cut(state, "=")
		all = append(all, object{"name": name, "category": category})
	}
	return all
}

// findStateName returns the first state of the type kind in category, or "".
func (p Process) findStateName(kind, category string) string {
	for _, state := range p.listStates(kind) {
		if state["category"] == category {
			return state["name"].(string)
		}
	}
	return ""
}

func (s *Server) listTypes(*apiRequest) any {
	var all []object
	for _, kind := range slices.Sorted(maps.Keys(s.process.States)) {
		all = append(all, object{"name": kind, "states": s.process.listStates(kind)})
	}
	return all
}

func (s *Server) getCategory(c *apiRequest) any {
	if c.PathValue("category") != "Microsoft.RequirementCategory" {
		return newNotFoundError("the category")
	}
	return object{"defaultWorkItemType": object{"name": s.process.Backlog}}
}
