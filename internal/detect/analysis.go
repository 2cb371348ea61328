package detect

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// analysis describes a shell command, including the tasks and scripts that it calls.
type analysis struct {
	traits traits
	// ecosystems are those of the programs that test, lint, build, format or install, in order of first use.
	ecosystems []ecosystem
	programs   []string
	// goTools are the programs that the command installs with `go install`.
	goTools []string
	// linters identifies each lint that the command runs, such as "cargo clippy".
	linters []string
	// formatCommands are the rewriting forms of the format checks that the command runs in its own directory.
	formatCommands []formatCommand
}

type formatCommand struct {
	ecosystem ecosystem
	arguments []string
}

func appendMissing[T comparable](list []T, values ...T) []T {
	for _, value := range values {
		if !slices.Contains(list, value) {
			list = append(list, value)
		}
	}
	return list
}

func (a *analysis) merge(other analysis) {
	a.traits |= other.traits
	a.ecosystems = appendMissing(a.ecosystems, other.ecosystems...)
	a.programs = appendMissing(a.programs, other.programs...)
	a.goTools = appendMissing(a.goTools, other.goTools...)
	a.linters = appendMissing(a.linters, other.linters...)
	a.formatCommands = append(a.formatCommands, other.formatCommands...)
	a.formatCommands = a.formatCommands[:min(len(a.formatCommands), maxCommandCount)]
}

// analyzer classifies the commands that run in one directory. It executes nothing.
type analyzer struct {
	files     projectFS // the repository's root
	directory string
	depth     int
	cache     *analysisCache
}

type analysisCache struct {
	tasks       map[string]analysis
	recipeFiles map[string]*recipeFile
}

func newAnalyzer(t projectFS) analyzer {
	return analyzer{files: t, directory: ".", cache: &analysisCache{tasks: map[string]analysis{}, recipeFiles: map[string]*recipeFile{}}}
}

// enterDirectory returns the analyzer of a relative directory, or z if the directory is not in the repository.
func (z analyzer) enterDirectory(directory string) analyzer {
	if directory = path.Join(z.directory, directory); fs.ValidPath(directory) && z.files.isDirectory(directory) {
		z.directory = directory
	}
	return z
}

func (z analyzer) analyzeScript(script string) (result analysis) {
	for _, statement := range parseShell(script) {
		result.merge(z.analyzeNode(statement))
	}
	return result
}

func (z analyzer) analyzeNode(root syntax.Node) (result analysis) {
	start := z.directory
	for node := range syntax.Preorder(root) {
		arguments := listArguments(node)
		if len(arguments) == 2 && arguments[0] == "cd" {
			z = z.enterDirectory(arguments[1])
		}
		call := z.analyzeCall(arguments)
		if z.directory != start {
			call.formatCommands = nil
		}
		result.merge(call)
	}
	return result
}

// analyzeTask analyzes a task once, and combines the traits of its name with those of its body. runner and name
// identify the task within the directory.
func (z analyzer) analyzeTask(runner, name string, analyzeBody func(z analyzer) analysis) analysis {
	key := strings.Join([]string{z.directory, runner, name}, "\x00")
	if result, found := z.cache.tasks[key]; found || z.depth >= maxNestingDepth {
		return result
	}
	z.cache.tasks[key] = analysis{} // ends a cycle
	z.depth++
	result := analyzeBody(z)
	implied := classifyName(name)
	switch {
	case implied == tests && name != "test" && result.traits.has(lints), implied == lints && result.traits.has(tests):
		implied = 0
	case implied == lints && len(result.linters) == 0:
		result.linters = []string{runner + " " + name}
	case implied == builds && !result.traits.has(tests): // tsc, for example, also counts as a linter
		result.traits &^= lints | formats
		result.linters = nil
	}
	result.traits = result.traits&^isAuxiliary | implied | isTask
	z.cache.tasks[key] = result
	return result
}

