package convention

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml"

	"github.com/drover/drover/internal/lazyregexp"
)

// ConfigDirs lists the directories in which projects keep commitlint's config.
var ConfigDirs = []string{".", ".config/", ".github/"}

var configNamePattern = lazyregexp.Regexp(`^(?:\.?commitlintrc(?:\.(?:json|ya?ml|[cm]?[jt]s))?|commitlint\.config\.[cm]?[jt]s)$`)

// IsConfigFile reports whether the file at name can hold commitlint's config.
func IsConfigFile(name string) bool {
	return name == "package.json" || configNamePattern().MatchString(strings.ToLower(path.Base(name)))
}

// commitlintConfig is the part of commitlint's config that can be read without running it.
type commitlintConfig struct {
	Extends      literal            `yaml:"extends"`
	ParserPreset literal            `yaml:"parserPreset"`
	Rules        map[string]literal `yaml:"rules"`
}

// literal is a value in a config: a scalar, a list, or an object, which is kept as text.
type literal struct {
	text   string
	items  []literal
	isList bool
}

// UnmarshalYAML implements yaml.InterfaceUnmarshaler.
func (l *literal) UnmarshalYAML(unmarshal func(any) error) error {
	var value any
	err := unmarshal(&value)
	*l = newLiteral(value)
	return err
}

func newLiteral(value any) literal {
	items, isList := value.([]any)
	l := literal{text: fmt.Sprint(value), isList: isList}
	for _, item := range items {
		l.items = append(l.items, newLiteral(item))
	}
	return l
}

// listStrings returns the items of a list, without a script's spread expressions.
func (l literal) listStrings() (texts []string) {
	for _, item := range l.items {
		if !strings.HasPrefix(item.text, "...") && item.text != "" {
			texts = append(texts, item.text)
		}
	}
	return texts
}

var (
	// scriptTokenPattern matches a string or a comment, so that comments can be removed without damaging strings.
	scriptTokenPattern = lazyregexp.Regexp(`"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|//[^\n]*|(?s:/\*.*?\*/)`)
	// scriptEntryPattern matches a key and its value. A rule nests lists at most two deep.
	scriptEntryPattern = lazyregexp.Regexp(`\b(extends|[a-z]+(?:-[a-z]+)+)['"]?\s*:\s*(\[(?:[^\[\]]|\[[^\[\]]*\])*\]|'[^']*'|"[^"]*"|\S)`)
	// scriptConstantPattern matches a variable whose value is a flat list.
	scriptConstantPattern = lazyregexp.Regexp(`\b(?:const|let|var)\s+(\w+)[^=\n]*=\s*\[([^\[\]]*?)[\s,]*\]\s*(?:;|\n|as const)`)
	// foreignFormatPattern matches the shared configs and parser options that replace the conventional header.
	foreignFormatPattern = lazyregexp.Regexp(`(?i)gitmoji|jira|headerPattern`)
)

// parseScript extracts the literal entries of a JavaScript or TypeScript config. An array literal is also valid YAML.
func parseScript(source string) commitlintConfig {
	source = scriptTokenPattern().ReplaceAllStringFunc(source, func(token string) string {
		if strings.HasPrefix(token, "/") {
			return " "
		}
		return token
	})
	for _, constant := range scriptConstantPattern().FindAllStringSubmatch(source, -1) {
		name, items := constant[1], strings.ReplaceAll(constant[2], "$", "$$")
		source = regexp.MustCompile(`\.\.\.`+name+`(\s*[,\]])`).ReplaceAllString(source, items+"$1")
		source = regexp.MustCompile(`(['"]\s*,\s*)`+name+`([\s,]*\])`).ReplaceAllString(source, "$1["+items+"]$2")
	}
	c := commitlintConfig{Rules: map[string]literal{}}
	if strings.Contains(source, "headerPattern") {
		c.ParserPreset.text = "headerPattern"
	}
	for _, entry := range scriptEntryPattern().FindAllStringSubmatch(source, -1) {
		var value literal
		if err := yaml.Unmarshal([]byte(strings.Join(strings.Fields(entry[2]), " ")), &value); err != nil {
			value = literal{text: entry[2]}
		}
		if entry[1] == "extends" {
			c.Extends = value
		} else {
			c.Rules[entry[1]] = value
		}
	}
	return c
}

func parseConfig(name, content string) (c commitlintConfig, found bool, err error) {
	switch extension := strings.ToLower(path.Ext(name)); {
	case name == "package.json":
		var manifest struct {
			Commitlint json.RawMessage `json:"commitlint"`
		}
		if json.Unmarshal([]byte(content), &manifest) != nil || manifest.Commitlint == nil { // npm reports an invalid manifest
			return c, false, nil
		}
		content = string(manifest.Commitlint)
	case strings.HasSuffix(extension, "js") || strings.HasSuffix(extension, "ts"):
		return parseScript(content), true, nil
	}
	return c, true, yaml.Unmarshal([]byte(content), &c)
}

