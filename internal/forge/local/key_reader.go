package local

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/lazyregexp"
)

// maxValueBytes is the size limit of a front matter value that drover reads.
const maxValueBytes = 16 << 10

// keyReader reads typed values from a document's front matter, and records the first error.
type keyReader struct {
	doc *document
	err error
}

// readRaw returns the YAML source of key's value, or "" if key is absent.
func (k *keyReader) readRaw(key string) string {
	f, err := k.doc.findField(key)
	k.err = cmp.Or(k.err, err)
	source := k.doc.rawValue(f)
	if len(source) > maxValueBytes {
		k.err = cmp.Or(k.err, fmt.Errorf("line %d: %s exceeds the limit of %d KiB for a value: shorten it", f.start+1, key, maxValueBytes>>10))
		return ""
	}
	return source
}

func (k *keyReader) recordInvalid(key, expected string) {
	f, _ := k.doc.findField(key)
	k.err = cmp.Or(k.err, fmt.Errorf("line %d: write %s as %s", f.start+1, key, expected))
}

func (k *keyReader) readString(key string) string {
	source := k.readRaw(key)
	if source == "" {
		return ""
	}
	items, isList, err := parseValue(source)
	if err == nil && !isList {
		return strings.Join(items, "")
	}
	// "Fix: the cart" and "[ui] Cart" are not valid YAML scalars, but are unambiguous as strings.
	if !strings.Contains(source, "\n") {
		return strings.TrimSpace(source)
	}
	k.recordInvalid(key, "one line of text, and start the next key at the left margin")
	return ""
}

// readList reads a YAML list or a comma-separated scalar.
func (k *keyReader) readList(key, expected string) []string {
	return k.parseList(key, k.readRaw(key), expected)
}

func (k *keyReader) parseList(key, source, expected string) []string {
	if source == "" {
		return nil
	}
	items, isList, err := parseValue(source)
	if err != nil {
		k.recordInvalid(key, expected)
	}
	if !isList && len(items) == 1 {
		items = strings.Split(items[0], ",")
	}
	for i, item := range items {
		items[i] = strings.TrimSpace(item)
	}
	return slices.DeleteFunc(items, func(item string) bool { return item == "" })
}

func (k *keyReader) readLabels() []string {
	return k.readList("labels", `a list such as [bug, "area: ui"]`)
}

var atSignPattern = lazyregexp.Regexp(`(^|[\s,\["'])@`)

// unassignedValues are the placeholder values of an assignee key that mean no assignee.
var unassignedValues = []string{"none", "nobody", "unassigned", "n/a", "tbd", "-", "–", "—", "false"}

// readAssignees reads the keys assignee and assignees. It accepts "@alice" and a lone "-", which YAML does not read as text.
func (k *keyReader) readAssignees() (names []string) {
	for _, key := range []string{"assignee", "assignees"} {
		source := atSignPattern().ReplaceAllString(k.readRaw(key), "$1")
		if source == "" || strings.TrimSpace(source) == "-" {
			continue
		}
		for _, name := range k.parseList(key, source, "a name or a list such as [alice, bob]") {
			if !slices.Contains(unassignedValues, strings.ToLower(name)) && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

var spacedRefPattern = lazyregexp.Regexp(`(?m)# +\d+ *(?:$|[,#\]])`)

func (k *keyReader) readRefs(key, expected string) []board.Ref {
	// "# 5" could be a comment or a reference, and a wrong guess would silently drop a link.
	if spacedRefPattern().MatchString(k.readRaw(key)) {
		k.recordInvalid(key, expected)
	}
	var refs []board.Ref
	for word := range strings.FieldsSeq(strings.Join(k.readList(key, expected), " ")) {
		repo, digits, hasHash := strings.Cut(word, "#")
		if !hasHash {
			repo, digits = "", word
		}
		number, err := strconv.Atoi(digits)
		if err != nil || number < 1 || repo != "" && !strings.Contains(repo, "/") {
			k.recordInvalid(key, expected)
			return nil
		}
		refs = append(refs, board.Ref{Repo: repo, Key: issue.FromNumber(number)})
	}
	return refs
}

func (k *keyReader) readParent() int {
	const expected = "one issue's number, such as 5"
	refs := k.readRefs("parent", expected)
	if len(refs) == 0 {
		return 0
	}
	if len(refs) > 1 || refs[0].Repo != "" {
		k.recordInvalid("parent", expected)
	}
	return refs[0].Key.Number()
}

// readEnum returns the element of choices that matches key's value. The default is choices[0].
func readEnum[T ~string](k *keyReader, key string, choices ...T) T {
	value := normalizeKey(k.readString(key))
	var names []string
	for _, c := range choices {
		if value == "" || value == normalizeKey(string(c)) {
			return c
		}
		names = append(names, string(c))
	}
	k.recordInvalid(key, "one of "+strings.Join(names, ", "))
	return ""
}
