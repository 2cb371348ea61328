package instructions

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// removeDuplicates keeps one document for each text. Repositories link, import and generate the same text for several
// tools.
func (s *Set) removeDuplicates() {
	var unique []Document
	indexes := map[string]int{}
	var texts []string
	for _, d := range s.Documents {
		text := normalizeLines(d.Body)
		key := cmp.Or(text, d.Path)
		if d.Mode == Skill { // generated copies of a skill differ in details
			key = "\x00" + d.getSkillName() + "\x00" + d.Description
		}
		index, isDuplicate := indexes[key]
		if !isDuplicate {
			indexes[key], unique, texts = len(unique), append(unique, d), append(texts, text)
			continue
		}
		first := &unique[index]
		first.Mode = min(first.Mode, d.Mode)
		for _, glob := range d.Globs {
			if !slices.Contains(first.Globs, glob) {
				first.Globs = append(slices.Clip(first.Globs), glob)
			}
		}
		if d.Path != first.Path {
			s.skipFile(d.Path, "duplicates "+first.Path)
		}
	}
	s.Documents = nil
	for i, d := range unique {
		if container := findContainer(unique, texts, i); container != "" {
			s.skipFile(d.Path, "the text is part of "+container)
		} else {
			s.Documents = append(s.Documents, d)
		}
	}
}

// findContainer returns the path of another Always document that contains all lines of documents[index] in sequence, or
// "". texts holds the normalized bodies.
func findContainer(documents []Document, texts []string, index int) string {
	if texts[index] == "" || documents[index].Mode == Skill {
		return ""
	}
	searchedBytes := 0
	for i, d := range documents {
		if d.Mode != Always {
			continue
		}
		if searchedBytes += len(texts[i]); searchedBytes > maxQuotedBytes {
			break
		}
		if i != index && strings.Contains(texts[i], texts[index]) {
			return d.Path
		}
	}
	return ""
}

// normalizeLines returns the non-blank lines of body without surrounding space, each between two line feeds.
func normalizeLines(body string) string {
	var lines []string
	for line := range strings.Lines(body) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	if lines == nil {
		return ""
	}
	return "\n" + strings.Join(lines, "\n") + "\n"
}

// getSkillName returns the name of a skill's directory, or of a command's file.
func (d Document) getSkillName() string {
	if name := path.Base(d.Path); !strings.EqualFold(name, "SKILL.md") {
		return strings.TrimSuffix(name, path.Ext(name))
	}
	return path.Base(path.Dir(d.Path))
}
