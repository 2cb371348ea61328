package gitlabtest

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"
)

func (s *Server) issueEndpoints() map[string]handler {
	withTarget := func(serve func(*apiRequest, *issuable) response) handler { return withItem(&s.issues, serve) }
	return map[string]handler{
		"GET /issues":              func(c *apiRequest) response { return servePage(c, filterAndSortItems(c, s.issues), s.encodeItem) },
		"POST /issues":             s.createIssue,
		"GET /issues/{iid}":        withTarget(func(_ *apiRequest, it *issuable) response { return respondOK(s.encodeItem(it)) }),
		"PUT /issues/{iid}":        withTarget(s.updateIssue),
		"GET /issues/{iid}/notes":  withTarget(listNotes),
		"POST /issues/{iid}/notes": withTarget(s.createNote),
	}
}

func listNotes(c *apiRequest, it *issuable) response {
	return servePage(c, applySortOrder(c, it.storedNotes()), encodeNote)
}

func withItem(collection *[]*issuable, serve func(*apiRequest, *issuable) response) handler {
	return func(c *apiRequest) response {
		if number, _ := strconv.Atoi(c.PathValue("iid")); findByNumber(*collection, number) != nil {
			return serve(c, findByNumber(*collection, number))
		}
		return respondError(http.StatusNotFound, "404 Not found")
	}
}

func filterAndSortItems(c *apiRequest, collection []*issuable) []*issuable {
	items := filter(collection, func(it *issuable) bool {
		return c.matchesFilter("state", it.state) && (it.mergeRequestData == nil || c.matchesFilter("source_branch", it.head))
	})
	if c.FormValue("order_by") == "updated_at" {
		slices.SortStableFunc(items, func(a, b *issuable) int { return a.updated.Compare(b.updated) })
	}
	return applySortOrder(c, items)
}

func (s *Server) webURL(it *issuable) string {
	if it.mergeRequestData != nil {
		return fmt.Sprint(s.projectURL(), "/-/merge_requests/", it.number)
	}
	return fmt.Sprint(s.projectURL(), "/-/issues/", it.number)
}

func (s *Server) encodeItem(it *issuable) object {
	encoded := object{
		"id": it.id, "iid": it.number, "project_id": projectID, "title": it.title, "description": it.body, "state": it.state,
		"labels": append([]string{}, it.labelNames()...), "author": object{"username": it.author}, "web_url": s.webURL(it),
		"created_at": it.created, "updated_at": it.updated, "user_notes_count": len(filter(it.notes, func(n *note) bool { return n.action == "" })),
	}
	if it.mergeRequestData != nil {
		maps.Copy(encoded, object{
			"source_branch": it.head, "target_branch": it.base, "sha": it.commit, "draft": draftPrefixPattern.MatchString(it.title),
			"reviewers": mapSlice(it.reviewers, encodeUser), "assignees": mapSlice(it.assignees, encodeUser),
			"source_project_id": projectID, "target_project_id": projectID, "squash": it.squash, "squash_on_merge": s.isSquashedOnMerge(it),
		})
	} else {
		encoded["issue_type"] = map[bool]string{true: "issue", false: "task"}[it.parent == nil]
	}
	return encoded
}

func (s *Server) createIssue(c *apiRequest) response {
	options := decodeBody[sdk.CreateIssueOptions](s, c)
	it := s.newItem(&s.issues, c.login, deref(options.Title))
	s.updateLabels(it, c.login, deref(options.Labels), nil)
	s.setDescription(it, c.login, deref(options.Description))
	return respondCreated(s.encodeItem(it))
}

func (s *Server) updateIssue(c *apiRequest, it *issuable) response {
	o := decodeBody[sdk.UpdateIssueOptions](s, c)
	s.applyUpdate(it, c.login, itemUpdate{o.Title, o.Description, o.StateEvent, o.AddLabels, o.RemoveLabels})
	return respondOK(s.encodeItem(it))
}

// itemUpdate holds the update fields that issues and merge requests share.
type itemUpdate struct {
	title, body, event *string
	add, remove        *sdk.LabelOptions
}

func (s *Server) applyUpdate(it *issuable, by string, c itemUpdate) {
	if c.title != nil {
		s.setTitle(it, by, *c.title)
	}
	if c.body != nil {
		s.setBody(it, by, *c.body)
	}
	if state := map[string]string{"close": "closed", "reopen": "opened"}[deref(c.event)]; state != "" {
		it.setState(state)
	}
	s.updateLabels(it, by, deref(c.add), deref(c.remove))
}

// storedNotes returns the notes without label changes, which only GraphQL exposes as notes.
func (it *issuable) storedNotes() []*note {
	return filter(it.notes, func(n *note) bool { return n.action != "label" })
}

func encodeNote(n *note) object {
	encoded := object{
		"id": n.id, "body": n.body, "author": object{"username": n.author}, "created_at": n.createdAt, "updated_at": cmp.Or(n.editedAt, n.createdAt),
		"system": n.action != "", "internal": n.internal, "resolvable": n.thread != "", "resolved": n.resolved,
	}
	if n.path != "" {
		encoded["position"] = object{"position_type": "text", "old_path": n.path, "new_path": n.path, "new_line": n.line}
	}
	return encoded
}

func (s *Server) createNote(c *apiRequest, it *issuable) response { return s.postNote(c, it, note{}) }

func (s *Server) postNote(c *apiRequest, it *issuable, n note) response {
	if n.author, n.body = c.login, deref(decodeBody[sdk.CreateIssueNoteOptions](s, c).Body); strings.TrimSpace(n.body) == "" {
		return respondError(http.StatusBadRequest, "400 Bad request - Note can't be blank")
	}
	if stored := s.addUserNote(it, n); stored != nil {
		return respondCreated(encodeNote(stored))
	}
	return response{http.StatusAccepted, object{"commands_changes": object{}}}
}
