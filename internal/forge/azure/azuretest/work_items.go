package azuretest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/microcosm-cc/bluemonday"
)

// The fields of a work item that tests set.
const (
	Title       = "System.Title"
	State       = "System.State"
	Tags        = "System.Tags"
	AssignedTo  = "System.AssignedTo"
	Description = "System.Description"
	ReproSteps  = "Microsoft.VSTS.TCM.ReproSteps"
	Criteria    = "Microsoft.VSTS.Common.AcceptanceCriteria"
)

// Fields holds a work item's fields as Azure stores them.
type Fields map[string]string

type workItem struct {
	id         int
	kind       string
	isMarkdown bool // the multiline fields contain Markdown
	revisions  []*revision
	relations  []object
	updates    []object
	comments   []object
}

type revision struct {
	item      *workItem
	rev       int
	author    string
	createdAt time.Time
	fields    Fields
}

func (i *workItem) lastRevision() *revision { return i.revisions[len(i.revisions)-1] }

var sanitizer = sync.OnceValue(func() *bluemonday.Policy {
	return bluemonday.UGCPolicy().RequireNoFollowOnLinks(false).AllowRelativeURLs(false).AllowAttrs("style", "data-vss-mention").Globally()
})

func (s *Server) newItem(by, kind string, fields Fields) *workItem {
	i := &workItem{id: len(s.items) + 1, kind: kind}
	s.items = append(s.items, i)
	fields[State] = cmp.Or(fields[State], s.process.listStates(kind)[0]["name"].(string))
	s.addRevision(i, by, fields)
	return i
}

// addRevision applies changes to i as a new revision and appends the matching history entry.
func (s *Server) addRevision(i *workItem, by string, changes Fields) {
	next := &revision{item: i, rev: len(i.revisions) + 1, author: by, createdAt: s.now(), fields: Fields{}}
	if next.rev > 1 {
		next.fields = maps.Clone(i.lastRevision().fields)
	}
	deltas := object{"System.ChangedDate": object{"newValue": next.createdAt}}
	for field, value := range changes {
		if field == Tags {
			value = s.normalizeTags(value)
		} else if field != Title && field != State && field != AssignedTo && !i.isMarkdown {
			value = sanitizer().Sanitize(value)
		}
		if old := next.fields[field]; old != value {
			deltas[field], next.fields[field] = object{"oldValue": encodeField(field, old), "newValue": encodeField(field, value)}, value
		}
	}
	i.revisions, s.revisions = append(i.revisions, next), append(s.revisions, next)
	i.updates = append(i.updates, object{"rev": next.rev, "revisedBy": encodeIdentity(by), "revisedDate": "9999-01-01T00:00:00Z", "fields": deltas})
}

// encodeField returns the JSON value of a stored field.
func encodeField(field, value string) any {
	switch {
	case field != AssignedTo:
		return value
	case value == "":
		return nil
	}
	return encodeIdentity(value)
}

// ensureTag returns the existing tag that matches name case-insensitively, or creates the tag.
func (s *Server) ensureTag(name string) string {
	if i := slices.IndexFunc(s.tags, func(tag string) bool { return strings.EqualFold(tag, name) }); i >= 0 {
		return s.tags[i]
	}
	s.tags = append(s.tags, name)
	return name
}

func splitTags(field string) (tags []string) {
	for _, tag := range strings.FieldsFunc(field, func(r rune) bool { return r == ';' || r == ',' }) {
		if tag = strings.TrimSpace(tag); tag != "" {
			tags = append(tags, tag)
		}
	}
	return tags
}

func (s *Server) normalizeTags(field string) string {
	tags := splitTags(field)
	for i, tag := range tags {
		tags[i] = s.ensureTag(tag)
	}
	slices.Sort(tags)
	return strings.Join(slices.Compact(tags), "; ")
}

func encodeTags(names []string) (all []object) {
	for _, name := range names {
		all = append(all, object{"id": deriveGUID(name), "name": name})
	}
	return all
}

func (s *Server) listTags(*apiRequest) any { return encodeTags(s.tags) }

func (s *Server) createTag(c *apiRequest) any {
	if s.withoutTagging {
		return newNotFoundError("The page")
	}
	var body struct{ Name string }
	c.decodeBody(&body)
	return encodeTags([]string{s.ensureTag(body.Name)})[0]
}

func (r *revision) toJSON() object {
	first := r.item.revisions[0]
	fields := object{
		"System.TeamProject": project, "System.WorkItemType": r.item.kind,
		"System.CreatedBy": encodeIdentity(first.author), "System.CreatedDate": first.createdAt, "System.ChangedBy": encodeIdentity(r.author), "System.ChangedDate": r.createdAt,
	}
	for field, value := range r.fields {
		if value != "" {
			fields[field] = encodeField(field, value)
		}
	}
	return object{"id": r.item.id, "rev": r.rev, "fields": fields}
}

func (i *workItem) toJSON(expand string) object {
	o := i.lastRevision().toJSON()
	if expand == "relations" && len(i.relations) > 0 {
		o["relations"] = i.relations
	}
	if i.isMarkdown {
		o["multilineFieldsFormat"] = object{Description: "markdown"}
	}
	return o
}

