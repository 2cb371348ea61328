package config

import (
	"reflect"
	"strings"
)

// Description documents a config key. It is the source of the text in the JSON Schema, the reference, the flag help and
// the comments that init writes.
type Description struct {
	Summary       string   // a phrase in plain text, which starts in lower case
	Details       string   // further sentences, in Markdown
	UnsetBehavior string   // the behavior when the key is omitted, if that is not a literal default value
	Choices       []string // the allowed values of an enumerated key
}

// AnyName is the wildcard for a user-defined segment of a dotted key.
const AnyName = "*"

// Describe returns the description of a dotted key.
func Describe(key string) Description { return descriptions()[key] }

// Key is a setting or a table of settings.
type Key struct {
	Description
	Path    string   // such as "agent.roles.*.kind"
	Default any      // the default value, of the key's Go type
	Keys    []Key    // the child keys of a table
	Names   []string // the allowed values of the AnyName segment; empty allows any
}

// Name returns the last segment of k.Path.
func (k Key) Name() string { return k.Path[strings.LastIndex(k.Path, ".")+1:] }

// BuildKeyTree returns the root table of a config file, with keys in the order of Config's fields.
func BuildKeyTree() Key { return buildKey(newRootNode(), reflect.ValueOf(Default())) }

func buildKey(s schemaNode, value reflect.Value) Key {
	key := Key{Description: Describe(s.key), Path: s.key, Default: value.Interface()}
	switch {
	case s.typ == reflect.TypeFor[map[string]string](): // a single setting with user-defined keys
	case s.typ.Kind() == reflect.Map:
		element := buildKey(s.newChild(AnyName, s.typ.Elem()), reflect.Zero(s.typ.Elem()))
		if s.typ.Elem() == reflect.TypeFor[Role]() {
			element.Names = listRoleNames()
		}
		key.Keys = []Key{element}
	case s.isTable():
		for field, value := range value.Fields() {
			if name := field.Tag.Get("toml"); name != "-" {
				key.Keys = append(key.Keys, buildKey(s.newChild(name, field.Type), value))
			}
		}
	}
	return key
}
