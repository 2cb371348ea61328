package detect

import (
	"path"
	"slices"
)

const (
	// maxProjectDepth is the depth down to which subdirectories are searched for manifests.
	maxProjectDepth = 2
	// maxProjectCount is the maximum number of projects that the search returns.
	maxProjectCount = 8
)

// project holds the commands that the manifests of one component imply. They run in the component's directory.
type project struct {
	component
	setup, lint string
	checks      []string
}

func (p project) newCommand(text string) command {
	c := command{text: text, directory: p.directory}
	if p.ecosystem != "" {
		c.ecosystems = []ecosystem{p.ecosystem}
	}
	return c
}

func (p project) hasChecks() bool { return len(p.checks) > 0 }

// manifestKind detects the projects of one ecosystem.
type manifestKind struct {
	ecosystem ecosystem
	// patterns match the lowercase names of the manifests.
	patterns []string
	detect   func(projectFS) project
}

var manifestKinds = []manifestKind{
	{goEcosystem, []string{"go.mod", "go.work"}, detectGoProject},
	{nodeEcosystem, []string{"package.json"}, detectNodeProject},
	{cargoEcosystem, []string{"cargo.toml"}, detectCargoProject},
	{pythonEcosystem, []string{"pyproject.toml", "setup.py", "setup.cfg", "requirements.txt"}, detectPythonProject},
	{jvmEcosystem, []string{"pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"}, detectJVMProject},
	{dotnetEcosystem, slices.Concat(solutionPatterns, dotnetProjectPatterns), detectDotnetProject},
	{rubyEcosystem, []string{"gemfile"}, detectRubyProject},
}

// detectProjects returns a project for each ecosystem that has a manifest in directory.
func detectProjects(t projectFS, directory string) (projects []project) {
	for _, kind := range manifestKinds {
		if t.listFiles(directory, kind.patterns...) != nil {
			found := kind.detect(t.openSubdirectory(directory))
			found.component = component{directory, kind.ecosystem}
			projects = append(projects, found)
		}
	}
	return projects
}

// findEnclosingProject returns the project that installs the dependencies of c, or the zero value.
func findEnclosingProject(t projectFS, c component) (nearest project) {
	for directory := c.directory; t.isDirectory(directory); directory = path.Dir(directory) {
		projects := detectProjects(t, directory)
		if i := slices.IndexFunc(projects, func(p project) bool { return p.ecosystem == c.ecosystem }); i >= 0 {
			// A Node package without a lock file may be a member of an enclosing workspace.
			files := t.openSubdirectory(directory)
			if c.ecosystem != nodeEcosystem || nearest.directory == "" && files.hasAnyFile(nodeLockFiles...) || hasNodeWorkspaces(files) {
				return projects[i]
			} else if nearest.directory == "" {
				nearest = projects[i]
			}
		}
		if directory == "." {
			break
		}
	}
	return nearest
}

// findProjects returns the projects that have checks. If there are none, it returns the root's projects, with the
// recipes of just or make.
func findProjects(z analyzer) []project {
	root := detectProjects(z.files, ".")
	tested := slices.DeleteFunc(slices.Clone(root), func(p project) bool { return !p.hasChecks() })
	if len(tested) == 0 {
		// Without a manifest, a test_*.py file indicates a Python project only if nothing else has checks.
		nested := appendNestedProjects(z.files, nil, ".", 1)
		if python := detectPythonProject(z.files); python.hasChecks() && len(nested) == 0 {
			python.component = component{".", pythonEcosystem}
			return []project{python}
		}
		if recipes := detectRecipes(z); recipes.hasChecks() || len(nested) == 0 {
			return append(root, recipes)
		}
		return nested
	}
	return appendNestedProjects(z.files, tested, ".", 1)
}

// appendNestedProjects appends the projects below parent that have checks, unless an enclosing project covers them.
func appendNestedProjects(t projectFS, projects []project, parent string, depth int) []project {
	for _, directory := range t.listFiles(parent, "*") {
		if isAuxiliaryDirectory(directory) || !t.isDirectory(directory) || t.hasAnyFile(path.Join(directory, ".git")) {
			continue
		}
		for _, found := range detectProjects(t, directory) {
			isCovered := slices.ContainsFunc(projects, func(outer project) bool {
				isSeparateModule := outer.ecosystem == goEcosystem && !t.hasAnyFile(path.Join(outer.directory, "go.work"))
				return outer.ecosystem == found.ecosystem && (outer.directory == "." || outer.directory == parent) && !isSeparateModule
			})
			if found.hasChecks() && !isCovered && len(projects) < maxProjectCount {
				projects = append(projects, found)
			}
		}
		if depth < maxProjectDepth {
			projects = appendNestedProjects(t, projects, directory, depth+1)
		}
	}
	return projects
}

// detectRecipes returns the test and lint recipes of the root's justfile or Makefile.
func detectRecipes(z analyzer) project {
	p := project{component: component{directory: "."}}
	for _, runner := range []string{"just", "make"} {
		recipes := z.loadRecipeFile(runner).recipes
		if recipes["test"] != nil && !p.hasChecks() {
			p.checks = []string{runner + " test"}
		}
		if recipes["lint"] != nil && p.lint == "" {
			p.lint = runner + " lint"
		}
	}
	return p
}
