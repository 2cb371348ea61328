package gitlabtest

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
	sdk "gitlab.com/gitlab-org/api/client-go/v3"
)

// object is a JSON object. In GraphQL a field may also be a resolver, and "type" names a widget's type.
type object map[string]any

type resolver = func(arguments) any

// arguments are a GraphQL field's arguments, validated against the schema.
type arguments map[string]any

func (a arguments) pageSize() int {
	n, _ := strconv.Atoi(fmt.Sprint(a["first"]))
	return min(cmp.Or(n, maxPageSize), maxPageSize)
}

// allows reports whether the list argument name is absent or contains value.
func (a arguments) allows(name string, value any) bool {
	list, _ := a[name].([]any)
	return len(list) == 0 || slices.Contains(list, value)
}

func newGraphQLError(message string) object { return object{"errors": []object{{"message": message}}} }

func (s *Server) serveGraphQL(c *apiRequest) response {
	request := decodeBody[sdk.GraphQLQuery](s, c)
	document, errs := gqlparser.LoadQueryWithRules(schemas()[s.tier], request.Query, nil)
	if len(errs) > 0 {
		return respondOK(newGraphQLError(errs[0].Message))
	}
	operation := document.Operations[0]
	if score := computeComplexity(operation.SelectionSet, request.Variables); score > maxComplexity {
		return respondOK(newGraphQLError(fmt.Sprintf("Query has complexity of %d, which exceeds max complexity of %d", score, maxComplexity)))
	}
	if arguments(request.Variables).pageSize() > s.settings.TimeoutAbovePageSize && request.Variables["iids"] == nil {
		partial := newGraphQLError("Timeout on WorkItem.widgets")
		partial["data"] = object{"project": object{"issuesEnabled": true, "workItems": nil}}
		return respondOK(partial)
	}
	c.isWrite = operation.Operation == ast.Mutation
	return respondOK(object{"data": executeSelections(s.newRootResolver(c.login), operation.SelectionSet, request.Variables)})
}

// flattenSelections returns the fields that apply to the type kind, or to any type if kind is "".
func flattenSelections(selections ast.SelectionSet, kind string) (flat []*ast.Field) {
	for _, selection := range selections {
		if field, isField := selection.(*ast.Field); isField {
			flat = append(flat, field)
		} else if fragment := selection.(*ast.InlineFragment); kind == "" || kind == fragment.TypeCondition {
			flat = append(flat, flattenSelections(fragment.SelectionSet, kind)...)
		}
	}
	return flat
}

func executeSelections(value any, selections ast.SelectionSet, variables map[string]any) any {
	switch v := value.(type) {
	case []object:
		return mapSlice(v, func(o object) any { return executeSelections(o, selections, variables) })
	case object:
		kind, _ := v["type"].(string)
		fields, result := flattenSelections(selections, kind), map[string]any{}
		inner := map[string]ast.SelectionSet{}
		for _, field := range fields {
			inner[field.Alias] = append(inner[field.Alias], field.SelectionSet...)
		}
		for _, field := range fields {
			if _, done := result[field.Alias]; !done {
				resolved := v[field.Name]
				if resolve, lazy := resolved.(resolver); lazy {
					resolved = resolve(field.ArgumentMap(variables))
				}
				result[field.Alias] = executeSelections(resolved, inner[field.Alias], variables)
			}
		}
		return result
	default:
		return v
	}
}

// newConnectionResolver paginates all. A cursor is a node's key, so it remains valid when the list changes.
func newConnectionResolver[T any](all []T, key func(T) int64, encode func(T) object) resolver {
	return func(a arguments) any {
		after, _ := strconv.ParseInt(fmt.Sprint(a["after"]), 10, 64)
		rest := filter(all, func(node T) bool { return key(node) > after })
		slices.SortFunc(rest, func(a, b T) int { return cmp.Compare(key(a), key(b)) })
		info := object{"hasNextPage": len(rest) > a.pageSize()}
		if rest = rest[:min(len(rest), a.pageSize())]; len(rest) > 0 {
			info["endCursor"] = fmt.Sprint(key(rest[len(rest)-1]))
		}
		return object{"nodes": mapSlice(rest, encode), "pageInfo": info}
	}
}
