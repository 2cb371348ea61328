package knowledge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"

	"github.com/drover/drover/internal/lazyregexp"
)

// frontMatter maps the lower-cased keys of a file's front matter to their values.
type frontMatter map[string]fieldValue

// fieldValue is a front matter value: a YAML list or a scalar.
type fieldValue struct {
	text  string   // empty for a list
	items []string // the items of a list, or the comma-separated parts of a scalar
}

func (v *fieldValue) UnmarshalYAML(unmarshal func(any) error) error {
	// Decode into any: the library panics when it decodes a tagged value into a slice.
	var value any
	_ = unmarshal(&value) // an unrecognized key may have any value
	items, isList := value.([]any)
	if !isList {
		*v = newScalarValue(formatScalar(value))
	}
	for _, item := range items {
		v.addItem(formatScalar(item))
	}
	return nil
}

func newScalarValue(text string) fieldValue {
	v := fieldValue{text: strings.TrimSpace(text)}
	for _, item := range listItemPattern().FindAllString(text, -1) {
		v.addItem(item)
	}
	return v
}

func (v *fieldValue) addItem(item string) {
	if item = strings.TrimSpace(item); item != "" {
		v.items = append(v.items, item)
	}
}

func formatScalar(value any) string {
	switch value.(type) {
	case string, bool, int64, uint64, float64:
		return fmt.Sprint(value)
	}
	return ""
}

// listItems returns the items of all of keys.
func (f frontMatter) listItems(keys ...string) (items []string) {
	for _, key := range keys {
		items = append(items, f[key].items...)
	}
	return items
}

// hasItem reports whether the value of key contains one of words, in any letter case.
func (f frontMatter) hasItem(key string, words ...string) bool {
	return slices.ContainsFunc(f[key].items, func(item string) bool { return slices.Contains(words, strings.ToLower(item)) })
}

var (
	frontMatterPattern         = lazyregexp.Regexp(`(?s)\A\s*---[ \t]*\n(.*?\n)??(?:---|\.\.\.)[ \t]*(?:\n|\z)`)
	unclosedFrontMatterPattern = lazyregexp.Regexp(`\A\s*---[ \t]*\n\w+:`)
	// unquotedGlobPattern matches the unquoted globs that editors write in rules, whose "*" YAML parses as an alias.
	unquotedGlobPattern = lazyregexp.Regexp(`(?m)^([\w-]+:[ \t]+|[ \t]*- )(\*[^'\n]*)$`)
	// fieldPattern matches a top-level key, its value and the value's continuation lines.
	fieldPattern = lazyregexp.Regexp(`(?m)^([\w-]+):((?:[ \t].*)?(?:\n(?:[ \t-].*)?$)*)$`)
	// listItemPattern matches the items of a comma-separated list, without splitting at the commas in *.{ts,tsx}.
	listItemPattern = lazyregexp.Regexp(`(?:\{[^}]*\}|[^,])+`)
)

// splitFrontMatter splits text, whose lines end in line feeds. If err is non-nil, body is all of text.
func splitFrontMatter(file, text string) (fields frontMatter, body string, err error) {
	match := frontMatterPattern().FindStringSubmatch(text)
	if match == nil {
		if unclosedFrontMatterPattern().MatchString(text) {
			err = fmt.Errorf("%s: the front matter is not terminated: terminate the front matter with a line of ---", file)
		}
		return nil, text, err
	}
	source := unquotedGlobPattern().ReplaceAllString(match[1], "$1'$2'")
	if err := checkSize(source); err != nil {
		return nil, text, fmt.Errorf("%s: the front matter %w", file, err)
	}
	if fields, err = decodeFields(source); err != nil {
		var isRecovered bool
		if fields, isRecovered = decodeEachField(source); !isRecovered {
			return nil, text, fmt.Errorf("%s: the front matter is not YAML: %s", file, yaml.FormatError(err, false, false))
		}
	}
	return fields, text[len(match[0]):], nil
}

func decodeFields(source string) (frontMatter, error) {
	var decoded frontMatter
	err := yaml.Unmarshal([]byte(source), &decoded)
	fields := frontMatter{}
	for key, value := range decoded {
		fields[strings.ToLower(key)] = value
	}
	return fields, err
}

// decodeEachField decodes the keys of source separately, and takes a value that is not YAML literally, as editors do
// with `description: Money: rounding`. It fails on a line without a key, and on an invalid value of modeKeys.
func decodeEachField(source string) (fields frontMatter, ok bool) {
	for line := range strings.Lines(fieldPattern().ReplaceAllString(source, "")) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			return nil, false
		}
	}
	fields = frontMatter{}
	for _, match := range fieldPattern().FindAllStringSubmatch(source, -1) {
		key := strings.ToLower(match[1])
		switch decoded, err := decodeFields(match[0]); {
		case err == nil:
			fields[key] = decoded[key]
		case slices.Contains(modeKeys, key):
			return nil, false
		case slices.Contains(globKeys, key):
			fields[key] = newScalarValue(globListSyntaxPattern().ReplaceAllString(strings.TrimSpace(match[2]), ","))
		default:
			fields[key] = newScalarValue(strings.Join(strings.Fields(match[2]), " "))
		}
	}
	return fields, true
}

// globListSyntaxPattern matches the brackets, quotes and item markers of a list of globs.
var globListSyntaxPattern = lazyregexp.Regexp(`\A\[|\]\z|["']|(?m:^\s*- )`)