// analyzeNamedTasks classifies tasks whose definitions are not read.
func (z analyzer) analyzeNamedTasks(runner string, e ecosystem, names []string) (result analysis) {
	for _, name := range names {
		// Outside Node, tox and nox, where they usually lint, these names conventionally run all tests.
		var body analysis
		if isListed(name, "check ci verify default") && e != nodeEcosystem && !isListed(runner, "tox nox") {
			body.traits = tests
		}
		result.merge(z.analyzeTask(runner, name, func(analyzer) analysis { return body }))
	}
	result.ecosystems = []ecosystem{e}
	return result
}

func (z analyzer) analyzePackageScript(name string) analysis {
	scripts := readPackageJSON(z.files.openSubdirectory(z.directory)).Scripts
	if scripts[name] == "" {
		return analysis{}
	}
	return z.analyzeTask("npm", name, func(z analyzer) analysis {
		result := analysis{ecosystems: []ecosystem{nodeEcosystem}}
		for _, prefix := range []string{"pre", "", "post"} {
			result.merge(z.analyzeScript(scripts[prefix+name]))
		}
		return result
	})
}

// analyzeScriptPatterns analyzes the package scripts that npm-run-all or concurrently selects.
func (z analyzer) analyzeScriptPatterns(patterns []string) (result analysis) {
	names := slices.Sorted(maps.Keys(readPackageJSON(z.files.openSubdirectory(z.directory)).Scripts))
	for _, pattern := range patterns {
		result.merge(z.analyzeScript(pattern))
		for _, name := range names {
			if matchesAnyGlob(name, pattern, strings.TrimPrefix(strings.TrimPrefix(pattern, "npm:"), "pnpm:")) {
				result.merge(z.analyzePackageScript(name))
			}
		}
	}
	return result
}

func (z analyzer) loadRecipeFile(runner string) *recipeFile {
	key := path.Join(z.directory, runner)
	if z.cache.recipeFiles[key] == nil {
		read := map[string]func(projectFS) *recipeFile{"make": readMakefile, "just": readJustfile}[runner]
		z.cache.recipeFiles[key] = read(z.files.openSubdirectory(z.directory))
	}
	return z.cache.recipeFiles[key]
}

// analyzeRecipes analyzes the targets of make or the recipes of just, and the default one if names is empty.
func (z analyzer) analyzeRecipes(runner string, names []string) (result analysis) {
	file := z.loadRecipeFile(runner)
	expand := file.expandMakeVariables
	if runner == "just" {
		expand = file.expandJustVariables
	}
	if len(names) == 0 {
		names = []string{cmp.Or(file.defaultName, "build")}
	}
	for _, name := range names {
		r := cmp.Or(file.recipes[name], file.recipes[file.variables[name]], &recipe{}) // an alias of just is read as a variable
		result.merge(z.analyzeTask(runner, name, func(z analyzer) (body analysis) {
			for _, dependency := range r.dependencies {
				if file.recipes[dependency] != nil {
					body.merge(z.analyzeRecipes(runner, []string{dependency}))
				}
			}
			for _, line := range r.lines {
				body.merge(z.analyzeScript(expand(line)))
			}
			return body
		}))
	}
	return result
}

// analyzeScriptFile analyzes a script of the repository. found is false if file does not exist.
func (z analyzer) analyzeScriptFile(file string) (result analysis, found bool) {
	text := z.files.readText(path.Join(z.directory, file))
	if text == "" {
		return result, false
	}
	shebang, _, _ := strings.Cut(text, "\n")
	isShell := path.Ext(file) == ".sh" || strings.HasPrefix(shebang, "#!") && containsAnyWord(splitName(shebang), "sh bash")
	if matchesAnyGlob(strings.ToLower(path.Ext(file)), ".ps1", ".cmd", ".bat") {
		return analysis{traits: needsHost}, true
	}
	return z.analyzeTask(file, strings.TrimSuffix(path.Base(file), path.Ext(file)), func(z analyzer) analysis {
		if !isShell {
			return analysis{}
		}
		return z.analyzeScript(text)
	}), true
}
