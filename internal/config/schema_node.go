package config

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/drover/drover/internal/pricing"
)

// schemaNode is a node in the Config schema: its dotted key and its Go type.
type schemaNode struct {
	key string
	typ reflect.Type
}

func newRootNode() schemaNode { return schemaNode{typ: reflect.TypeFor[Config]()} }

func (s schemaNode) newChild(name string, typ reflect.Type) schemaNode {
	return schemaNode{strings.TrimPrefix(s.key+"."+name, "."), typ}
}

// listChildren returns the child nodes, by name, of a table with a fixed set of keys.
func (s schemaNode) listChildren() map[string]schemaNode {
	children := map[string]schemaNode{}
	switch {
	case s.typ == reflect.TypeFor[map[string]Role]():
		for _, name := range listRoleNames() {
			children[name] = s.newChild(name, s.typ.Elem())
		}
	case s.typ.Kind() == reflect.Struct && s.isTable():
		for field := range s.typ.Fields() {
			if name := field.Tag.Get("toml"); name != "-" {
				children[name] = s.newChild(name, field.Type)
			}
		}
	}
	return children
}

func (s schemaNode) isDuration() bool { return s.typ == reflect.TypeFor[Duration]() }

func (s schemaNode) isTable() bool {
	return s.typ.Kind() == reflect.Map || s.typ.Kind() == reflect.Struct && !s.isDuration()
}

// maxQuotedKeyBytes is the maximum length of an unknown key in an error message.
const maxQuotedKeyBytes = 80

func (s schemaNode) lookup(name string) (schemaNode, error) {
	if !s.isTable() {
		return schemaNode{}, s.newTypeError()
	}
	children := s.listChildren()
	if len(children) == 0 { // the table has user-defined keys
		return s.newChild(name, s.typ.Elem()), nil
	}
	if child, ok := children[strings.ToLower(name)]; ok {
		return child, nil
	}
	name = name[:min(len(name), maxQuotedKeyBytes)]
	return schemaNode{}, fmt.Errorf("unknown key %q; %s", s.newChild(name, nil).key, s.suggestKey(normalizeName(name)))
}

// suggestKey returns a hint with the valid key that is closest to the unknown key name.
func (s schemaNode) suggestKey(name string) string {
	if s.typ == reflect.TypeFor[pricing.Rate]() && strings.ContainsAny(name, "0123456789") {
		return `a model name that contains a dot must be quoted, as in [prices."gpt-5.4"]`
	}
	children := s.listChildren()
	names := slices.Sorted(maps.Keys(children))
	distance := func(to string) int { return levenshtein.ComputeDistance(name, to) }
	nearest := slices.MinFunc(names, func(a, b string) int { return cmp.Compare(distance(a), distance(b)) })
	if distance(nearest) <= max(2, len(nearest)/3) {
		return fmt.Sprintf("did you mean %q?", children[nearest].key)
	}
	top := newRootNode().listChildren()
	if _, ok := top[name]; ok {
		return fmt.Sprintf("%q belongs at the top level, outside [%s]", name, s.key)
	}
	for _, table := range slices.Sorted(maps.Keys(top)) {
		if child, ok := top[table].listChildren()[name]; ok {
			return fmt.Sprintf("did you mean %q? It belongs under [%s]", child.key, table)
		}
	}
	return fmt.Sprintf("the nearest is %q, and the keys here are %s", children[nearest].key, strings.Join(names, ", "))
}

// checkType reports whether value has the type s.typ, and returns a description of the expected type.
func (s schemaNode) checkType(value *unstable.Node) (ok bool, expected string) {
	switch kind := s.typ.Kind(); {
	case s.isDuration():
		return value.Kind == unstable.String && new(Duration).UnmarshalText(value.Data) == nil,
			`a duration in quotes, with the unit s, m or h, such as "90s" or "1h30m"`
	case s.isTable():
		return value.Kind == unstable.InlineTable, fmt.Sprintf("a table, headed [%s]", s.key)
	case kind == reflect.Slice:
		itemKind, expected := unstable.String, `a list of strings, such as ["one", "two"]`
		if s.typ.Elem().Kind() == reflect.Int {
			itemKind, expected = unstable.Integer, "a list of integers without quotes, such as [8080, 11434]"
		}
		ok = value.Kind == unstable.Array
		for items := value.Children(); items.Next(); {
			ok = ok && items.Node().Kind == itemKind
		}
		return ok, expected
	case kind == reflect.Bool, s.typ == reflect.TypeFor[*bool]():
		return value.Kind == unstable.Bool, "true or false, without quotes"
	case kind == reflect.Int:
		return value.Kind == unstable.Integer, "an integer, without quotes"
	case kind == reflect.Float64:
		return value.Kind == unstable.Float || value.Kind == unstable.Integer, "a number, without quotes"
	default:
		return value.Kind == unstable.String, "a string, in quotes"
	}
}

func (s schemaNode) newTypeError() error {
	_, expected := s.checkType(&unstable.Node{})
	return fmt.Errorf("%s must be %s", s.key, expected)
}
