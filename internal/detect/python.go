package detect

import (
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

const (
	venvPython       = ".venv/bin/python"
	createVirtualEnv = "python3 -m venv .venv"
	pipInstall       = venvPython + " -m pip install --quiet --disable-pip-version-check"
	// Few projects list .venv in .gitignore, and venv creates a .gitignore only since Python 3.13.
	ignoreVirtualEnv = "echo '*' > .venv/.gitignore"
)

type pyproject struct {
	Project struct {
		Dependencies []string
		Extras       map[string][]string `toml:"optional-dependencies"`
	}
	Groups map[string][]any `toml:"dependency-groups"`
}

func detectPythonProject(t projectFS) project {
	testFiles := findPythonTests(t)
	if len(testFiles) == 0 {
		return project{}
	}
	runs, pytest := buildPythonTestArgs(t, testFiles)
	p := project{setup: buildPythonSetup(t, pytest)}
	python := venvPython
	if p.setup == "" {
		python = "python3"
	}
	if t.hasAnyFile("src") { // the project itself is installed only if it declares dependencies
		python = "PYTHONPATH=src " + python
	}
	for _, run := range runs {
		p.checks = append(p.checks, python+" -B "+run) // -B: no __pycache__ in the tree
	}
	if t.hasAnyFile("ruff.toml", ".ruff.toml") || strings.Contains(t.readText("pyproject.toml"), "[tool.ruff") {
		p.lint = "PATH=.venv/bin:$PATH ruff check ."
	}
	return p
}

// findPythonTests returns the test files in t. It limits the file count and the depth to stay fast on large trees.
func findPythonTests(t projectFS) (files []string) {
	const maxFiles, maxDepth = 200, 4
	skipped := []string{"node_modules", "vendor", "testdata", "build", "dist", "target", "site-packages", "venv", "env"}
	_ = fs.WalkDir(t, ".", func(name string, entry fs.DirEntry, err error) error {
		switch base := path.Base(name); {
		case err != nil, name == ".":
		case len(files) == maxFiles:
			return fs.SkipAll
		case !entry.IsDir():
			if matchTestPattern(name) != "" {
				files = append(files, name)
			}
		case base[0] == '.', slices.Contains(skipped, base), strings.Count(name, "/") >= maxDepth:
			return fs.SkipDir
		}
		return nil
	})
	return files
}

// matchTestPattern returns unittest's pattern for a test file, and "" for any other file.
func matchTestPattern(file string) string {
	switch base := path.Base(file); {
	case !strings.HasSuffix(base, ".py"):
	case strings.HasPrefix(base, "test_"), base == "test.py", base == "tests.py":
		return "test*.py"
	case strings.HasSuffix(base, "_test.py"):
		return "*_test.py"
	}
	return ""
}

// buildPythonTestArgs returns the interpreter arguments for each check. unittest needs no installation, but silently
// skips tests that it cannot discover, so it is selected only if it discovers all of testFiles.
func buildPythonTestArgs(t projectFS, testFiles []string) (runs []string, pytest bool) {
	const maxRuns = 3
	pytest = t.hasAnyFile("pytest.ini", "conftest.py", "tests/conftest.py") ||
		strings.Contains(readPythonManifests(t)+t.readText("tox.ini"), "pytest")
	if !pytest && t.hasAnyFile("manage.py") {
		return []string{"manage.py test"}, false
	}
	needsPytest := regexp.MustCompile(`(?m)^(?:(?:import|from) pytest|(?:async )?def test|class Test\w*:)`)
	safePathPattern := regexp.MustCompile(`^[\w.][\w./-]*$`)
	for _, file := range testFiles {
		// unittest discovery descends only into packages, so start at the parent of the file's outermost package.
		start := path.Dir(file)
		for start != "." && t.hasAnyFile(path.Join(start, "__init__.py")) {
			start = path.Dir(start)
		}
		run := fmt.Sprintf("-m unittest discover -s %s -p '%s'", start, matchTestPattern(file))
		if !slices.Contains(runs, run) {
			runs = append(runs, run)
		}
		if pytest || len(runs) > maxRuns || !safePathPattern.MatchString(start) || needsPytest.MatchString(t.readText(file)) {
			return []string{"-m pytest"}, true
		}
	}
	return runs, false
}

// findRequirementsFiles returns the runtime and test requirements files that have at least one entry.
func findRequirementsFiles(t projectFS) (files []string) {
	requirementPattern := regexp.MustCompile(`(?m)^[ \t]*[^#\s]`)
	candidates := []string{"requirements.txt", "requirements/base.txt"}
	for _, group := range listTestGroupNames() {
		candidates = append(candidates, "requirements-"+group+".txt", "requirements_"+group+".txt", group+"-requirements.txt", "requirements/"+group+".txt")
	}
	return slices.DeleteFunc(candidates, func(file string) bool { return !requirementPattern.MatchString(t.readText(file)) })
}

// listTestGroupNames returns the conventional names of the extras, dependency groups and requirements files for tests.
func listTestGroupNames() []string { return []string{"dev", "test", "tests", "testing"} }

func readPythonManifests(t projectFS) string {
	var all strings.Builder
	for _, file := range append(findRequirementsFiles(t), "pyproject.toml", "setup.py", "setup.cfg") {
		all.WriteString(t.readText(file))
	}
	return all.String()
}

// buildPythonSetup returns the command that installs dependencies into .venv, or "" if there is nothing to install.
func buildPythonSetup(t projectFS, pytest bool) string {
	var p pyproject
	_ = toml.Unmarshal([]byte(t.readText("pyproject.toml")), &p) // the installer reports an invalid file with a better error
	extras := slices.DeleteFunc(listTestGroupNames(), func(group string) bool { return len(p.Project.Extras[group]) == 0 })
	groups := slices.DeleteFunc(listTestGroupNames(), func(group string) bool { return len(p.Groups[group]) == 0 })
	// Installing pytest does not change a version that the project has already installed.
	withPytest := func(install string) string {
		if pytest {
			return install + " pytest"
		}
		return ""
	}
	switch {
	case t.hasAnyFile("uv.lock"):
		return joinCommands("uv sync --locked"+repeatFlag("--extra", extras)+repeatFlag("--group", groups), withPytest("uv pip install --quiet"))
	case t.hasAnyFile("poetry.lock"), strings.Contains(t.readText("pyproject.toml"), "[tool.poetry"):
		// Unless .venv exists, Poetry keeps using an existing environment in its cache.
		return joinCommands("mkdir -p .venv", "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install --no-interaction"+repeatFlag("--extras", extras), ignoreVirtualEnv, withPytest(pipInstall))
	}

	installArgs := repeatFlag("-r", findRequirementsFiles(t))
	if len(extras) > 0 {
		installArgs += " -e '.[" + strings.Join(extras, ",") + "]'"
	} else if len(p.Project.Dependencies) > 0 || strings.Contains(t.readText("setup.py")+t.readText("setup.cfg"), "install_requires") {
		installArgs += " -e ."
	}
	switch {
	case len(groups) > 0: // the bundled pip may be too old to support --group
		return joinCommands(createVirtualEnv, ignoreVirtualEnv, pipInstall+" 'pip>=25.1'", pipInstall+installArgs+repeatFlag("--group", groups)+withPytest(""))
	case installArgs != "":
		return joinCommands(createVirtualEnv, ignoreVirtualEnv, pipInstall+installArgs+withPytest(""))
	case pytest: // a system-wide pytest is sufficient, and needs no network
		return joinCommands("python3 -m venv --system-site-packages .venv", ignoreVirtualEnv, withPytest(pipInstall))
	}
	return ""
}

func repeatFlag(flag string, values []string) string {
	var all strings.Builder
	for _, value := range values {
		all.WriteString(" " + flag + " " + value)
	}
	return all.String()
}