// ParseCommitlintConfig returns the rules in the file name, or no rules if it has no config for Conventional Commits.
// subjects, from the history, supply the types and scopes that the config computes or requires.
func ParseCommitlintConfig(name, content string, subjects []string) (Rules, error) {
	c, found, err := parseConfig(name, content)
	if err != nil {
		return Rules{}, fmt.Errorf("parse %s: %s", name, yaml.FormatError(err, false, false))
	}
	_, hasTypes := c.Rules["type-enum"]
	if !found || !hasTypes && foreignFormatPattern().MatchString(c.Extends.text+c.ParserPreset.text) {
		return Rules{}, nil
	}
	rules, history := NewDefaultRules(name), listHeaders(subjects)
	if strings.Contains(c.Extends.text, "config-angular") {
		rules.Types = slices.DeleteFunc(rules.Types, func(t string) bool { return t == Chore })
		rules.MaxHeaderLength, rules.ForbidsBreakingMark = 72, true
	}
	if strings.Contains(c.Extends.text, "-scopes") {
		rules.Scopes, rules.RestrictsScopes = listUsedScopes(history), true
	}
	// The order lets scope-empty see the result of scope-enum.
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(c.Rules))) {
		rules.applyRule(name, c.Rules[name], history)
	}
	return rules, nil
}

// applyRule applies a rule of the form [level, "always" or "never", value]. A rule that is only a warning is satisfied too.
func (r *Rules) applyRule(name string, rule literal, history []header) {
	parts := append(slices.Clone(rule.items), make([]literal, 3)...)
	level, isNever, value := parts[0].text, parts[1].text == "never", parts[2]
	if level == "0" || strings.HasSuffix(level, ".Disabled") {
		r.disableRule(name)
		return
	}
	length, _ := strconv.Atoi(value.text)
	switch name {
	case "type-enum":
		types := value.listStrings()
		if !value.isList || len(types) < len(value.items) { // the list is at least partly computed
			types = slices.Compact(slices.Sorted(slices.Values(append(types, listUsedTypes(history)...))))
		}
		if len(types) > 0 && !isNever {
			r.Types = types
		}
	case "scope-enum":
		if r.Scopes, r.RestrictsScopes = value.listStrings(), !value.isList || len(value.items) > 0; len(r.Scopes) == 0 || isNever {
			r.Scopes = listUsedScopes(history)
		}
	case "scope-empty":
		r.applyScopeRequirement(isNever, listUsedScopes(history))
	case "subject-case":
		r.Case = selectCase(append(value.listStrings(), value.text), isNever)
	case "subject-exclamation-mark":
		r.ForbidsBreakingMark = isNever
	case "body-empty":
		r.RequiresBody = isNever
	case "header-max-length":
		r.MaxHeaderLength = length
	case "subject-max-length":
		r.MaxSubjectLength = length
	case "body-max-length":
		r.MaxBodyLength = length
	case "body-max-line-length", "footer-max-line-length": // a line with a reference starts the footer
		r.MaxBodyLineLength = min(r.MaxBodyLineLength, cmp.Or(length, r.MaxBodyLineLength))
	}
}

func (r *Rules) disableRule(name string) {
	switch name {
	case "scope-enum":
		r.Scopes, r.RestrictsScopes = nil, false
	case "header-max-length":
		r.MaxHeaderLength = 0
	}
}

func (r *Rules) applyScopeRequirement(isRequired bool, usedScopes []string) {
	if !isRequired {
		r.Scopes, r.RestrictsScopes = nil, true
		return
	}
	allowed := slices.DeleteFunc(slices.Clone(usedScopes), func(scope string) bool { return r.selectScope(scope) == "" })
	r.DefaultScope = cmp.Or(cmp.Or(allowed...), cmp.Or(r.Scopes...), "core")
}

// selectCase returns a Case that is among names, or, if isNever is set, is not.
func selectCase(names []string, isNever bool) Case {
	hasName := func(name string) bool {
		return slices.ContainsFunc(names, func(n string) bool { return strings.ReplaceAll(n, "-", "") == name })
	}
	switch hasLower, hasSentence := hasName("lowercase"), hasName("sentencecase"); {
	case isNever && hasLower && !hasSentence, !isNever && hasSentence:
		return UpperInitial
	case !isNever && hasLower:
		return AllLower
	}
	return LowerInitial
}
