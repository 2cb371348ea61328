package githubtest

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/vektah/gqlparser/v2/ast"
)

// object is a value of a GraphQL object type. In a list, an object with an empty typeName is null.
type object struct {
	typeName string
	fields   fields
	// position is the cursor value in a connection that can change between pages. The default is based on the index.
	position int
	failure  *graphQLError // if set, the object resolves to null with this error
	edge     fields        // edge fields in addition to node and cursor
}

// fields maps field names to scalars, times, objects, lists of objects, GraphQL errors, nil, or resolvers that return
// such a value. A list becomes a connection if the schema declares one.
type fields map[string]any

type resolver = func(arguments) any

// arguments holds a field's arguments, already validated against the schema.
type arguments map[string]any

func (a arguments) getString(name string) string {
	s, _ := a[name].(string)
	return s
}

func (a arguments) getInt(name string) int {
	if f, ok := a[name].(float64); ok {
		return int(f)
	}
	n, _ := strconv.Atoi(fmt.Sprint(a[name]))
	return n
}

func (a arguments) getObject(name string) arguments {
	m, _ := a[name].(map[string]any)
	return m
}

// getStrings returns a list argument. As in GraphQL, a single value is coerced to a list.
func (a arguments) getStrings(name string) []string {
	if s, ok := a[name].(string); ok {
		return []string{s}
	}
	values, _ := a[name].([]any)
	var list []string
	for _, v := range values {
		list = append(list, fmt.Sprint(v))
	}
	return list
}

// execution runs one operation, and validates each value against its type in the schema.
type execution struct {
	t                    testing.TB
	schema               *ast.Schema
	operation            *ast.OperationDefinition
	variables            map[string]any
	errs                 []*graphQLError
	injectPartialFailure bool // fail the first nested connection

	logEntry               Request
	nodeCount, lookupCount int
	usesProjects           bool
}

// collectFields returns the fields of selections that apply to the type kind, or to any type if kind is "".
func (e *execution) collectFields(selections ast.SelectionSet, kind string) []*ast.Field {
	var flat []*ast.Field
	fragment := func(condition string, inner ast.SelectionSet) {
		if kind == "" || condition == "" || e.isSubtype(kind, condition) {
			flat = append(flat, e.collectFields(inner, kind)...)
		}
	}
	for _, selection := range selections {
		switch s := selection.(type) {
		case *ast.Field:
			flat = append(flat, s)
		case *ast.InlineFragment:
			fragment(s.TypeCondition, s.SelectionSet)
		case *ast.FragmentSpread:
			fragment(s.Definition.TypeCondition, s.Definition.SelectionSet)
		}
	}
	return flat
}

func (e *execution) isSubtype(kind, expected string) bool {
	return kind == expected || slices.ContainsFunc(e.schema.PossibleTypes[expected], func(d *ast.Definition) bool { return d.Name == kind })
}

// completeObject resolves selections on o. It returns nil if a non-null field fails.
func (e *execution) completeObject(o object, selections ast.SelectionSet, path []any) any {
	flat := e.collectFields(selections, o.typeName)
	merged := map[string]ast.SelectionSet{}
	for _, field := range flat {
		merged[field.Alias] = append(merged[field.Alias], field.SelectionSet...)
	}
	result := map[string]any{}
	for _, field := range flat {
		if _, done := result[field.Alias]; done {
			continue
		}
		value := e.completeValue(e.resolveField(o, field, len(path)), field.Definition.Type, merged[field.Alias], append(slices.Clip(path), field.Alias))
		if value == nil && field.Definition.Type.NonNull {
			return nil
		}
		result[field.Alias] = value
	}
	return result
}

func newPartialResultError() *graphQLError {
	return newGraphQLError("SERVICE_UNAVAILABLE", "Something went wrong.")
}

func (e *execution) resolveField(o object, field *ast.Field, depth int) any {
	if field.Name == "__typename" {
		return o.typeName
	}
	value, ok := o.fields[field.Name]
	if !ok || len(field.Directives) > 0 {
		e.t.Errorf("the fake server does not implement %s.%s, or not with directives", o.typeName, field.Name)
		return newGraphQLError("INTERNAL", "Not served.")
	}
	if e.injectPartialFailure && isConnection(field) && depth >= 2 {
		e.injectPartialFailure = false
		return newPartialResultError()
	}
	args := arguments(field.ArgumentMap(e.variables))
	if r, ok := value.(resolver); ok {
		value = r(args)
	}
	if list, ok := value.([]object); ok && isConnection(field) {
		return e.buildConnection(field.Definition.Type.Name(), list, args)
	}
	return value
}

