package gitlabtest

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	workItemIDPrefix = "gid://gitlab/WorkItem/"
	statusIDPrefix   = "gid://gitlab/WorkItems::Statuses::SystemDefined::Status/"
)

func getItemID(it *issuable) int64 { return it.id }

func (s *Server) newRootResolver(login string) object {
	return object{"workItemUpdate": s.setStatus, "project": func(a arguments) any {
		if !strings.EqualFold(fmt.Sprint(a["fullPath"]), Repo) || s.settings.Roles[login] == 0 {
			return nil
		}
		return object{
			"fullPath": Repo, "visibility": s.settings.Visibility, "issuesEnabled": !s.settings.NoIssues,
			"workItems": func(a arguments) any {
				return newConnectionResolver(filterByArguments(s.issues, a), getItemID, s.encodeWorkItem)(a)
			},
			"mergeRequests": func(a arguments) any {
				return newConnectionResolver(filterByArguments(s.mergeRequests, a), getItemID, s.encodeReviewedMergeRequest)(a)
			},
		}
	}}
}

// filterByArguments returns the items that match a. Like GitLab, it requires all labels in labelName.
func filterByArguments(items []*issuable, a arguments) []*issuable {
	labels, _ := a["labelName"].([]any)
	return filter(items, func(it *issuable) bool {
		lacks := func(name any) bool { return !slices.Contains(it.labelNames(), name.(string)) }
		return a.allows("iids", strconv.Itoa(it.number)) && (a["state"] == nil || a["state"] == it.state) && !slices.ContainsFunc(labels, lacks)
	})
}

func (it *issuable) resolveReference(a arguments) any {
	if a["full"] == true {
		return Repo + it.reference()
	}
	return it.reference()
}

func encodeMergeRequestNode(it *issuable) object {
	return object{
		"iid": strconv.Itoa(it.number), "state": it.state, "sourceBranch": it.head, "reference": it.resolveReference,
		"sourceProjectId": projectID, "targetProjectId": projectID,
		"targetBranch": it.base, "description": it.body, "mergeCommitSha": it.mergeCommit, "diffHeadSha": it.commit,
	}
}

func (s *Server) encodeWorkItem(it *issuable) object {
	node := object{
		"id": fmt.Sprint(workItemIDPrefix, it.id), "iid": strconv.Itoa(it.number), "title": it.title, "description": it.body, "webUrl": s.webURL(it),
		"state": map[string]string{"opened": "OPEN", "closed": "CLOSED"}[it.state], "author": object{"username": it.author},
		"updatedAt":    it.updated.UTC().Format(time.RFC3339),
		"confidential": it.confidential, "reference": it.resolveReference, "widgets": func(arguments) any { return s.encodeWidgets(it) }, "workItemType": resolveWorkItemType,
	}
	if it.duplicate {
		node["duplicatedToWorkItemUrl"] = s.projectURL() + "/-/issues/1"
	}
	return node
}

func (s *Server) encodeOptionalWorkItem(it *issuable) any {
	if it == nil {
		return nil
	}
	return s.encodeWorkItem(it)
}

func (s *Server) encodeWidgets(it *issuable) []object {
	closing := filter(s.mergeRequests, func(mr *issuable) bool { return slices.Contains(mr.closes, it) })
	visibleLinks := filter(it.links, func(l link) bool { return l.other != nil })
	openBlockers := filter(it.links, func(l link) bool { return l.kind == "is_blocked_by" && (l.other == nil || l.other.state == "opened") })
	widgets := []object{
		{"type": "WorkItemWidgetAssignees", "assignees": encodeUsers(it.assignees)},
		{"type": "WorkItemWidgetLabels", "labels": newConnectionResolver(it.labels, func(l *label) int64 { return l.id }, func(l *label) object {
			return object{"id": fmt.Sprint("gid://gitlab/ProjectLabel/", l.id), "title": l.name}
		})},
		{"type": "WorkItemWidgetHierarchy", "parent": s.encodeOptionalWorkItem(it.parent), "children": newConnectionResolver(it.children, getItemID, s.encodeWorkItem)},
		{"type": "WorkItemWidgetLinkedItems", "linkedItems": newConnectionResolver(visibleLinks, func(l link) int64 { return int64(slices.Index(it.links, l) + 1) }, func(l link) object {
			return object{"linkType": l.kind, "workItem": s.encodeWorkItem(l.other)}
		}), "blockedByCount": len(openBlockers)},
		{"type": "WorkItemWidgetDevelopment", "closingMergeRequests": newConnectionResolver(closing, getItemID, func(mr *issuable) object {
			return object{"mergeRequest": encodeMergeRequestNode(mr)}
		})},
		{"type": "WorkItemWidgetNotes", "discussions": newConnectionResolver(filter(it.notes, func(n *note) bool { return n.action != "" }), func(n *note) int64 { return n.id }, encodeSystemNote), "notes": it.listLastComments},
	}
	if s.tier == Premium {
		category := map[string]string{"opened": "to_do", "closed": "done"}[it.state]
		if it.canceled {
			category = "canceled"
		}
		widgets = append(widgets, object{"type": "WorkItemWidgetStatus", "status": encodeStatus(category)})
	}
	return widgets
}

func encodeUsers(logins []string) object {
	return object{"nodes": mapSlice(logins, func(login string) object { return object{"username": login} })}
}

func (it *issuable) listLastComments(a arguments) any {
	count, _ := strconv.Atoi(fmt.Sprint(a["last"]))
	comments := filter(it.notes, func(n *note) bool { return n.action == "" })
	return object{"nodes": mapSlice(comments[max(len(comments)-count, 0):], func(n *note) object {
		return object{"id": fmt.Sprint("gid://gitlab/Note/", n.id), "updatedAt": n.createdAt.UTC().Format(time.RFC3339)}
	})}
}

// encodeReviewedMergeRequest adds changeRequesters, which is null without a license.
func (s *Server) encodeReviewedMergeRequest(it *issuable) object {
	node := encodeMergeRequestNode(it)
	if !s.settings.Unlicensed {
		node["changeRequesters"] = encodeUsers(filter(slices.Sorted(maps.Keys(it.verdicts)), func(login string) bool { return !it.verdicts[login] }))
	}
	return node
}

// encodeSystemNote encodes n with one-second timestamp resolution, like GitLab's GraphQL API.
func encodeSystemNote(n *note) object {
	return object{"notes": object{"nodes": []object{{
		"body": n.body, "createdAt": n.createdAt.UTC().Format(time.RFC3339), "author": object{"username": n.author}, "systemNoteMetadata": object{"action": n.action},
	}}}}
}

func encodeStatus(category string) object {
	return object{"id": statusIDPrefix + category, "category": category}
}

func resolveWorkItemType(arguments) any {
	return object{"widgetDefinitions": []object{
		{"type": "WorkItemWidgetDefinitionLabels"},
		{"type": "WorkItemWidgetDefinitionStatus", "allowedStatuses": mapSlice([]string{"to_do", "in_progress", "done", "canceled"}, encodeStatus)},
	}}
}

func (s *Server) setStatus(a arguments) any {
	input := a["input"].(map[string]any)
	i := slices.IndexFunc(s.issues, func(it *issuable) bool { return input["id"] == fmt.Sprint(workItemIDPrefix, it.id) })
	if i < 0 || input["statusWidget"].(map[string]any)["status"] != statusIDPrefix+"canceled" {
		return object{"errors": []string{"The fake server sets only the status Won't do, on an issue that exists."}}
	}
	s.issues[i].setState("closed")
	s.issues[i].canceled = true
	return object{"errors": []string{}}
}
