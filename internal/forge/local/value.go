package local

import (
	"errors"
	"strconv"
	"strings"
	"unicode"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

// hashPlaceholder replaces the # of "#12" during parsing, because YAML would treat it as the start of a comment.
// U+FDD0 is a Unicode noncharacter, reserved for internal use.
const hashPlaceholder = "\ufdd0"

// maskIssueRefs replaces each # that precedes a digit with hashPlaceholder.
func maskIssueRefs(source string) string {
	parts := strings.Split(source, "#")
	for i := 1; i < len(parts); i++ {
		if startsWithDigit(parts[i]) {
			parts[i] = hashPlaceholder + parts[i]
		} else {
			parts[i] = "#" + parts[i]
		}
	}
	return strings.Join(parts, "")
}

var errInvalidValue = errors.New("expected a string or a list of strings")

// parseValue parses source, the YAML after a key's colon, as an empty value, a scalar or a list of scalars.
func parseValue(source string) (items []string, isList bool, err error) {
	if items, isList, ok := parseSimpleValue(source); ok {
		return items, isList, nil
	}
	return parseYAMLValue(source)
}

func tokenize(source string) token.Tokens {
	return lexer.Tokenize("key: " + maskIssueRefs(source) + "\n")
}

// isNested reports whether tokens nest deeper than a flat list. The parser's memory use is quadratic in the depth.
func isNested(tokens token.Tokens) bool {
	openCount, column := 0, 0
	for _, t := range tokens {
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType, token.MappingKeyType, token.MappingValueType:
			openCount++
		case token.SequenceEntryType:
			if t.Position.Column != column {
				openCount, column = openCount+1, t.Position.Column
			}
		}
	}
	return openCount > 2 // the key's own colon, and a list
}

func parseYAMLValue(source string) (items []string, isList bool, err error) {
	tokens := tokenize(source)
	if isNested(tokens) {
		return nil, false, errInvalidValue
	}
	file, err := parser.Parse(tokens, 0)
	if err != nil || len(file.Docs) != 1 {
		return nil, false, errInvalidValue
	}
	mapping, ok := file.Docs[0].Body.(*ast.MappingNode)
	if !ok || len(mapping.Values) != 1 {
		return nil, false, errInvalidValue
	}
	nodes := []ast.Node{mapping.Values[0].Value}
	list, isList := nodes[0].(*ast.SequenceNode)
	if isList {
		nodes = list.Values
	}
	for _, node := range nodes {
		switch node := node.(type) {
		case *ast.NullNode:
		case *ast.LiteralNode:
			items = append(items, strings.TrimSpace(node.Value.Value))
		case *ast.StringNode, *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode:
			items = append(items, node.GetToken().Value)
		default:
			return nil, false, errInvalidValue
		}
	}
	for i, item := range items {
		items[i] = strings.ReplaceAll(item, hashPlaceholder, "#")
	}
	return items, isList, nil
}

// parseSimpleValue is the fast path for values without comments, escapes or nesting, which is the common case. On a
// large board the YAML parser would dominate the run time.
func parseSimpleValue(source string) (items []string, isList, ok bool) {
	line := strings.TrimLeft(source, " ")
	switch {
	case strings.HasPrefix(line, "[") && strings.HasSuffix(line, "]"):
		if line == "[]" {
			return nil, true, true
		}
		items, isList = strings.Split(line[1:len(line)-1], ","), true
	case strings.HasPrefix(line, "\n"):
		itemPrefix := line[:len(line)-len(strings.TrimLeft(line[1:], " "))] + "- "
		if !strings.HasPrefix(line, itemPrefix) {
			return nil, false, false
		}
		items, isList = strings.Split(line, itemPrefix)[1:], true
	default:
		items = []string{line}
	}
	for i, item := range items {
		if items[i], ok = parseSimpleScalar(strings.Trim(item, " ")); !ok {
			return nil, false, false
		}
	}
	return items, isList, true
}

func parseSimpleScalar(s string) (string, bool) {
	if len(s) >= 2 && (s[0] == '"' || s[0] == '\'') && s[0] == s[len(s)-1] {
		inner := s[1 : len(s)-1]
		return inner, !strings.ContainsAny(inner, s[:1]+"\\\n")
	}
	for i, r := range s {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) && (i == 0 || !strings.ContainsRune(" -_./:", r)) {
			return "", false
		}
	}
	return s, s != "" && !strings.EqualFold(s, "null") && !strings.Contains(s, ": ") && !strings.HasSuffix(s, ":")
}

// quoteScalar formats s as a YAML scalar that round-trips, including inside a list.
func quoteScalar(s string) string {
	if parsed, ok := parseSimpleScalar(s); ok && parsed == s && !token.IsNeedQuoted(s) {
		return s
	}
	return strconv.Quote(s)
}

// extractYAMLComments returns the comments in source, each with its leading spaces.
func extractYAMLComments(source string) []string {
	var found []string
	for _, t := range tokenize(source) {
		if t.Type == token.CommentType {
			comment := "#" + strings.ReplaceAll(t.Value, hashPlaceholder, "#")
			before, _, _ := strings.Cut(source, comment)
			gap := len(before) - len(strings.TrimRight(before, " "))
			found = append(found, strings.Repeat(" ", max(gap, 1))+comment)
		}
	}
	return found
}
