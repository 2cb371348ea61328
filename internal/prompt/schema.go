package prompt

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
)

func newEnumSchema[T ~string](values ...T) (reflect.Type, *jsonschema.Schema) {
	s := &jsonschema.Schema{Type: "string"}
	for _, v := range values {
		s.Enum = append(s.Enum, string(v))
	}
	return reflect.TypeFor[T](), s
}

// listResultFields returns the required and optional Result fields of role n.
func listResultFields(n job.Role) (required, optional []string) {
	switch {
	case n == job.Reviewer:
		return []string{"status", "findings"}, []string{"summary", "flags", "title", "description", "merge_veto", "discovery", "noticed"}
	case n.ReportsFindings() && n != job.PerfProfiler:
		return []string{"status", "findings"}, []string{"summary", "discovery", "noticed"}
	case n == job.Researcher:
		return []string{"status"}, []string{"summary", "files", "task_files", "conventions", "blast_radius", "signals", "questions", "blocked_by", "discovery", "noticed"}
	case n == job.Planner:
		return []string{"status"}, []string{"summary", "parts"}
	case n == job.Interviewer:
		return []string{"status"}, []string{"questions", "title", "summary"}
	case n == job.Architect:
		return []string{"status"}, []string{"title", "summary"}
	case n == job.SpecWriter:
		return []string{"status"}, []string{"summary", "discovery"}
	case n == job.Fixer:
		return []string{"status"}, []string{"summary", "subject", "replies", "title", "description", "discovery", "noticed", "learnings"}
	case n == job.Implementer:
		return []string{"status"}, []string{"summary", "subject", "title", "description", "findings", "discovery", "noticed", "learnings"}
	case n == job.PerfProfiler:
		return []string{"status"}, []string{"summary", "findings", "discovery", "noticed"}
	}
	return []string{"status"}, []string{"summary", "subject", "findings", "discovery", "noticed"}
}

type schema struct {
	text     json.RawMessage
	resolved *jsonschema.Resolved
}

var schemaCache sync.Map // job.Role to schema

func getSchema(n job.Role) schema {
	if s, ok := schemaCache.Load(n); ok {
		return s.(schema)
	}
	s, err := buildSchema(n)
	if err != nil {
		panic(fmt.Sprintf("the %s's schema: %v", n, err))
	}
	schemaCache.Store(n, s)
	return s
}

func buildSchema(n job.Role) (schema, error) {
	types := map[reflect.Type]*jsonschema.Schema{}
	add := func(t reflect.Type, s *jsonschema.Schema) { types[t] = s }
	add(newEnumSchema(job.Done, job.Partial, job.Blocked, job.NoChange))
	add(newEnumSchema(job.Critical, job.Warning, job.Suggestion))
	add(newEnumSchema(job.FlagKinds...))
	add(newEnumSchema(job.Signals...))
	add(reflect.TypeFor[issue.Key](), &jsonschema.Schema{Type: "integer"})
	add(reflect.TypeFor[IssueReference](), &jsonschema.Schema{AnyOf: []*jsonschema.Schema{{Type: "string"}, {Type: "integer"}}})
	add(newEnumSchema[DiscoveryKind]("oversize", "contradiction", "decision", "scope", "exists", "infeasible"))
	s, err := jsonschema.For[Result](&jsonschema.ForOptions{TypeSchemas: types})
	if err != nil {
		return schema{}, err
	}
	required, optional := listResultFields(n)
	s.Required, s.PropertyOrder = required, slices.Concat(required, optional)
	maps.DeleteFunc(s.Properties, func(name string, _ *jsonschema.Schema) bool { return !slices.Contains(s.PropertyOrder, name) })
	relaxSchema(s)
	resolved, err := s.Resolve(nil)
	if err != nil {
		return schema{}, err
	}
	text, err := json.Marshal(s)
	return schema{text, resolved}, err
}

// relaxSchema recursively allows additional properties, and allows null for optional properties only.
func relaxSchema(s *jsonschema.Schema) {
	s.AdditionalProperties = nil
	if s.Items != nil {
		relaxSchema(s.Items)
	}
	for name, p := range s.Properties {
		kind := p.Type
		if kind == "" {
			kind = p.Types[len(p.Types)-1]
		}
		if p.Type, p.Types = "", []string{kind, "null"}; slices.Contains(s.Required, name) {
			p.Type, p.Types = kind, nil
		}
		relaxSchema(p)
	}
}

// ResultSchema returns the JSON Schema of the result of role n.
func ResultSchema(n job.Role) json.RawMessage { return getSchema(n).text }
