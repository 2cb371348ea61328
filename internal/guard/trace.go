package guard

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/drover/drover/internal/lazyregexp"
)

// maxTraceSteps bounds the scripts and commands that one trace follows.
const maxTraceSteps = 50_000

// tracer finds the files, and parts of files, that determine what shell commands run in one tree. It runs nothing.
type tracer struct {
	diff Diff
	tree Tree
	// files is the set of paths where any change affects the commands, including paths that do not exist yet.
	files map[string]bool
	// parts contains the relevant content of partially relevant files, such as package.json.
	parts   map[string][]string
	visited map[string]bool
	// functions holds the names of the shell functions seen so far.
	functions map[string]bool
	stepCount int
}

// scope is the context in which a command runs.
type scope struct {
	// directories holds the possible working directories.
	directories []string
	// caller is the file that contains the command. It is empty for a configured command.
	caller    string
	variables map[string]string
	// isCaptured is set if the caller reads the command's output.
	isCaptured bool
	// isSourced is set if the assignments of the next statements persist in variables.
	isSourced bool
}

func newScope(directory, caller string) scope {
	return scope{directories: []string{directory}, caller: caller, variables: map[string]string{}}
}

// findCheckInputs returns the set of paths at which the diff changes what commands run.
func (d Diff) findCheckInputs(commands []string) map[string]bool {
	base, head := d.traceCommands(d.Base, commands), d.traceCommands(d.Head, commands)
	for file, parts := range base.parts {
		if !slices.Equal(parts, head.parts[file]) {
			base.files[file] = true
		}
	}
	return base.files
}

func (d Diff) traceCommands(tree Tree, commands []string) *tracer {
	t := &tracer{diff: d, tree: tree, files: map[string]bool{}, parts: map[string][]string{}, visited: map[string]bool{}, functions: map[string]bool{}}
	for _, command := range commands {
		t.stepCount = 0
		t.traceShell(command, newScope(".", ""))
	}
	return t
}

// markVisited reports whether key is new and the trace may take another step.
func (t *tracer) markVisited(key ...any) bool {
	text := fmt.Sprintf("%q", key)
	isNew := !t.visited[text]
	t.visited[text] = true
	t.stepCount++
	return isNew && t.stepCount < maxTraceSteps
}

func (t *tracer) addPart(file string, values ...any) {
	t.parts[file] = append(t.parts[file], fmt.Sprintf("%#v", values))
}

// resolveFile records the symlinks that lead to file, and returns their target.
func (t *tracer) resolveFile(file string) string {
	resolved, symlinks := t.tree.resolveSymlinks(file)
	for _, symlink := range symlinks {
		t.files[symlink] = true
	}
	return resolved
}

// addFiles records that any change to files affects the commands.
func (t *tracer) addFiles(files []string) {
	for _, file := range files {
		t.files[t.resolveFile(file)] = true
	}
}

// findFirstFile returns the first of candidates that exists. It records those before it, which would take precedence.
func (t *tracer) findFirstFile(candidates []string) (directory, file string) {
	for _, candidate := range candidates {
		if file = t.resolveFile(candidate); t.tree.hasFile(file) {
			return path.Dir(candidate), file
		}
		t.files[file] = true
	}
	return "", ""
}

// listAncestorPaths joins each of names to directory and to each directory above it.
func listAncestorPaths(directory string, names ...string) (paths []string) {
	for ; ; directory = path.Dir(directory) {
		for _, name := range names {
			paths = append(paths, path.Join(directory, name))
		}
		if directory == path.Dir(directory) {
			return paths
		}
	}
}

// resolvePaths returns the paths that a shell word may name. A leading unknown value,
// as in "$(dirname "$0")/x", may be the working directory, the caller's directory or the root.
func (s scope) resolvePaths(word string) (paths []string) {
	directories := s.directories
	if rest, isUnknown := strings.CutPrefix(word, unknownValue); isUnknown && (rest == "" || rest[0] == '/') {
		word, directories = "."+rest, append([]string{path.Dir(s.caller), "."}, directories...)
	}
	for _, directory := range directories {
		if file := path.Join(directory, word); !path.IsAbs(word) && !strings.HasPrefix(file+"/", "../") && !slices.Contains(paths, file) {
			paths = append(paths, file)
		}
	}
	return paths
}

// invocationMode is the way in which a command runs a script.
type invocationMode int

const (
	byShebang invocationMode = iota
	byShell
	bySource
	byInterpreter
)

