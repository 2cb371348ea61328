package azuretest

import (
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/internal/tracker"
)

const literalExpr = `'(?:[^']|'')*'`

var (
	literalPattern = regexp.MustCompile(literalExpr)
	// clausePattern matches the next clause of a WIQL query, for the clause types that the fake server supports.
	clausePattern = regexp.MustCompile(`^(?: AND (?:` +
		`\[System\.WorkItemType\] NOT IN GROUP (?P<group>` + literalExpr + `)|` +
		`\[System\.State\] NOT IN \((?P<states>` + literalExpr + `(?:, ` + literalExpr + `)*)\)|` +
		`\((?P<tags>(?:(?: OR )?\[System\.Tags\] CONTAINS ` + literalExpr + `)+)\)|` +
		`\[System\.Id\] > (?P<after>\d+))|` +
		` ORDER BY (?:\[System\.Id\]|(?P<newest>\[System\.ChangedDate\] DESC))$)`)
)

func parseLiterals(list string) (values []string) {
	for _, value := range literalPattern.FindAllString(list, -1) {
		values = append(values, strings.ReplaceAll(value[1:len(value)-1], "''", "'"))
	}
	return values
}

func (s *Server) runQuery(c *apiRequest) any {
	var body struct{ Query string }
	c.decodeBody(&body)
	rest := strings.TrimPrefix(body.Query, "SELECT [System.Id] FROM WorkItems WHERE [System.TeamProject] = @project")
	found := slices.Clone(s.items)
	for rest != "" {
		match := clausePattern.FindStringSubmatch(rest)
		if match == nil {
			return newBadRequestError("TF51006: The query cannot be read from «%s».", rest)
		}
		part := func(name string) string { return match[clausePattern.SubexpIndex(name)] }
		states, tags := parseLiterals(part("states")), parseLiterals(part("tags"))
		found = slices.DeleteFunc(found, func(i *workItem) bool {
			has := func(tag string) bool { return tracker.ContainsLabel(splitTags(i.lastRevision().fields[Tags]), tag) }
			return part("group") == "'Microsoft.TestCaseCategory'" && i.kind == "Test Case" || i.id <= parseInt(part("after")) ||
				tracker.ContainsLabel(states, i.lastRevision().fields[State]) || len(tags) > 0 && !slices.ContainsFunc(tags, has)
		})
		if rest = rest[len(match[0]):]; part("newest") != "" {
			slices.SortFunc(found, func(a, b *workItem) int { return b.lastRevision().createdAt.Compare(a.lastRevision().createdAt) })
		}
	}
	ids := make([]object, len(found))
	for index, i := range found {
		ids[index] = object{"id": i.id}
	}
	if ids = selectPage(c, ids, "$top", "", len(ids)); len(ids) > 20_000 {
		return newBadRequestError("VS402337: The number of work items returned exceeds the size limit of 20000.")
	}
	return object{"queryType": "flat", "workItems": ids}
}

// link is a work item link whose source is the parent or the predecessor.
type link struct {
	kind           string
	source, target int
	createdAt      time.Time
}

// addLink links two work items without creating a revision of either.
func (s *Server) addLink(kind string, source, target int) {
	l := link{"System.LinkTypes." + kind, source, target, s.now()}
	s.links = append(s.links, l)
	for direction, ends := range map[string][2]int{"-Forward": {source, target}, "-Reverse": {target, source}} {
		i, relation := s.mustGetWorkItem(ends[0]), object{"rel": l.kind + direction, "url": fmt.Sprintf("%s/%s/_apis/wit/workItems/%d", s.url, projectID, ends[1])}
		i.relations = append(i.relations, relation)
		i.updates = append(i.updates, object{"rev": i.lastRevision().rev, "revisedBy": encodeIdentity(writer), "revisedDate": l.createdAt, "relations": object{"added": []object{relation}}})
	}
}

// serveFeed serves one page of feed entries, starting at startDateTime or continuationToken.
func (s *Server) serveFeed(c *apiRequest, length int, entry func(int) (object, time.Time)) any {
	if s.withoutFeed {
		return &apiError{status: http.StatusForbidden}
	}
	if c.query.Has("startDateTime") && c.query.Has("continuationToken") {
		return newBadRequestError("Give startDateTime or continuationToken, and not both.")
	}
	since, _ := time.Parse(time.RFC3339, c.query.Get("startDateTime"))
	next, page := parseInt(c.query.Get("continuationToken")), []object{}
	for ; next < length && len(page) < 1000; next++ {
		if value, at := entry(next); !at.Before(since) {
			page = append(page, value)
		}
	}
	return object{"values": page, "continuationToken": fmt.Sprint(next), "isLastBatch": next == length}
}

func (s *Server) serveRevisionFeed(c *apiRequest) any {
	requestedFields := strings.Split(c.query.Get("fields"), ",")
	return s.serveFeed(c, len(s.revisions), func(index int) (object, time.Time) {
		r := s.revisions[index]
		value := r.toJSON()
		fields := value["fields"].(object)
		fields["System.ChangedBy"] = object{"id": deriveGUID(r.author), "uniqueName": fmt.Sprintf("The %s <%[1]s>", r.author)}
		if assignee := r.fields[AssignedTo]; assignee != "" { // the string form of an identity
			fields[AssignedTo] = fmt.Sprintf("The %s <%[1]s>", assignee)
		}
		maps.DeleteFunc(fields, func(field string, _ any) bool { return !slices.Contains(requestedFields, field) })
		return value, r.createdAt
	})
}

func (s *Server) serveLinkFeed(c *apiRequest) any {
	return s.serveFeed(c, len(s.links), func(index int) (object, time.Time) {
		l := s.links[index]
		return object{"rel": l.kind + "-Forward", "attributes": object{
			"sourceId": l.source, "targetId": l.target, "isActive": true, "changedDate": l.createdAt, "changedBy": encodeIdentity(writer),
		}}, l.createdAt
	})
}