func (e *execution) completeValue(value any, t *ast.Type, selections ast.SelectionSet, path []any) any {
	switch v := value.(type) {
	case *graphQLError:
		v.Path = path
		e.errs = append(e.errs, v)
		return nil
	case nil:
		if !t.NonNull {
			return nil
		}
	case []object:
		if t.Elem != nil {
			return e.completeList(v, t.Elem, selections, path)
		}
	case object:
		if v.failure != nil {
			return e.completeValue(v.failure, t, selections, path)
		}
		if t.Elem == nil && e.isSubtype(v.typeName, t.NamedType) {
			return e.completeObject(v, selections, path)
		}
	case []string:
		if t.Elem != nil && t.Elem.NamedType == "String" {
			return append([]string{}, v...)
		}
	case time.Time:
		if t.NamedType == "DateTime" {
			return formatTimestamp(v)
		}
	default:
		if e.isValidScalar(v, t.NamedType) {
			return v
		}
	}
	e.t.Errorf("the fake server's value %v at %v does not have the type %s", value, path, t)
	return nil
}

func (e *execution) completeList(objects []object, t *ast.Type, selections ast.SelectionSet, path []any) any {
	list := make([]any, len(objects))
	for i, o := range objects {
		if o.typeName == "" && o.failure == nil && !t.NonNull {
			continue
		}
		if list[i] = e.completeValue(o, t, selections, append(slices.Clip(path), i)); list[i] == nil && t.NonNull {
			return nil
		}
	}
	return list
}

func (e *execution) isValidScalar(scalar any, kind string) bool {
	switch v := scalar.(type) {
	case int:
		return kind == "Int"
	case bool:
		return kind == "Boolean"
	case string:
		return kind == "String" || kind == "ID" || kind == "URI" || kind == "HTML" || kind == "GitObjectID" || kind != "" && e.schema.Types[kind].EnumValues.ForName(v) != nil
	}
	return false
}

func formatTimestamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

func (e *execution) buildConnection(kind string, all []object, args arguments) object {
	cursorOf := func(o object) string { return base64.StdEncoding.EncodeToString([]byte(strconv.Itoa(o.position))) }
	for i := range all {
		all[i].position = cmp.Or(all[i].position, i+1)
	}
	nodes := all
	if cursor, _ := base64.StdEncoding.DecodeString(args.getString("after")); len(cursor) > 0 {
		position, _ := strconv.Atoi(string(cursor))
		nodes = filter(all, func(o object) bool { return o.position > position })
	}
	info := fields{"hasNextPage": false, "hasPreviousPage": false, "endCursor": nil}
	if n := args.getInt("first"); n > 0 && n < len(nodes) {
		nodes, info["hasNextPage"] = nodes[:n], true
	}
	if n := args.getInt("last"); n > 0 && n < len(nodes) {
		nodes, info["hasPreviousPage"] = nodes[len(nodes)-n:], true
	}
	if len(nodes) > 0 {
		info["endCursor"] = cursorOf(nodes[len(nodes)-1])
	}
	edges := func(arguments) any {
		return mapToObjects(nodes, func(o object) object {
			edge := object{typeName: e.schema.Types[kind].Fields.ForName("edges").Type.Name(), fields: fields{"node": o, "cursor": cursorOf(o)}}
			maps.Copy(edge.fields, o.edge)
			return edge
		})
	}
	return object{typeName: kind, fields: fields{
		"totalCount": len(all), "nodes": nodes, "edges": edges, "pageInfo": object{typeName: "PageInfo", fields: info},
	}}
}

func filter[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(v T) bool { return !keep(v) })
}

func mapToObjects[T any](all []T, convert func(T) object) []object {
	objects := make([]object, len(all))
	for i, v := range all {
		objects[i] = convert(v)
	}
	return objects
}