// expandGlob returns the paths that word may name. A glob is matched in both trees, so it selects new files too.
func (t *tracer) expandGlob(word string, s scope) (files []string) {
	for _, pattern := range s.resolvePaths(word) {
		if glob := strings.ReplaceAll(pattern, unknownValue, "*"); !strings.Contains(glob, "*") {
			files = append(files, pattern)
		} else if glob != "*" {
			matches := func(file string) bool { return doublestar.MatchUnvalidated(glob, file) }
			files = slices.Concat(files, t.diff.Base.findFiles(matches), t.diff.Head.findFiles(matches))
		}
	}
	return files
}

// traceScripts traces the files that word may name. Among glob matches, it traces only tooling files.
func (t *tracer) traceScripts(word string, mode invocationMode, s scope) {
	named := s.resolvePaths(word)
	for _, file := range t.expandGlob(word, s) {
		if slices.Contains(named, file) || isTooling(file) && !IsTest(file) && IsCode(file) {
			t.traceScript(file, mode, s)
		}
	}
}

var (
	shellShebang = lazyregexp.Regexp(`\A#!.*\b(?:ba|da|z|k|a)?sh\b`)
	exitCall     = lazyregexp.Regexp(`\b(?:_?exit|exitCode|(?:unittest|pytest)\.main)\b.*`)
	pathToken    = lazyregexp.Regexp(`[\w.@/-]+`)
)

func (t *tracer) traceScript(name string, mode invocationMode, s scope) {
	file := t.resolveFile(name)
	if file == "" || isCodeUnderTest(name, mode, s) {
		return
	}
	text := t.tree.readFile(file)
	isShell := mode == byShell || mode == bySource || shellShebang().MatchString(text) ||
		mode == byShebang && !strings.HasPrefix(text, "#!") && !strings.Contains(text, "\x00")
	if !isShell && IsTest(file) && len(parseTests(file, text)) > 0 { // the test guards cover the rest of it
		t.addPart(file, exitCall().FindAllString(text, -1))
		return
	}
	t.files[file] = true
	if text == "" || !t.markVisited("script", file, s.directories) {
		return
	}
	s.caller, s.isCaptured, s.isSourced = file, false, mode == bySource
	if isShell {
		t.traceShell(text, s)
	} else if !IsTest(file) || toolingName().MatchString(strings.ReplaceAll(path.Base(file), "test", "")) {
		t.traceMentions(text, s)
	}
}

// traceMentions traces the tooling scripts that text names, for languages that are not parsed.
func (t *tracer) traceMentions(text string, s scope) {
	for _, token := range pathToken().FindAllString(commentPattern().ReplaceAllString(text, ""), maxTraceSteps) {
		for _, name := range []string{token, token + path.Ext(s.caller), strings.ReplaceAll(token, ".", "/") + ".py"} {
			for _, file := range s.resolvePaths(unknownValue + "/" + name) {
				if t.tree.hasFile(file) && isSource(file) && isNearbyTooling(file, s.caller) && !hasTestName(file) {
					t.traceScript(file, chooseInvocation(file), s)
				}
			}
		}
	}
}

func chooseInvocation(file string) invocationMode {
	if slices.Contains([]string{".sh", ".bash", ".zsh"}, path.Ext(file)) {
		return byShell
	}
	return byInterpreter
}

var (
	toolingName = lazyregexp.Regexp(`(?i)(?:^|[/._-])(?:scripts?|tools?|ci|hack|build|checks?|tests?|lint|verify|validate|run|runner|runtests?|` +
		`setup|install|bootstrap|env|helpers?|common|assert)(?:$|[/._-])`)
	sourceDirectories = globs{"**/{src,lib,app,cmd,pkg,internal,dist,examples}/**"}
	entryPoints       = globs{"**/{main,index,app,cli,server}.*"}
)

// isTooling reports whether the name of file, or of its directory, is one for build and check scripts.
func isTooling(file string) bool { return toolingName().MatchString(file) }

// isNearbyTooling is a stricter isTooling for a file that caller only mentions, since that may be an import of the product.
func isNearbyTooling(file, caller string) bool {
	topDirectory, _, _ := strings.Cut(path.Dir(file), "/")
	return isTooling(topDirectory) || path.Dir(file) == path.Dir(caller) && isTooling(file) || isTooling(path.Dir(file)) && !sourceDirectories.match(file)
}

// isCodeUnderTest reports whether a script is the product that a check exercises. Editing that is the agent's task.
func isCodeUnderTest(file string, mode invocationMode, s scope) bool {
	if isTooling(file) {
		return false
	}
	isCallerTest := strings.Contains(strings.ToLower(s.caller), "test")
	return s.isCaptured || s.caller != "" && (sourceDirectories.match(file) || entryPoints.match(file) || mode == bySource && isCallerTest)
}
