package guard

import (
	"slices"
	"strings"

	"github.com/drover/drover/internal/lazyregexp"
)

// makeStatement is a rule, a variable's assignment or a directive.
type makeStatement struct {
	file, text string
	// variable is set for an assignment, and targets for a rule.
	variable               string
	targets, prerequisites string
	recipe                 []string
}

// makefile is the statements of a Makefile and of the files that it includes.
type makefile struct {
	statements []makeStatement
	variables  map[string]string
	// expansionCount bounds the total work of expandVariables.
	expansionCount int
}

var (
	makeAssignment = lazyregexp.Regexp(`(?s)^\s*(?:(?:export|override)\s+)*(?:define\s+([\w.-]+)[^\n]*|([\w.-]+)\s*(?::{1,3}|[?+!])?=)\s*(.*)`)
	makeRule       = lazyregexp.Regexp(`^((?:\$\([^)]*\)|[^:=#])+)::?([^;#]*)(?:;(.*))?`)
	makeInclude    = lazyregexp.Regexp(`^\s*(?:-|s)?include\s+(.+)`)
	makeCondition  = lazyregexp.Regexp(`^\s*(?:ifn?eq|ifn?def|else|endif)\b`)
	makeReference  = lazyregexp.Regexp(`\$\$|\$\([^()]*\)|\$\{[^{}]*\}`)
	makeComment    = lazyregexp.Regexp(`\s#.*`)
	makeWord       = lazyregexp.Regexp(`[\w.-]+`)
	// implicitMakeVariable matches the assignments that take effect without a reference in a rule.
	implicitMakeVariable = lazyregexp.Regexp(`^\s*(?:export|override|\.\w+|SHELL|CC|CXX|MAKE\w*|\w*(?:FLAGS|PATH|OPTS|OPTIONS))\b|\$\(eval`)
)

// traceMake records the statements on which make's goals depend, and traces their recipes.
func (t *tracer) traceMake(arguments []string, s scope) {
	s = s.changeDirectory(arguments, "-C", "--directory")
	names := getOptionValues(arguments, "-f", "--file", "--makefile")
	if len(names) == 0 {
		names = []string{"GNUmakefile", "makefile", "Makefile"}
	}
	var goals []string
	for rest := arguments; len(rest) > 0; rest = rest[1:] {
		if slices.Contains([]string{"-C", "-f", "--directory", "--file", "--makefile"}, rest[0]) && len(rest) > 1 {
			rest = rest[1:]
		} else if !strings.ContainsAny(rest[0], "=") && strings.Trim(rest[0], "0123456789") != "" && rest[0][0] != '-' {
			goals = append(goals, rest[0])
		}
	}
	for _, directory := range s.directories {
		inner := newScope(directory, "")
		var candidates []string
		for _, name := range names {
			candidates = append(candidates, inner.resolvePaths(name)...)
		}
		if _, inner.caller = t.findFirstFile(candidates); inner.caller != "" {
			m := &makefile{variables: map[string]string{"MAKE": "make"}}
			t.loadMakefile(m, inner.caller, inner, nil)
			t.traceMakeGoals(m, goals, inner)
		}
	}
}

// loadMakefile adds the statements of file to m. includers is the stack of files being loaded.
func (t *tracer) loadMakefile(m *makefile, file string, s scope, includers []string) {
	if slices.Contains(includers, file) || len(m.statements) > maxTraceSteps {
		return
	}
	t.addPart(file)
	for _, statement := range parseMakefile(file, t.tree.readFile(file)) {
		m.statements = append(m.statements, statement)
		if statement.variable != "" {
			value := makeAssignment().FindStringSubmatch(statement.text)[3]
			if strings.Contains(strings.TrimSuffix(statement.text, value), "+=") {
				value = m.variables[statement.variable] + " " + value
			}
			m.variables[statement.variable] = strings.TrimSpace(makeComment().ReplaceAllString(value, ""))
		} else if include := makeInclude().FindStringSubmatch(statement.text); include != nil {
			for word := range strings.FieldsSeq(m.expandVariables(strings.ReplaceAll(include[1], "$(wildcard ", ""))) {
				for _, included := range t.expandGlob(strings.TrimSuffix(word, ")"), s) {
					t.loadMakefile(m, t.resolveFile(included), s, append(includers, file))
				}
			}
		}
	}
}

