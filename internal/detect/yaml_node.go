package detect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
)

// yamlNode is a decoded YAML value. CI files allow a scalar, a sequence or a mapping for most keys, so each accessor
// returns a zero value for a node of another type.
type yamlNode struct{ value any }

type yamlEntry struct {
	key  string
	node yamlNode
}

// readYAML returns the first document of a file, or an empty node if the file is missing or invalid.
func (t projectFS) readYAML(name string) (node yamlNode) {
	if yaml.UnmarshalWithOptions([]byte(t.readText(name)), &node.value, yaml.UseOrderedMap(), yaml.AllowDuplicateMapKey()) != nil {
		return yamlNode{}
	}
	return node
}

func (n yamlNode) exists() bool { return n.value != nil }

func (n yamlNode) listEntries() (entries []yamlEntry) {
	mapping, _ := n.value.(yaml.MapSlice)
	for _, item := range mapping {
		entries = append(entries, yamlEntry{fmt.Sprint(item.Key), yamlNode{item.Value}})
	}
	return entries
}

// getChild returns the node at a path of case-insensitive keys. The last duplicate of a key takes precedence.
func (n yamlNode) getChild(keys ...string) yamlNode {
	for _, key := range keys {
		entries := n.listEntries()
		n = yamlNode{}
		for _, entry := range entries {
			if strings.EqualFold(entry.key, key) {
				n = entry.node
			}
		}
	}
	return n
}

// getText returns the scalar at a path of keys.
func (n yamlNode) getText(keys ...string) string {
	switch value := n.getChild(keys...).value.(type) {
	case nil, []any, yaml.MapSlice:
		return ""
	default:
		return fmt.Sprint(value)
	}
}

// listItems returns the items of a sequence. Any other value is a sequence of one item.
func (n yamlNode) listItems() (items []yamlNode) {
	sequence, isSequence := n.value.([]any)
	if !isSequence && n.exists() {
		return []yamlNode{n}
	}
	for _, value := range sequence {
		items = append(items, yamlNode{value})
	}
	return items
}

// listNames returns the keys of a mapping, or else the scalars of listItems.
func (n yamlNode) listNames() (names []string) {
	for _, entry := range n.listEntries() {
		names = append(names, entry.key)
	}
	for _, item := range n.listItems() {
		if text := item.getText(); text != "" {
			names = append(names, text)
		}
	}
	return names
}

// withEntries returns a mapping with the entries of n and then entries, which take precedence.
func (n yamlNode) withEntries(entries ...yamlEntry) yamlNode {
	mapping, _ := n.value.(yaml.MapSlice)
	mapping = slices.Clone(mapping)
	for _, entry := range entries {
		mapping = slices.DeleteFunc(mapping, func(item yaml.MapItem) bool { return item.Key == entry.key })
		mapping = append(mapping, yaml.MapItem{Key: entry.key, Value: entry.node.value})
	}
	return yamlNode{mapping}
}