func (s *Server) withWorkItem(serve func(*apiRequest, *workItem) any) func(*apiRequest) any {
	return func(c *apiRequest) any {
		if id := parseInt(c.PathValue("id")); id >= 1 && id <= len(s.items) {
			return serve(c, s.items[id-1])
		}
		return newNotFoundError("TF401232: The work item")
	}
}

func (s *Server) getItem(c *apiRequest, i *workItem) any { return i.toJSON(c.query.Get("$expand")) }

func (s *Server) getBatch(c *apiRequest) any {
	var body struct {
		IDs         []int
		Expand      string `json:"$expand"`
		ErrorPolicy string
	}
	if c.decodeBody(&body); len(body.IDs) == 0 || len(body.IDs) > 200 {
		return newBadRequestError("VS403474: A batch holds from 1 to 200 work items.")
	}
	all := make([]object, len(body.IDs))
	for index, id := range body.IDs {
		if id >= 1 && id <= len(s.items) {
			all[index] = s.items[id-1].toJSON(body.Expand)
		} else if body.ErrorPolicy != "omit" {
			return newNotFoundError("TF401232: The work item")
		}
	}
	return all
}

// readPatch returns the fields and relations that the request sets on a work item at the revision current.
func (s *Server) readPatch(c *apiRequest, kind string, current *revision) (fields Fields, relations []object, apiErr *apiError) {
	if c.Header.Get("Content-Type") != "application/json-patch+json" {
		return nil, nil, newBadRequestError("A patch has the content type application/json-patch+json.")
	}
	var operations []struct {
		Op, Path string
		Value    json.RawMessage
	}
	c.decodeBody(&operations)
	fields = Fields{}
	for _, o := range operations {
		var text string
		var relation object
		switch field, isField := strings.CutPrefix(o.Path, "/fields/"); {
		case o.Op == "test" && o.Path == "/rev":
			if parseInt(string(o.Value)) != current.rev {
				return nil, nil, &apiError{http.StatusPreconditionFailed, "TestPatchOperationFailedException", "VS403351: Test Operation for path /rev failed."}
			}
		case o.Op == "add" && o.Path == "/relations/-" && json.Unmarshal(o.Value, &relation) == nil:
			relations = append(relations, relation)
		case !isField || json.Unmarshal(o.Value, &text) != nil:
			return nil, nil, newBadRequestError("Unable to %s %s.", o.Op, o.Path)
		case field == State && !strings.Contains(","+s.process.States[kind], ","+text+"="):
			return nil, nil, newBadRequestError("The field 'State' contains the value '%s' that is not in the list of supported values.", text)
		case field == Tags && o.Op == "add":
			fields[field] = current.fields[Tags] + ";" + text
		default:
			fields[field] = text
		}
	}
	return fields, relations, nil
}

func (s *Server) createItem(c *apiRequest) any {
	kind, ok := strings.CutPrefix(c.PathValue("type"), "$")
	if !ok || s.process.States[kind] == "" {
		return newNotFoundError("The type")
	}
	fields, _, apiErr := s.readPatch(c, kind, &revision{})
	if apiErr != nil {
		return apiErr
	}
	return s.newItem(c.login, kind, fields).toJSON("")
}

func (s *Server) patchItem(c *apiRequest, i *workItem) any {
	fields, relations, apiErr := s.readPatch(c, i.kind, i.lastRevision())
	if apiErr != nil {
		return apiErr
	}
	for _, relation := range relations {
		if slices.ContainsFunc(i.relations, func(r object) bool { return r["url"] == relation["url"] }) {
			return newBadRequestError("Relation already exists.")
		}
	}
	s.addRevision(i, c.login, fields)
	if len(relations) > 0 {
		i.relations, i.updates[len(i.updates)-1]["relations"] = append(i.relations, relations...), object{"added": relations}
	}
	return i.toJSON("")
}

func listUpdates(c *apiRequest, i *workItem) any {
	return selectPage(c, i.updates, "$top", "$skip", 200)
}

func (s *Server) appendComment(i *workItem, by, html string) object {
	s.addRevision(i, by, nil)
	i.comments = append(i.comments, object{"id": len(i.comments) + 1, "text": sanitizer().Sanitize(html), "createdBy": encodeIdentity(by), "createdDate": i.lastRevision().createdAt})
	return i.comments[len(i.comments)-1]
}

func (s *Server) createComment(c *apiRequest, i *workItem) any {
	var body struct{ Text string }
	c.decodeBody(&body)
	return s.appendComment(i, c.login, body.Text)
}

func listComments(c *apiRequest, i *workItem) any {
	all := append([]object{}, i.comments...)
	if c.query.Get("order") != "asc" {
		slices.Reverse(all)
	}
	page := selectPage(c, all, "$top", "continuationToken", 50)
	reply := object{"totalCount": len(all), "count": len(page), "comments": page}
	if next := parseInt(c.query.Get("continuationToken")) + len(page); next < len(all) {
		reply["continuationToken"] = fmt.Sprint(next)
	}
	return reply
}
