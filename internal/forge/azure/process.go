package azure

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	wit "github.com/microsoft/azure-devops-go-api/azuredevops/v7/workitemtracking"

	"github.com/drover/drover/internal/board"
)

// process maps each work item type of a project to its states. State names vary between processes; state categories do
// not.
type process map[string][]wit.WorkItemStateColor

// The categories of states that are not open.
const (
	categoryCompleted = "Completed"
	categoryRemoved   = "Removed"
)

func convertCategory(category string) board.State {
	switch category {
	case categoryCompleted:
		return board.Closed
	case categoryRemoved:
		return board.NotPlanned
	}
	return board.Open
}

// lookupState returns the state of item. If the process does not define the state, for example after its deletion,
// lookupState returns Open and known = false.
func (p process) lookupState(item workItemFields) (state board.State, known bool) {
	for _, s := range p[item.Type] {
		if strings.EqualFold(deref(s.Name), item.State) {
			return convertCategory(deref(s.Category)), true
		}
	}
	return board.Open, false
}

// findStateName returns a state name of the type kind, from the first of categories that has a state.
func (p process) findStateName(kind string, categories ...string) (string, error) {
	for _, category := range categories {
		for _, s := range p[kind] {
			if deref(s.Category) == category {
				return deref(s.Name), nil
			}
		}
	}
	return "", fmt.Errorf("the type %s has no state in the category %s: add such a state to the project's process", kind, categoryCompleted)
}

// listTerminalStates returns the state names that are not open in any work item type.
func (p process) listTerminalStates() []string {
	open := map[string]bool{}
	for _, states := range p {
		for _, s := range states {
			open[deref(s.Name)] = open[deref(s.Name)] || convertCategory(deref(s.Category)) == board.Open
		}
	}
	maps.DeleteFunc(open, func(_ string, isOpen bool) bool { return isOpen })
	return slices.Sorted(maps.Keys(open))
}

// getProcess returns the cached process of project. It reloads the process if any of items is in an unknown state.
func (f *Forge) getProcess(ctx context.Context, project string, items ...workItem) (process, error) {
	if known, ok := f.processes.Load(strings.ToLower(project)); ok {
		p := known.(process)
		if !slices.ContainsFunc(items, func(item workItem) bool { _, known := p.lookupState(item.Fields); return !known }) {
			return p, nil
		}
	}
	types, err := readList[wit.WorkItemType](ctx, f, request{
		operation: "listing work item types", path: f.url + "/" + url.PathEscape(project) + "/_apis/wit/workitemtypes",
	})
	if err != nil {
		return nil, err
	}
	p := process{}
	for _, kind := range types {
		p[deref(kind.Name)] = deref(kind.States)
	}
	f.processes.Store(strings.ToLower(project), p)
	return p, nil
}

// readBacklogType returns the default work item type of the project's backlog, such as User Story.
func (f *Forge) readBacklogType(ctx context.Context) (string, error) {
	var category wit.WorkItemTypeCategory
	err := f.doRequest(ctx, request{operation: "reading the default work item type of the backlog", path: f.projectAPIURL("wit/workitemtypecategories/Microsoft.RequirementCategory")}, &category)
	return deref(deref(category.DefaultWorkItemType).Name), err
}
