package azuretest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// schema is the subset of Swagger 2 that Microsoft's API specification uses. A generic validator does not work: the
// specification uses "object" for any value and omits the list envelope.
type schema struct {
	Ref          string `json:"$ref"`
	Type, Format string
	Enum         []any
	Items        *schema
	AllOf        []*schema
	Properties   map[string]*schema
}

type operation struct {
	Parameters []struct {
		In, Name string
		Enum     []string
		Schema   *schema
	}
	Responses   map[string]struct{ Schema *schema }
	definitions map[string]*schema
}

// unspecifiedRoutePattern matches the routes that the core, git, work item and policy specifications do not cover.
var unspecifiedRoutePattern = regexp.MustCompile(`^\w+ (build/|/connectionData|/tagging/)`)

var placeholderPattern = regexp.MustCompile(`\$?\{\w+\}`)

// formatRouteKey returns a lowercase key for a route, without the names of its placeholders.
func formatRouteKey(method, path string) string {
	path, _, _ = strings.Cut(path, "?")
	return strings.ToLower(method + " " + placeholderPattern.ReplaceAllString(strings.TrimPrefix(path, "/"), "{}"))
}

// loadSpec returns the specified operations by route key, or nil if DROVER_TEST_AZURE_SPECS is unset.
var loadSpec = sync.OnceValues(func() (map[string][]*operation, error) {
	dir, all := os.Getenv("DROVER_TEST_AZURE_SPECS"), map[string][]*operation{}
	if dir == "" {
		return nil, nil
	}
	for _, area := range []string{"core", "git", "policy", "workItemTracking"} {
		text, err := os.ReadFile(filepath.Join(dir, area+".json"))
		if err != nil {
			return nil, err
		}
		var doc struct {
			Paths       map[string]map[string]*operation
			MorePaths   map[string]map[string]*operation `json:"x-ms-paths"`
			Definitions map[string]*schema
		}
		if err := json.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), &doc); err != nil {
			return nil, fmt.Errorf("%s.json: %w", area, err)
		}
		maps.Copy(doc.Paths, doc.MorePaths)
		for path, methods := range doc.Paths {
			_, path, _ = strings.Cut(path, "/_apis/")
			for method, o := range methods {
				o.definitions = doc.Definitions
				all[formatRouteKey(method, path)] = append(all[formatRouteKey(method, path)], o)
			}
		}
	}
	return all, nil
})

// validateAgainstSpec fails the test unless one of the route's operations allows the request and reply.
func (s *Server) validateAgainstSpec(c *apiRequest, route string, reply []byte) {
	all, err := loadSpec()
	if err != nil {
		s.t.Errorf("DROVER_TEST_AZURE_SPECS: %v", err)
	}
	if all == nil || unspecifiedRoutePattern.MatchString(route) {
		return
	}
	method, path, _ := strings.Cut(route, " ")
	violations := []string{"it is not described"}
	for _, o := range all[formatRouteKey(method, path)] {
		if violations = o.validateExchange(c, reply); len(violations) == 0 {
			return
		}
	}
	s.t.Errorf("%s %s violates Microsoft's specification: %s", method, c.URL, strings.Join(slices.Compact(violations), "; "))
}

func (o *operation) validateExchange(c *apiRequest, reply []byte) (violations []string) {
	unknown := maps.Clone(c.query)
	delete(unknown, "api-version")
	var body, response any
	for _, p := range o.Parameters {
		if p.In == "query" && (p.Enum == nil || slices.Contains(p.Enum, c.query.Get(p.Name))) {
			delete(unknown, p.Name)
		} else if p.In == "body" {
			c.decodeBody(&body)
			violations = o.validateValue("request", body, p.Schema)
		}
	}
	if len(unknown) > 0 {
		violations = append(violations, "the query has "+unknown.Encode())
	}
	_ = json.Unmarshal(reply, &response) // reply was just encoded, so it is valid JSON
	expected := o.Responses["200"].Schema
	if wrapper, ok := response.(object); ok && expected != nil && expected.Type == "array" {
		response = wrapper["value"]
	}
	return append(violations, o.validateValue("reply", response, expected)...)
}

// flattenSchema resolves the $ref of s and merges the properties inherited through allOf.
func (o *operation) flattenSchema(s *schema) schema {
	if s.Ref != "" {
		return o.flattenSchema(o.definitions[strings.TrimPrefix(s.Ref, "#/definitions/")])
	}
	flat := *s
	flat.Properties = map[string]*schema{}
	for _, parent := range s.AllOf {
		if inherited := o.flattenSchema(parent); inherited.Type == "array" {
			return inherited
		} else if inherited.Properties != nil {
			maps.Copy(flat.Properties, inherited.Properties)
		}
	}
	maps.Copy(flat.Properties, s.Properties)
	return flat
}

// unspecifiedProperties are present in real responses but missing or untyped in the 7.1 specification.
var unspecifiedProperties = []string{"multilineFieldsFormat", "values", "properties"}

func (o *operation) validateValue(path string, value any, s *schema) (violations []string) {
	if value == nil || s != nil && (s.Ref == "#/definitions/JObject" || s.Format == "JObject") { // a JObject allows any value
		return nil
	} else if s == nil {
		return []string{path + " is not described"}
	}
	expected := o.flattenSchema(s)
	var kinds []string
	switch value := value.(type) {
	case object:
		for key, field := range value {
			if kinds = []string{"object"}; len(expected.Properties) > 0 && !slices.Contains(unspecifiedProperties, key) {
				violations = append(violations, o.validateValue(path+"."+key, field, expected.Properties[key])...)
			}
		}
	case []any:
		for _, entry := range value {
			violations = append(violations, o.validateValue(path+"[]", entry, expected.Items)...)
		}
		kinds = []string{"array"}
	case string:
		kinds = []string{"string"}
	case float64:
		kinds = []string{"integer", "number"}
	case bool:
		kinds = []string{"boolean"}
	}
	allowsAnyType := expected.Type == "" || expected.Type == "object" && len(expected.Properties) == 0
	if expected.Enum != nil && !slices.Contains(expected.Enum, value) || !allowsAnyType && kinds != nil && !slices.Contains(kinds, expected.Type) {
		violations = append(violations, fmt.Sprintf("%s is %v", path, value))
	}
	return violations
}