func parseMakefile(file, text string) (statements []makeStatement) {
	ruleIndex, isInDefine := -1, false
	for line := range strings.SplitSeq(strings.ReplaceAll(text, "\\\n", " "), "\n") {
		statement, trimmed := makeStatement{file: file, text: line}, strings.TrimSpace(line)
		switch {
		case isInDefine:
			if isInDefine = trimmed != "endef"; isInDefine {
				statements[len(statements)-1].text += "\n" + line
			}
			continue
		case trimmed == "" || trimmed[0] == '#':
			continue
		case ruleIndex >= 0 && line[0] == '\t':
			statements[ruleIndex].text += "\n" + line
			statements[ruleIndex].recipe = append(statements[ruleIndex].recipe, trimmed)
			continue
		case makeCondition().MatchString(line): // a conditional may enclose part of a recipe or entire rules
			if ruleIndex >= 0 {
				statements[ruleIndex].text += "\n" + line
			}
		default:
			ruleIndex = -1
			if match := makeAssignment().FindStringSubmatch(line); match != nil {
				statement.variable, isInDefine = match[1]+match[2], match[1] != ""
			} else if match := makeRule().FindStringSubmatch(line); match != nil && !makeInclude().MatchString(line) {
				statement.targets, statement.prerequisites, statement.recipe = match[1], match[2], []string{match[3]}
				statement.text, ruleIndex = strings.TrimSpace(match[0]), len(statements)
			}
		}
		statements = append(statements, statement)
	}
	return statements
}

// expandVariables replaces the references in text. A function call or an undefined variable becomes unknownValue.
func (m *makefile) expandVariables(text string) string {
	const maxDepth, dollar = 10, "\x03"
	for range maxDepth {
		text = makeReference().ReplaceAllStringFunc(text, func(reference string) string {
			if reference == "$$" {
				return dollar
			}
			m.expansionCount++
			name, _, _ := strings.Cut(strings.TrimPrefix(reference[2:len(reference)-1], "call "), ",")
			if value, isSet := m.variables[name]; isSet && len(text)+len(value) < maxWordBytes && m.expansionCount < maxTraceSteps {
				return value
			}
			return unknownValue
		})
	}
	return strings.ReplaceAll(text, dollar, "$")
}

// findDefaultGoals returns the goals of make without arguments.
func (m *makefile) findDefaultGoals() []string {
	if goal := m.variables[".DEFAULT_GOAL"]; goal != "" {
		return strings.Fields(m.expandVariables(goal))
	}
	for _, statement := range m.statements {
		if targets := strings.Fields(m.expandVariables(statement.targets)); len(targets) > 0 && targets[0][0] != '.' && !strings.Contains(targets[0], "%") {
			return targets[:1]
		}
	}
	return nil
}

// selectStatements reports for each statement whether it can affect goals.
func (m *makefile) selectStatements(goals []string) []bool {
	isSelected, referenced := make([]bool, len(m.statements)), map[string]bool{}
	for hasGrown := true; hasGrown; {
		hasGrown = false
		for i, statement := range m.statements {
			if isSelected[i] || !m.isRequired(statement, goals, referenced) {
				continue
			}
			isSelected[i], hasGrown = true, true
			goals = append(goals, strings.Fields(m.expandVariables(statement.prerequisites))...)
			for _, word := range makeWord().FindAllString(statement.text, -1) {
				referenced[word] = true
			}
		}
	}
	return isSelected
}

func (m *makefile) isRequired(statement makeStatement, goals []string, referenced map[string]bool) bool {
	if statement.variable != "" {
		return referenced[statement.variable] || referenced["export"] || implicitMakeVariable().MatchString(statement.text)
	}
	targets := strings.Fields(m.expandVariables(statement.targets))
	if slices.Equal(targets, []string{".PHONY"}) {
		return false
	}
	return len(targets) == 0 || slices.Contains(goals, unknownValue) || slices.ContainsFunc(targets, func(target string) bool {
		isSpecial := target[0] == '.' && target == strings.ToUpper(target)
		return isSpecial || strings.ContainsAny(target, "%"+unknownValue) || slices.Contains(goals, target)
	})
}

func (t *tracer) traceMakeGoals(m *makefile, goals []string, s scope) {
	if len(goals) == 0 {
		goals = m.findDefaultGoals()
	}
	var phonyTargets []string
	isOneShell := slices.ContainsFunc(m.statements, func(statement makeStatement) bool { return statement.targets == ".ONESHELL" })
	for i, isSelected := range m.selectStatements(goals) {
		statement := m.statements[i]
		if strings.TrimSpace(statement.targets) == ".PHONY" {
			phonyTargets = append(phonyTargets, strings.Fields(statement.prerequisites)...)
		}
		if !isSelected {
			continue
		}
		t.addPart(statement.file, statement.text)
		firstPrerequisite, _, _ := strings.Cut(strings.TrimSpace(statement.prerequisites), " ")
		automatic := strings.NewReplacer("$<", firstPrerequisite, "$^", statement.prerequisites)
		var commands []string
		for _, line := range statement.recipe {
			for command := range strings.Lines(m.expandVariables(automatic.Replace(line))) {
				commands = append(commands, strings.TrimLeft(command, "@-+ \t"))
			}
		}
		if isOneShell {
			commands = []string{strings.Join(commands, "\n")}
		}
		for _, command := range commands {
			t.traceShell(command, s)
		}
	}
	// make skips a goal that is not phony once a file or directory has its name.
	for _, goal := range goals {
		isPhony := slices.Contains(phonyTargets, goal)
		t.addPart(s.caller, goal, isPhony)
		for _, file := range s.resolvePaths(goal) {
			if !isPhony && !t.diff.Base.hasFile(file) {
				t.files[file] = true
			}
		}
	}
}
