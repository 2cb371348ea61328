package guard

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

var (
	packageManagers = strings.Fields("npm pnpm yarn bun")
	// workspaceRunners run a script in each workspace, and scriptRunners several scripts of one package.
	workspaceRunners = strings.Fields("turbo nx lerna")
	scriptRunners    = strings.Fields("npm-run-all npm-run-all2 run-s run-p concurrently")
	workspaceOptions = strings.Fields("-w -ws --workspace --workspaces -r --recursive -F --filter workspace workspaces")
	installCommands  = strings.Fields("ci install i clean-install rebuild")
	installScripts   = strings.Fields("install prepublish prepare")
	// harmlessNpmSettings cannot change which command a script runs, or its result.
	harmlessNpmSettings = strings.Fields(`save-exact save-prefix engine-strict fund audit audit-level loglevel progress package-lock update-notifier access provenance
		legacy-peer-deps strict-peer-dependencies auto-install-peers shamefully-hoist tag-version-prefix git-tag-version message min-release-age`)
	pnpmScriptSettings = strings.Fields("scriptShell shellEmulator nodeOptions ignoreScripts enablePrePostScripts pnpmfile bail")
)

// tracePackageManager traces the package scripts that program runs, if it is one that runs any.
func (t *tracer) tracePackageManager(program string, arguments []string, s scope) {
	if !slices.Contains(slices.Concat(packageManagers, workspaceRunners, scriptRunners), program) {
		return
	}
	directoryOptions := []string{"--prefix", "--cwd", "--dir", "-C"}
	s = s.changeDirectory(arguments, directoryOptions...)
	operands := skipOptions(arguments, directoryOptions...)
	isInstall := program == "yarn" && len(operands) == 0 || len(operands) > 0 && slices.Contains(installCommands, operands[0])
	patterns := listScriptPatterns(arguments)
	if isInstall {
		patterns = installScripts
	}
	includesWorkspaces := isInstall || slices.Contains(workspaceRunners, program) || slices.ContainsFunc(arguments, func(argument string) bool {
		name, _, _ := strings.Cut(argument, "=")
		return slices.Contains(workspaceOptions, name)
	})
	for _, directory := range s.directories {
		root, manifest := t.findFirstFile(listAncestorPaths(directory, packageJSON))
		if manifest == "" {
			continue
		}
		t.addNpmSettings(root)
		t.tracePackageScripts(root, patterns)
		if includesWorkspaces {
			for _, workspace := range t.findWorkspaces(root) {
				t.tracePackageScripts(workspace, patterns)
			}
		}
	}
	switch {
	case program == "concurrently":
		for _, command := range operands {
			t.traceShell(command, s)
		}
	case program == "bun" && len(operands) > 0 && isSource(operands[0]):
		t.traceModule(operands[0], s)
	case !isInstall: // as in "yarn jest" or "pnpm exec tsx check.ts"
		t.traceArguments(operands, s)
	}
}

// listScriptPatterns returns the arguments that may name scripts.
func listScriptPatterns(arguments []string) (patterns []string) {
	for _, argument := range arguments {
		if argument == "--" {
			break
		}
		if _, value, hasValue := strings.Cut(argument, "="); hasValue { // as in nx --target=test
			argument = value
		}
		if argument == "t" || argument == "tst" {
			argument = "test"
		}
		for _, manager := range packageManagers { // concurrently's shorthand
			argument = strings.TrimPrefix(argument, manager+":")
		}
		patterns = append(patterns, argument)
	}
	return patterns
}

// tracePackageScripts traces the scripts in directory that match patterns, with their pre and post hooks.
func (t *tracer) tracePackageScripts(directory string, patterns []string) {
	file := t.resolveFile(path.Join(directory, packageJSON))
	manifest, isReadable := readManifest(file, t.tree.readFile(file))
	if !isReadable {
		t.files[file] = true
	}
	t.addPart(file, manifest["config"]) // scripts read it from the environment
	scripts := getSubsection(manifest, "scripts")
	for _, name := range slices.Sorted(maps.Keys(scripts)) {
		isRun := slices.ContainsFunc(patterns, func(pattern string) bool {
			return doublestar.MatchUnvalidated("{,pre,post}"+strings.ReplaceAll(pattern, unknownValue, "*"), name)
		})
		if isRun && t.markVisited("package script", file, name) {
			command, _ := scripts[name].(string)
			t.addPart(file, name, command)
			t.traceShell(command, newScope(directory, file))
		}
	}
	t.parts[file] = slices.Compact(slices.Sorted(slices.Values(t.parts[file])))
}

// findWorkspaces returns the directories of the workspaces of the package in root.
// It records the list without new and deleted packages, so only the exclusion of one is a change.
func (t *tracer) findWorkspaces(root string) (directories []string) {
	for _, name := range []string{packageJSON, "pnpm-workspace.yaml", "lerna.json"} {
		file := path.Join(root, name)
		manifest, _ := readManifest(file, t.tree.readFile(file))
		patterns := collectStrings([]any{manifest["workspaces"], manifest["packages"]})
		if len(patterns) == 0 {
			continue
		}
		members := t.tree.findFiles(func(candidate string) bool {
			return path.Base(candidate) == packageJSON && !strings.Contains(candidate, "node_modules/") && isWorkspace(root, patterns, path.Dir(candidate))
		})
		t.tree.readFiles(members...) // one batch, instead of a read for each
		for _, member := range members {
			if directories = append(directories, path.Dir(member)); t.diff.Base.hasFile(member) && t.diff.Head.hasFile(member) {
				t.addPart(file, member)
			}
		}
	}
	return directories
}

func isWorkspace(root string, patterns []string, directory string) (isIncluded bool) {
	for _, pattern := range patterns {
		glob, isNegated := strings.CutPrefix(pattern, "!")
		if doublestar.MatchUnvalidated(path.Join(root, glob), directory) {
			isIncluded = !isNegated
		}
	}
	return isIncluded
}

// addNpmSettings records the settings that affect scripts in directory.
func (t *tracer) addNpmSettings(directory string) {
	for _, name := range listAncestorPaths(directory, ".npmrc") {
		file := t.resolveFile(name)
		var settings []string
		for line := range strings.Lines(strings.ReplaceAll(t.tree.readFile(file), "\r", "\n")) {
			line = strings.TrimSpace(line)
			key, _, _ := strings.Cut(line, "=")
			if line != "" && line[0] != '#' && line[0] != ';' && !slices.Contains(harmlessNpmSettings, strings.TrimSpace(key)) {
				settings = append(settings, line)
			}
		}
		t.addPart(file, settings)
	}
	for _, file := range listAncestorPaths(directory, "pnpm-workspace.yaml") {
		manifest, _ := readManifest(file, t.tree.readFile(file))
		for _, key := range pnpmScriptSettings {
			t.addPart(file, key, manifest[key])
		}
	}
}
