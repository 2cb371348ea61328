package githubtest

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"
)

func (s *Server) buildQueryRoot(login string, schema *ast.Schema) object {
	return object{typeName: "Query", fields: fields{
		"viewer": buildUser(login),
		"node":   s.findNode,
		"repository": func(a arguments) any {
			repo := a.getString("owner") + "/" + a.getString("name")
			if strings.EqualFold(repo, Repo) {
				return s.buildRepository(login)
			}
			if issues := filter(s.foreignIssues, func(it *item) bool { return strings.EqualFold(it.repo, repo) }); len(issues) > 0 {
				return s.buildBaseRepository(repo, issues)
			}
			return newGraphQLError("NOT_FOUND", "Could not resolve to a Repository with the name '%s'.", repo)
		},
		// gh uses introspection to detect the server's features.
		"__type": func(a arguments) any {
			definition := schema.Types[a.getString("name")]
			if definition == nil {
				return nil
			}
			return object{typeName: "__Type", fields: fields{"fields": mapToObjects(definition.Fields, func(f *ast.FieldDefinition) object {
				return object{typeName: "__Field", fields: fields{"name": f.Name}}
			})}}
		},
	}}
}

func buildActor(login string) object {
	if app, isApp := strings.CutSuffix(login, "[bot]"); isApp {
		return object{typeName: "Bot", fields: fields{"login": app}}
	}
	if imported, isMannequin := strings.CutSuffix(login, "[mannequin]"); isMannequin {
		return object{typeName: "Mannequin", fields: fields{"login": imported}}
	}
	return buildUser(login)
}

func isUser(login string) bool { return buildActor(login).typeName == "User" }

func buildUser(login string) object {
	return object{typeName: "User", fields: fields{"id": "U_" + login, "login": login, "name": nil}}
}

func repositoryID(repo string) string { return "R_" + strings.ToLower(repo) }

// buildBaseRepository returns a Repository object with the fields common to the Server's and foreign repositories.
func (s *Server) buildBaseRepository(repo string, items []*item) object {
	newResolver := func(description string, kinds ...string) resolver {
		return func(a arguments) any {
			number := a.getInt("number")
			if it := findFirst(items, func(it *item) bool { return it.number == number }); it != nil && slices.Contains(kinds, it.kind()) {
				return s.buildItem(it)
			}
			return newGraphQLError("NOT_FOUND", "Could not resolve to %s with the number of %d.", description, number)
		}
	}
	return object{typeName: "Repository", fields: fields{
		"id": repositoryID(repo), "nameWithOwner": repo,
		"issue":              newResolver("an Issue", "Issue"),
		"pullRequest":        newResolver("a PullRequest", "PullRequest"),
		"issueOrPullRequest": newResolver("an issue or pull request", "Issue", "PullRequest"),
	}}
}

func (s *Server) buildRepository(login string) object {
	repository := s.buildBaseRepository(Repo, s.items)
	maps.Copy(repository.fields, fields{
		"name": name, "isPrivate": !s.isPublic, "isArchived": false, "hasIssuesEnabled": true, "viewerPermission": nullIfEmpty(s.permissions[login]),
		"mergeCommitAllowed": s.allowsMethod("MERGE"), "squashMergeAllowed": s.allowsMethod("SQUASH"), "rebaseMergeAllowed": s.allowsMethod("REBASE"),
		"owner":        object{typeName: "Organization", fields: fields{"login": owner, "projectV2": s.findProject}},
		"object":       s.findCommit,
		"issues":       func(a arguments) any { return s.listItems("Issue", a) },
		"pullRequests": func(a arguments) any { return s.listItems("PullRequest", a) },
		"labels":       func(a arguments) any { return applyOrderBy(mapToObjects(s.labels, buildLabel), a) },
		"collaborators": func(a arguments) any {
			if !s.canPush(login) {
				return newGraphQLError("FORBIDDEN", "Must have push access to view repository collaborators.")
			}
			logins := filter(slices.Sorted(maps.Keys(s.permissions)), func(l string) bool {
				return a["login"] == nil || strings.EqualFold(l, a.getString("login"))
			})
			return mapToObjects(logins, func(l string) object {
				collaborator := buildUser(l)
				collaborator.edge = fields{"permission": s.permissions[l]}
				return collaborator
			})
		},
	})
	return repository
}

func (s *Server) listItems(kind string, a arguments) []object {
	states, labels, head := a.getStrings("states"), a.getStrings("labels"), a.getString("headRefName")
	items := filter(s.items, func(it *item) bool {
		return it.kind() == kind && (states == nil || slices.Contains(states, it.state)) &&
			(head == "" || it.pullRequest.head == head) &&
			(labels == nil || slices.ContainsFunc(labels, func(name string) bool { return slices.Contains(it.labels, s.findLabel(name)) }))
	})
	return applyOrderBy(mapToObjects(items, s.buildItem), a)
}

// applyOrderBy applies the orderBy argument in a to objects, which must be sorted oldest first.
func applyOrderBy(objects []object, a arguments) []object {
	if a.getObject("orderBy").getString("direction") == "DESC" {
		slices.Reverse(objects)
		for i := range objects {
			objects[i].position *= -1
		}
	}
	return objects
}

