package githubtest

import (
	"slices"
	"strings"
)

const (
	projectID    = "PVT_1"
	statusID     = "PVTSSF_1"
	itemPrefix   = "PVTI_"
	optionPrefix = "option "
)

func (s *Server) findProject(a arguments) any {
	if s.columns == nil || a.getInt("number") != ProjectNumber {
		return newGraphQLError("NOT_FOUND", "Could not resolve to a ProjectV2 with the number %d.", a.getInt("number"))
	}
	return s.buildProject()
}

func (s *Server) buildProject() object {
	options := mapToObjects(s.columns, func(column string) object {
		return object{typeName: "ProjectV2SingleSelectFieldOption", fields: fields{"id": optionPrefix + column, "name": column}}
	})
	return object{typeName: "ProjectV2", fields: fields{
		"id": projectID, "viewerCanUpdate": true,
		"field": func(a arguments) any {
			if a.getString("name") != "Status" {
				return newGraphQLError("NOT_FOUND", "Could not resolve to a field with the name %s", a.getString("name"))
			}
			return object{typeName: "ProjectV2SingleSelectField", fields: fields{"id": statusID, "options": options}}
		},
	}}
}

func (s *Server) buildProjectItems(it *item) []object {
	if !it.onProject {
		return nil
	}
	return []object{{typeName: "ProjectV2Item", fields: fields{
		"id": itemPrefix + it.id, "project": s.buildProject(),
		"fieldValueByName": func(a arguments) any {
			if a.getString("name") != "Status" || it.column == "" {
				return nil
			}
			return object{typeName: "ProjectV2ItemFieldSingleSelectValue", fields: fields{"optionId": optionPrefix + it.column, "name": it.column}}
		},
	}}}
}

func (m mutations) addProjectItem(in arguments) (fields, *graphQLError) {
	if m.columns == nil || in.getString("projectId") != projectID {
		return nil, newNodeNotFoundError(in.getString("projectId"))
	}
	if m.projectIsFull {
		return nil, newUnprocessableError("The project has reached its limit of items")
	}
	it, gqlErr := m.findItemByID(in.getString("contentId"), "")
	if gqlErr != nil {
		return nil, gqlErr
	}
	it.onProject = true
	return fields{"item": m.buildProjectItems(it)[0]}, nil
}

func (m mutations) setColumn(in arguments) (fields, *graphQLError) {
	it := findFirst(m.items, func(it *item) bool { return it.onProject && itemPrefix+it.id == in.getString("itemId") })
	if it == nil || in.getString("projectId") != projectID || in.getString("fieldId") != statusID {
		return nil, newNodeNotFoundError(in.getString("itemId"))
	}
	column, isOption := strings.CutPrefix(in.getObject("value").getString("singleSelectOptionId"), optionPrefix)
	if !isOption || !slices.Contains(m.columns, column) {
		return nil, newUnprocessableError("The single select option Id does not belong to the field")
	}
	it.column = column
	return nil, nil
}
