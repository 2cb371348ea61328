package local

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/drover/drover/internal/textutil"
)

// document is a Markdown file with front matter. It stores the original lines, so that an edit changes only the lines
// of one key. The values of keys that drover does not use are never parsed.
type document struct {
	lines   []string // up to and including the closing ---, with their line endings
	fields  []field
	rawBody string
}

// field is a top-level key and the lines of its value.
type field struct {
	key        string // normalized by normalizeKey
	start, end int
}

var errNoFrontMatter = errors.New("the file has no front matter: start the file with a line ---, then title: and the other keys, then another line ---")

// parseDocument parses text. It continues after a syntax error, and returns the partial document with the first error.
func parseDocument(text string) (d *document, err error) {
	if !utf8.ValidString(text) || strings.HasPrefix(strings.TrimPrefix(text, "-"), "\x00") { // the start of UTF-16 without a BOM
		err = errors.New("the file is not UTF-8 text: save the file as UTF-8")
	}
	d = &document{rawBody: text, lines: make([]string, 0, 8), fields: make([]field, 0, 6)}
	opened := false
	for line := range textutil.Lines(text) {
		d.lines, d.rawBody = append(d.lines, line), d.rawBody[len(line):]
		line = strings.TrimRight(line, " \t\r\n")
		switch {
		case line == "---" && opened:
			return d, err
		case line == "---":
			opened = true
		case line == "":
		default:
			if !opened {
				err = cmp.Or(err, errNoFrontMatter)
			}
			err = cmp.Or(err, d.indexLine(line))
		}
	}
	d.rawBody = text
	if !opened {
		return d, cmp.Or(err, errNoFrontMatter)
	}
	return d, cmp.Or(err, errors.New("the front matter is not terminated: put a line --- after the last key"))
}

// indexLine assigns line, the last entry of d.lines, to a field.
func (d *document) indexLine(line string) error {
	lineCount := len(d.lines)
	content := strings.TrimLeft(line, " \t")
	continues := content != line || line[0] == '-' || line[0] == ']'
	key, _, isKey := strings.Cut(line, ":")
	switch {
	case content[0] == '#' && (!continues || len(d.fields) == 0 || !startsWithDigit(content[1:])):
	case continues && len(d.fields) > 0:
		d.fields[len(d.fields)-1].end = lineCount
	case isKey && !continues && line[0] != '{':
		d.fields = append(d.fields, field{key: normalizeKey(key), start: lineCount - 1, end: lineCount})
	default:
		return fmt.Errorf("line %d is not front matter: write key: value from the start of the line, and end the front matter with a line ---", lineCount)
	}
	return nil
}

// normalizeKey maps spellings such as blocked_by, Blocked-By and "blockedBy" to the same key.
func normalizeKey(rawKey string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune(`_-"' `, r) {
			return -1
		}
		return r
	}, strings.ToLower(rawKey))
}

func startsWithDigit(s string) bool { return s != "" && '0' <= s[0] && s[0] <= '9' }

// findField returns the field for key. The field's end is 0 if key is absent.
func (d *document) findField(key string) (field, error) {
	var found field
	normalizedKey := normalizeKey(key)
	for _, f := range d.fields {
		if f.key != normalizedKey {
			continue
		}
		if found.end != 0 {
			return field{}, fmt.Errorf("%s is on lines %d and %d: remove the duplicate key", key, found.start+1, f.start+1)
		}
		found = f
	}
	return found, nil
}

// rawValue returns the YAML source after the colon of f.
func (d *document) rawValue(f field) string {
	_, value, _ := strings.Cut(strings.Join(d.lines[f.start:f.end], ""), ":")
	return strings.TrimRight(textutil.NormalizeNewlines(value), " \t\n")
}

func (d *document) body() string { return cleanBody(d.rawBody) }

func cleanBody(text string) string {
	return strings.TrimLeft(strings.TrimRight(textutil.NormalizeNewlines(text), " \t\n"), "\n")
}

func (d *document) String() string { return strings.Join(d.lines, "") + d.rawBody }

// convertLineEndings converts text to the line endings of the document.
func (d *document) convertLineEndings(text string) string {
	return strings.ReplaceAll(text, "\n", textutil.LineEnding(d.lines[0]))
}

// replaceLines replaces lines of the front matter.
func (d *document) replaceLines(start, end int, text string) error {
	d.lines = slices.Replace(d.lines, start, end, d.convertLineEndings(text))
	parsed, err := parseDocument(d.String())
	if err == nil {
		*d = *parsed
	}
	return err
}

// setValue sets key to value, which is YAML source. It preserves the key's position, spelling and comments.
func (d *document) setValue(key, value string) error {
	f, err := d.findField(key)
	if err != nil {
		return err
	}
	if f.end == 0 {
		closing := len(d.lines) - 1
		return d.replaceLines(closing, closing, key+": "+value+"\n")
	}
	rawKey, _, _ := strings.Cut(d.lines[f.start], ":")
	return d.replaceLines(f.start, f.end, rawKey+": "+value+strings.Join(extractYAMLComments(d.rawValue(f)), "\n")+"\n")
}

// setBody replaces the body, preserving the front matter and the file's line endings.
func (d *document) setBody(body string) {
	if closing := &d.lines[len(d.lines)-1]; textutil.LineEnding(*closing) == "" {
		*closing += d.convertLineEndings("\n")
	}
	d.rawBody = d.convertLineEndings("\n" + cleanBody(body) + "\n")
}

// updateLabels edits a block list with one label per line in place, and rewrites any other value as a flow list.
func (d *document) updateLabels(current, toAdd, toRemove []string) error {
	f, err := d.findField("labels")
	if err != nil {
		return err
	}
	var updated strings.Builder
	var itemPrefix string
	itemCount := 0
	for _, line := range d.lines[f.start:f.end] {
		if indent, item, isItem := strings.Cut(strings.TrimRight(line, "\r\n"), "- "); isItem && strings.TrimSpace(indent) == "" {
			if label, _, err := parseValue(item); err == nil && len(label) == 1 && slices.Contains(current, label[0]) {
				itemPrefix, itemCount = indent+"- ", itemCount+1
				if slices.Contains(toRemove, label[0]) {
					continue
				}
			}
		}
		updated.WriteString(textutil.NormalizeNewlines(line))
	}
	if itemCount > 0 && itemCount == len(current) {
		for _, label := range toAdd {
			updated.WriteString(itemPrefix + quoteScalar(label) + "\n")
		}
		return d.replaceLines(f.start, f.end, updated.String())
	}
	labels := slices.DeleteFunc(slices.Concat(current, toAdd), func(label string) bool { return slices.Contains(toRemove, label) })
	return d.setValue("labels", quoteList(labels))
}

func quoteList(items []string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = quoteScalar(item)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