func buildLabel(l *label) object {
	return object{typeName: "Label", fields: fields{"id": l.id, "name": l.name, "color": l.color, "description": l.description}}
}

func (it *item) kind() string {
	if it.pullRequest != nil {
		return "PullRequest"
	}
	return "Issue"
}

func (s *Server) webURL(it *item) string {
	if it.pullRequest != nil {
		return fmt.Sprintf("%s/%s/pull/%d", s.url, it.repo, it.number)
	}
	return fmt.Sprintf("%s/%s/issues/%d", s.url, it.repo, it.number)
}

func (s *Server) buildItem(it *item) object {
	if it.isSAMLProtected {
		failure := newGraphQLError("FORBIDDEN", "Resource protected by organization SAML enforcement.")
		failure.Extensions = map[string]bool{"saml_failure": true}
		return object{failure: failure}
	}
	o := object{typeName: it.kind(), position: it.number, fields: fields{
		"id": it.id, "number": it.number, "title": it.title, "body": it.body, "url": s.webURL(it), "state": it.state,
		"author": buildActor(it.author), "createdAt": it.createdAt, "updatedAt": it.updatedAt,
		"repository":   func(arguments) any { return s.buildBaseRepository(it.repo, nil) },
		"labels":       func(arguments) any { return mapToObjects(it.labels, buildLabel) },
		"comments":     func(arguments) any { return s.buildEvents(it, it.comments) },
		"projectItems": func(arguments) any { return s.buildProjectItems(it) },
		"bodyHTML":     func(arguments) any { return s.renderImages(it.body) },
	}}
	if it.pullRequest != nil {
		maps.Copy(o.fields, s.buildPullRequestFields(it))
		return o
	}
	maps.Copy(o.fields, fields{
		"stateReason": nil, "parent": nil,
		"assignees": func(arguments) any { return mapToObjects(filter(it.assignees, isUser), buildUser) },
		"subIssues": func(arguments) any { return s.buildLinkedItems(it.children) },
		"blockedBy": func(arguments) any { return s.buildLinkedItems(it.blockers) },
		"timelineItems": func(a arguments) any {
			types := a.getStrings("itemTypes")
			return s.buildEvents(it, filter(it.timeline, func(e *event) bool {
				return types == nil || slices.ContainsFunc(types, func(enum string) bool { return enumMatchesType(enum, e.kind) })
			}))
		},
		"userContentEdits": func(arguments) any {
			return mapToObjects(it.edits, func(e *event) object {
				return object{typeName: "UserContentEdit", fields: fields{"editedAt": e.createdAt, "editor": buildActor(e.actor)}}
			})
		},
		"closedByPullRequestsReferences": func(a arguments) any { return s.buildClosingPullRequests(it, a["includeClosedPrs"] == true) },
	})
	if it.reason != "" {
		o.fields["stateReason"] = it.reason
	}
	if it.parent != nil {
		o.fields["parent"] = func(arguments) any { return s.buildItem(it.parent) }
	}
	return o
}

// buildLinkedItems returns the objects for items, in the order in which the links were created.
func (s *Server) buildLinkedItems(items []*item) []object {
	return mapToObjects(items, func(it *item) object {
		if it.id == "" {
			return object{}
		}
		o := s.buildItem(it)
		o.position = 0
		return o
	})
}

func (s *Server) buildClosingPullRequests(issue *item, includeClosed bool) []object {
	var pullRequests []*item
	for _, e := range issue.timeline {
		if e.source != nil && e.source.closes(issue) && (includeClosed || e.source.state != "CLOSED") {
			pullRequests = append(pullRequests, e.source)
		}
	}
	return s.buildLinkedItems(pullRequests)
}

func (s *Server) buildEvents(target *item, events []*event) []object {
	return mapToObjects(events, func(e *event) object {
		if e.source != nil && e.source.isSAMLProtected {
			return s.buildItem(e.source) // the whole event is null, not only its source
		}
		o := object{typeName: e.kind, fields: fields{"id": e.id, "createdAt": e.createdAt, "actor": buildActor(e.actor), "author": buildActor(e.actor), "body": e.body}}
		if e.kind == "IssueComment" {
			o.fields["bodyHTML"], o.fields["lastEditedAt"] = func(arguments) any { return s.renderImages(e.body) }, nil
		}
		if !e.editedAt.IsZero() {
			o.fields["lastEditedAt"] = e.editedAt
		}
		if e.state != "" {
			o.fields["state"], o.fields["submittedAt"], o.fields["publishedAt"] = e.state, e.createdAt, e.createdAt
		}
		if e.assignee != "" {
			o.fields["assignee"] = buildActor(e.assignee)
		}
		if e.diffHunk != "" {
			o.fields["diffHunk"] = e.diffHunk
		}
		if e.label != nil {
			o.fields["label"] = buildLabel(e.label)
		}
		if e.source != nil {
			o.fields["source"], o.fields["willCloseTarget"] = s.buildItem(e.source), e.source.state == "OPEN" && e.source.closes(target)
		}
		return o
	})
}
