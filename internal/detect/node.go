package detect

import (
	"encoding/json"
	"path"
	"slices"
	"strings"
)

var nodeLockFiles = []string{"package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "bun.lock", "bun.lockb", "pnpm-lock.yaml"}

type packageJSON struct {
	PackageManager                string
	Scripts                       map[string]string
	Dependencies, DevDependencies map[string]string
	Workspaces, Prettier          json.RawMessage
	isValid                       bool
}

// readPackageJSON ignores fields of an unexpected type, such as a list of comments in scripts.
func readPackageJSON(t projectFS) (manifest packageJSON) {
	text := []byte(t.readText("package.json"))
	_ = json.Unmarshal(text, &manifest)
	manifest.isValid = json.Valid(text)
	return manifest
}

func (p packageJSON) hasDependency(name string) bool {
	return p.Dependencies[name]+p.DevDependencies[name] != ""
}

func hasNodeWorkspaces(t projectFS) bool {
	return readPackageJSON(t).Workspaces != nil || t.readYAML("pnpm-workspace.yaml").getChild("packages").exists()
}

func detectNodeProject(t projectFS) project {
	manifest := readPackageJSON(t)
	if !manifest.isValid {
		return project{}
	}
	tool, install := selectNodeInstaller(t, manifest.PackageManager)
	p := project{setup: install}
	if test := manifest.Scripts["test"]; isTestScript(test) {
		check := tool + " test"
		if tool == "bun" { // "bun test" runs Bun's built-in test runner and ignores the script
			check = "bun run test"
		}
		if strings.Contains(test, "react-scripts test") { // without CI=true, it runs in watch mode and never exits
			check = "CI=true " + check
		}
		p.checks = []string{check}
	} else if hasTestedMember(t) {
		p.checks = []string{formatRecursiveTest(tool, install)}
	}
	if manifest.Scripts["lint"] != "" {
		p.lint = tool + " run lint"
	}
	return p
}

func isTestScript(script string) bool {
	return strings.TrimSpace(script) != "" && !strings.Contains(script, "no test specified")
}

// hasTestedMember reports whether a member of the project's workspaces has a test script.
func hasTestedMember(t projectFS) bool {
	declared := t.readYAML("package.json").getChild("workspaces")
	patterns := slices.Concat(declared.listNames(), declared.getChild("packages").listNames(), t.readYAML("pnpm-workspace.yaml").getChild("packages").listNames())
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		// A recursive pattern would descend into node_modules.
		return slices.ContainsFunc(t.findGlobMatches(path.Clean(strings.ReplaceAll(pattern, "**", "*"))), func(directory string) bool {
			return isTestScript(readPackageJSON(t.openSubdirectory(directory)).Scripts["test"])
		})
	})
}

// formatRecursiveTest returns the command that runs the test script of each member of the workspaces.
func formatRecursiveTest(tool, install string) string {
	switch {
	case tool == "pnpm":
		return "pnpm --recursive test"
	case tool == "bun":
		return "bun run --filter '*' test"
	case strings.HasSuffix(install, "--immutable"):
		return "yarn workspaces foreach --all run test"
	}
	return "npm test --workspaces --if-present" // Yarn 1 fails on a member without the script
}

// selectNodeInstaller returns the package manager and an install command that writes no lock file, which would be
// committed in every pull request.
func selectNodeInstaller(t projectFS, declared string) (tool, install string) {
	yarn := "yarn install --frozen-lockfile"
	if t.hasAnyFile(".yarnrc.yml") || strings.Contains(t.readText("yarn.lock"), "__metadata:") {
		yarn = "yarn install --immutable"
	}
	declared, _, _ = strings.Cut(declared, "@")
	tool, install = "npm", "npm install --no-package-lock --no-audit --no-fund"
	// With several lock files, the declared tool takes precedence, or else the last match in this list.
	for _, m := range []struct {
		tool, locked, unlocked string
		locks                  []string
	}{
		{"npm", npmSetup, install, []string{"package-lock.json", "npm-shrinkwrap.json"}},
		{"yarn", yarn, "yarn install --no-lockfile", []string{"yarn.lock"}},
		{"bun", "bun install --frozen-lockfile", "bun install --no-save", []string{"bun.lock", "bun.lockb"}},
		{"pnpm", "pnpm install --frozen-lockfile", "pnpm install --no-lockfile", []string{"pnpm-lock.yaml"}},
	} {
		if t.hasAnyFile(m.locks...) {
			tool, install = m.tool, m.locked
		} else if m.tool == declared {
			tool, install = m.tool, m.unlocked
		}
		if m.tool == declared {
			break
		}
	}
	return tool, install
}
