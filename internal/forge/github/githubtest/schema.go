package githubtest

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
)

// schemaCache caches the parsed API schemas, so that a process loads each schema once.
var schemaCache sync.Map

func loadOnce[T any](key string, load func() (T, error)) (T, error) {
	loader, _ := schemaCache.LoadOrStore(key, sync.OnceValues(load))
	return loader.(func() (T, error))()
}

func (s *Server) loadSchema(isLegacy bool) (*ast.Schema, error) {
	path := filepath.Join(s.octokitDir, "graphql-schema", "schema.graphql")
	key := path
	if isLegacy {
		key += " (old)"
	}
	return loadOnce(key, func() (*ast.Schema, error) {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		schema, err := gqlparser.LoadSchema(&ast.Source{Name: path, Input: string(text)})
		if err == nil && isLegacy {
			removeLinks(schema)
			removeFields(schema.Types["PullRequest"], "isInMergeQueue", "isMergeQueueEnabled")
			removeFields(schema.Types["Ref"], "rules")
		}
		return schema, err
	})
}

func removeFields(from *ast.Definition, names ...string) {
	from.Fields = slices.DeleteFunc(from.Fields, func(f *ast.FieldDefinition) bool { return slices.Contains(names, f.Name) })
}

// removeLinks removes sub-issues and blocker links from schema, to simulate an older server.
func removeLinks(schema *ast.Schema) {
	removeFields(schema.Types["Issue"], "parent", "subIssues", "subIssuesSummary", "blockedBy", "blocking", "issueDependenciesSummary")
	enum := schema.Types["IssueTimelineItemsItemType"]
	for _, link := range []string{"SubIssue", "ParentIssue", "BlockedBy", "Blocking"} {
		for _, kind := range []string{link + "AddedEvent", link + "RemovedEvent"} {
			delete(schema.Types, kind)
			enum.EnumValues = slices.DeleteFunc(enum.EnumValues, func(v *ast.EnumValueDefinition) bool { return enumMatchesType(v.Name, kind) })
		}
	}
}

// enumMatchesType reports whether enum, a value such as LABELED_EVENT, corresponds to the type name kind.
func enumMatchesType(enum, kind string) bool {
	return strings.EqualFold(strings.ReplaceAll(enum, "_", ""), kind)
}

var componentRefPattern = regexp.MustCompile(`"#/components/([^/"]+)/([^/"]+)`)

// loadOpenAPI loads only the served paths and the components they reference, because loading the full description
// takes many seconds.
func (s *Server) loadOpenAPI() (*openapi3.T, error) {
	path := filepath.Join(s.octokitDir, "openapi", "generated", "api.github.com.json")
	return loadOnce(path, func() (*openapi3.T, error) {
		type section = map[string]json.RawMessage
		var all struct {
			OpenAPI    string             `json:"openapi"`
			Paths      section            `json:"paths"`
			Components map[string]section `json:"components"`
		}
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		if err := json.Unmarshal(text, &all); err != nil {
			return nil, err
		}
		subset := all
		subset.Paths, subset.Components = section{}, map[string]section{}
		for _, e := range s.endpoints() {
			subset.Paths[e.path] = all.Paths[e.path]
		}
		for pending := slices.Collect(maps.Values(subset.Paths)); len(pending) > 0; pending = pending[1:] {
			for _, ref := range componentRefPattern.FindAllStringSubmatch(string(pending[0]), -1) {
				kind, name := ref[1], ref[2]
				if subset.Components[kind] == nil {
					subset.Components[kind] = section{}
				}
				if subset.Components[kind][name] == nil {
					subset.Components[kind][name] = all.Components[kind][name]
					pending = append(pending, all.Components[kind][name])
				}
			}
		}
		if text, err = json.Marshal(subset); err != nil {
			return nil, err
		}
		return openapi3.NewLoader().LoadFromData(text)
	})
}
