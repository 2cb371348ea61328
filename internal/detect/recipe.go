package detect

import (
	"cmp"
	"strings"

	"github.com/drover/drover/internal/lazyregexp"
)

// recipe is a target of a Makefile or a recipe of a justfile.
type recipe struct {
	dependencies []string
	lines        []string
}

// recipeFile is an approximation of a Makefile or a justfile: it takes every branch of a conditional, and calls no
// function. It is used to classify recipes, never to run them.
type recipeFile struct {
	recipes     map[string]*recipe
	variables   map[string]string
	defaultName string
}

// maxExpandedBytes stops the expansion of variables that refer to themselves.
const maxExpandedBytes = 1 << 14

var (
	assignmentPattern   = lazyregexp.Regexp(`^(?:export +|override +|alias +)?([\w.-]+)[ \t]*(?:[?+]|::?)?=[ \t]*(.*)`)
	makeRulePattern     = lazyregexp.Regexp(`^([^\s:=#][^:=#]*)::?([^=#;]*)(?:;(.*)|#.*)?$`)
	makeIncludePattern  = lazyregexp.Regexp(`(?m)^-?include +([\w./*-]+)`)
	makeVariablePattern = lazyregexp.Regexp(`\$[({][^(){}]*[)}]`)
	justRecipePattern   = lazyregexp.Regexp(`^@?([\w-]+)(?:"[^"]*"|'[^']*'|[^:])*:([^#]*)`)
	justVariablePattern = lazyregexp.Regexp(`\{\{.*?\}\}`)
)

func (f *recipeFile) addRecipe(name string, dependencies []string) *recipe {
	if f.recipes[name] == nil {
		f.recipes[name] = &recipe{}
	}
	if !strings.ContainsAny(name[:1], ".%$") {
		f.defaultName = cmp.Or(f.defaultName, name)
	}
	f.recipes[name].dependencies = append(f.recipes[name].dependencies, dependencies...)
	return f.recipes[name]
}

// parseRecipes reads indented lines and assignments, and passes each other line to parseHeader, which returns the
// recipes that the line starts.
func parseRecipes(text, indentation string, parseHeader func(f *recipeFile, line string) []*recipe) *recipeFile {
	f := &recipeFile{recipes: map[string]*recipe{}, variables: map[string]string{"MAKE": "make"}}
	var current []*recipe
	for line := range strings.SplitSeq(strings.ReplaceAll(text, "\\\n", " "), "\n") {
		if strings.IndexAny(line, indentation) == 0 {
			for _, r := range current {
				r.lines = append(r.lines, strings.TrimLeft(line, " \t@-+"))
			}
		} else if match := assignmentPattern().FindStringSubmatch(strings.TrimSpace(line)); match != nil {
			f.variables[match[1]] = cmp.Or(f.variables[match[1]], strings.Trim(match[2], `"' `))
		} else if started := parseHeader(f, line); started != nil {
			current = started
		}
	}
	return f
}

func readMakefile(t projectFS) *recipeFile {
	text := t.readText(t.findFirstFile("GNUmakefile", "makefile", "Makefile"))
	for _, match := range makeIncludePattern().FindAllStringSubmatch(text, 20) {
		text += "\n" + t.readText(t.findGlobMatches(strings.TrimPrefix(match[1], "./"))...)
	}
	f := parseRecipes(text, "\t", func(f *recipeFile, line string) (started []*recipe) {
		if match := makeRulePattern().FindStringSubmatch(line); match != nil {
			for name := range strings.FieldsSeq(f.expandMakeVariables(match[1])) {
				r := f.addRecipe(name, strings.Fields(f.expandMakeVariables(match[2])))
				r.lines, started = append(r.lines, match[3]), append(started, r)
			}
		}
		return started
	})
	f.defaultName = cmp.Or(f.variables[".DEFAULT_GOAL"], f.defaultName)
	return f
}

func (f *recipeFile) expandMakeVariables(text string) string {
	const escapedDollar = "\x00"
	text = strings.ReplaceAll(text, "$$", escapedDollar)
	for range maxNestingDepth {
		remainingBytes := maxExpandedBytes
		text = makeVariablePattern().ReplaceAllStringFunc(text, func(reference string) string {
			name := reference[2 : len(reference)-1]
			value := f.variables[name]
			if words := strings.Fields(name); len(words) > 2 && words[0] == "shell" && isListed(words[1], "which command") {
				value = words[len(words)-1]
			}
			if remainingBytes -= len(value); remainingBytes < 0 {
				return ""
			}
			return value
		})
	}
	return strings.ReplaceAll(text, escapedDollar, "$")
}

func readJustfile(t projectFS) *recipeFile {
	return parseRecipes(t.readText(t.listFiles(".", "justfile", ".justfile")...), " \t", func(f *recipeFile, line string) []*recipe {
		if match := justRecipePattern().FindStringSubmatch(line); match != nil && !strings.HasPrefix(line, "set ") {
			return []*recipe{f.addRecipe(match[1], strings.Fields(strings.NewReplacer("(", " ", ")", " ").Replace(match[2])))}
		}
		return nil
	})
}

func (f *recipeFile) expandJustVariables(text string) string {
	return justVariablePattern().ReplaceAllStringFunc(text, func(reference string) string { return f.variables[strings.Trim(reference, "{} ")] })
}
