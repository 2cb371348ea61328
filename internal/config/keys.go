package config

import (
	"fmt"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// keyLocations maps a dotted key to the "file:line" that set it last.
type keyLocations map[string]string

// findNearest returns the location of key or, if key is not set, of its closest enclosing table.
func (p keyLocations) findNearest(key string) string {
	for p[key] == "" && strings.Contains(key, ".") {
		key = key[:strings.LastIndex(key, ".")]
	}
	return p[key]
}

// keyWalker checks one file's keys against Config. The TOML decoder's strict mode cannot replace it: the decoder's type
// errors name Go types, and it does not report the locations of valid keys, which the errors for invalid values need.
type keyWalker struct {
	parser    unstable.Parser
	file      string
	locations keyLocations
	seenKeys  map[string]bool
}

// checkKeys returns an error for the first unknown key or wrong type in text, and records each key in locations. Syntax
// errors are left to the decoder.
func checkKeys(file string, text []byte, locations keyLocations) error {
	w := keyWalker{file: file, locations: locations, seenKeys: map[string]bool{}}
	w.parser.Reset(text)
	table := newRootNode()
	for w.parser.NextExpression() {
		var err error
		if node := w.parser.Expression(); node.Kind == unstable.KeyValue {
			err = w.checkKeyValue(table, node)
		} else {
			table, err = w.checkTableHeader(node)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// resolveKey returns the schemaNode for the dotted key of node, relative to s, and records the key's location.
func (w *keyWalker) resolveKey(s schemaNode, node *unstable.Node) (_ schemaNode, err error) {
	for parts := node.Key(); parts.Next(); {
		location := fmt.Sprintf("%s:%d", w.file, w.parser.Shape(parts.Node().Raw).Start.Line)
		if s, err = s.lookup(string(parts.Node().Data)); err != nil {
			return s, fmt.Errorf("%s: %w", location, err)
		}
		if parts.IsLast() || w.locations[s.key] == "" {
			w.locations[s.key] = location
		}
	}
	return s, nil
}

func (w *keyWalker) checkTableHeader(node *unstable.Node) (schemaNode, error) {
	s, err := w.resolveKey(newRootNode(), node)
	if err == nil && (node.Kind != unstable.Table || !s.isTable()) {
		err = fmt.Errorf("%s: %w", w.locations[s.key], s.newTypeError())
	}
	return s, err
}

func (w *keyWalker) checkKeyValue(table schemaNode, node *unstable.Node) error {
	s, err := w.resolveKey(table, node)
	if err != nil {
		return err
	}
	if ok, _ := s.checkType(node.Value()); !ok {
		return fmt.Errorf("%s: %w", w.locations[s.key], s.newTypeError())
	}
	if w.seenKeys[s.key] {
		return fmt.Errorf("%s: %s is set twice; remove one assignment", w.locations[s.key], s.key)
	}
	w.seenKeys[s.key] = true
	for pairs := node.Value().Children(); s.isTable() && pairs.Next(); {
		if err := w.checkKeyValue(s, pairs.Node()); err != nil {
			return err
		}
	}
	return nil
}
