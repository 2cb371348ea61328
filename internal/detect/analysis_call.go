package detect

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/drover/drover/internal/lazyregexp"
)

var (
	// variablePrefixPattern matches the variable in a program such as ${PREFIX}pytest.
	variablePrefixPattern = lazyregexp.Regexp(`^\$\{\w+\}`)
	// versionSuffixPattern matches the version in python3.12 or prettier@3.
	versionSuffixPattern = lazyregexp.Regexp(`^(python|pip)[\d.]*$|^(.+)(?:@|==).*$`)
	toxPythonPattern     = lazyregexp.Regexp(`^[\d.]*t?($|-)|(^|-)(py|pypy|python)([\d$-]|$)`)
)

// nodeDirectoryOptions select the package in which a Node package manager runs.
const nodeDirectoryOptions = "--prefix -C --dir --cwd"

// valueOptions lists, for each program, the options whose value is the next argument.
var valueOptions = map[string]string{
	"npm": "-w --workspace --prefix", "pnpm": "-F --filter -C --dir", "yarn": "--cwd --from --include --exclude", "bun": "--filter --cwd", "nub": "--filter", "npx": "-p --package",
	"uv":  "-p --python --with --group --only-group --no-group --extra --project --directory --package --from --with-requirements --with-editable --resolution --env-file",
	"uvx": "-p --python --with --from", "poetry": "-C --directory", "pipx": "--spec --python", "python": "-W -X", "coverage": "--source --rcfile --include --omit",
	"make": "-C --directory -f -j --jobs", "just": "-f --justfile -d --working-directory", "go": "-C", "cargo": "-Z --config --color",
	"mvn":    "-f --file -s --settings -pl --projects -P --activate-profiles -T --threads -D -t --toolchains",
	"gradle": "-x --exclude-task -p --project-dir --tests --console --warning-mode --max-workers -I --init-script",
	"turbo":  "--filter -F --concurrency", "lerna": "--scope --ignore --concurrency", "nx": "-p --projects --exclude --base --head",
	"cross-env": "", "env": "-u", "nyc": "-r --reporter", "c8": "-r --reporter", "dotenv": "-e", "git": "-C -c",
}

// listOperands returns the arguments of program that are neither options nor assignments.
func listOperands(program string, arguments []string) (operands []string) {
	for rest := skipOptions(program, arguments); len(rest) > 0; rest = skipOptions(program, rest[1:]) {
		operands = append(operands, rest[0])
	}
	return operands
}

// skipOptions returns arguments from the first operand on.
func skipOptions(program string, arguments []string) []string {
	for len(arguments) > 0 && (arguments[0] == "" || strings.ContainsAny(arguments[0][:1], "-+") || assignmentPattern().MatchString(arguments[0]) && !strings.Contains(arguments[0], "==")) {
		if len(arguments) > 1 && isListed(arguments[0], valueOptions[program]) {
			arguments = arguments[1:]
		}
		arguments = arguments[1:]
	}
	return arguments
}

// findOptionValue returns the value of the first of the space-separated options, or "".
func findOptionValue(arguments []string, options string) string {
	for i, argument := range arguments {
		if name, value, hasValue := strings.Cut(argument, "="); isListed(name, options) && hasValue {
			return value
		} else if isListed(name, options) && i+1 < len(arguments) {
			return arguments[i+1]
		}
	}
	return ""
}

func getFirst(words []string) string {
	if len(words) == 0 {
		return ""
	}
	return words[0]
}

func normalizeProgram(word string) string {
	name := path.Base(cmp.Or(variablePrefixPattern().ReplaceAllString(word, ""), word))
	name = versionSuffixPattern().ReplaceAllString(name, "$1$2")
	return cmp.Or(map[string]string{"mvnw": "mvn", "gradlew": "gradle", "gmake": "make", "py.test": "pytest"}[name], name)
}

// analyzeCall classifies a simple command.
func (z analyzer) analyzeCall(arguments []string) analysis {
	if len(arguments) == 0 {
		return analysis{}
	}
	program := normalizeProgram(arguments[0])
	if containsAnyWord(arguments[1:], "--version --help") {
		return analysis{}
	}
	result, isKnown := z.analyzeWrapper(program, arguments[1:])
	if !isKnown {
		result, isKnown = z.analyzeTaskRunner(program, arguments[1:])
	}
	if !isKnown {
		result, isKnown = classifyProgram(program, arguments[1:])
	}
	if !isKnown && strings.Contains(arguments[0], "/") {
		result, _ = z.analyzeScriptFile(arguments[0])
	}
	result.programs = appendMissing(slices.Clone(result.programs), program)
	return result
}

// analyzeInEnvironment analyzes a command that a package manager runs with the project's dependencies.
func (z analyzer) analyzeInEnvironment(e ecosystem, arguments []string) analysis {
	result := analysis{ecosystems: []ecosystem{e}}
	result.merge(z.analyzeCall(arguments))
	result.traits &^= needsVirtualEnv
	return result
}

// analyzeWrapper analyzes a program that runs the command in its arguments.
func (z analyzer) analyzeWrapper(program string, arguments []string) (result analysis, isKnown bool) {
	rest := skipOptions(program, arguments)
	switch invocation := program + " " + getFirst(rest); {
	case isListed(program, "env time exec xargs cross-env dotenv nyc c8"):
		return z.analyzeCall(rest), true
	case isListed(program, "npx pnpx bunx"):
		return z.analyzeInEnvironment(nodeEcosystem, rest), true
	case program == "uvx":
		return z.analyzeInEnvironment(pythonEcosystem, rest), true
	case invocation == "uv tool" && len(rest) > 1 && rest[1] == "run":
		return z.analyzeInEnvironment(pythonEcosystem, skipOptions(program, rest[2:])), true
	case isListed(program, "uv poetry pipenv pipx pdm hatch") && getFirst(rest) == "run":
		command := skipOptions(program, rest[1:])
		if result = z.analyzeInEnvironment(pythonEcosystem, command); result.traits == 0 && len(command) > 0 && isListed(program, "pipenv pdm hatch") {
			result = z.analyzeNamedTasks(program, pythonEcosystem, command[:1])
		}
		return result, true
	case invocation == "bundle exec":
		return z.analyzeInEnvironment(rubyEcosystem, rest[1:]), true
	case invocation == "composer exec":
		return z.analyzeInEnvironment(otherEcosystem, skipOptions(program, rest[1:])), true
	case invocation == "go tool", invocation == "go run":
		return z.analyzeInEnvironment(goEcosystem, skipOptions(program, rest[1:])), true
	case isListed(program, "python coverage") && slices.Contains(arguments, "-m"):
		result = z.analyzeCall(arguments[slices.Index(arguments, "-m")+1:])
		result.traits, result.ecosystems = result.traits|needsVirtualEnv, appendMissing(slices.Clone(result.ecosystems), pythonEcosystem)
		return result, true
	case isListed(program, "sh bash") && slices.Contains(arguments, "-c"):
		return z.analyzeScript(getFirst(rest)), true
	case isListed(program, "sh bash") && len(rest) > 0:
		return z.analyzeCall(append([]string{"./" + rest[0]}, rest[1:]...)), true
	}
	return result, false
}

// analyzeTaskRunner analyzes a program that runs tasks which the project defines.
func (z analyzer) analyzeTaskRunner(program string, arguments []string) (result analysis, isKnown bool) {
	operands := listOperands(program, arguments)
	switch program {
	case "make":
		result = z.enterDirectory(findOptionValue(arguments, "-C --directory")).analyzeRecipes(program, operands)
	case "just":
		result = z.analyzeRecipes(program, operands)
	case "npm", "pnpm", "yarn", "bun", "nub":
		result = z.enterDirectory(findOptionValue(arguments, nodeDirectoryOptions)).analyzeNodeManager(program, arguments)
	case "npm-run-all", "npm-run-all2", "run-s", "run-p", "concurrently":
		result = z.analyzeScriptPatterns(operands)
	case "turbo", "nx", "lerna", "grunt", "gulp":
		result = z.analyzeNamedTasks(program, nodeEcosystem, strings.FieldsFunc(strings.Join(operands, ",")+","+findOptionValue(arguments, "--target --targets"), isComma))
	case "rake", "rails":
		if len(operands) == 0 {
			operands = []string{"test"}
		}
		result = z.analyzeNamedTasks(program, rubyEcosystem, operands)
	case "tox", "nox":
		result = z.analyzeNamedTasks(program, pythonEcosystem, listSessionNames(arguments))
		result.traits |= needsVirtualEnv
	case "poe", "invoke", "inv":
		result = z.analyzeNamedTasks(program, pythonEcosystem, operands)
		result.traits |= needsVirtualEnv
	case "composer":
		if result = z.analyzeNamedTasks(program, otherEcosystem, operands); getFirst(operands) == "update" {
			result.traits = installs
		}
	case "task", "mage", "mise":
		result = z.analyzeNamedTasks(program, otherEcosystem, operands)
		result.ecosystems = nil
	case "python", "node", "ruby", "coverage":
		result = z.analyzeInterpreter(program, arguments, operands)
	default:
		return result, false
	}
	return result, true
}

func isComma(r rune) bool { return r == ',' }

// listSessionNames returns the environments of tox or the sessions of nox, with "test" for an interpreter's.
func listSessionNames(arguments []string) []string {
	if slices.Contains(arguments, "--notest") || slices.Contains(arguments, "--install-only") {
		return nil
	}
	names := strings.Split(findOptionValue(arguments, "-e -s --session --sessions -f -m"), ",")
	for i, name := range names {
		if toxPythonPattern().MatchString(name) && classifyName(name) == 0 {
			names[i] = "test"
		}
	}
	return names
}

// analyzeInterpreter classifies a script by its name.
func (z analyzer) analyzeInterpreter(program string, arguments, operands []string) (result analysis) {
	if program == "coverage" && getFirst(operands) == "run" {
		operands = operands[1:]
	}
	script := getFirst(operands)
	switch {
	case program == "node" && slices.Contains(arguments, "--run"):
		return z.analyzePackageScript(script)
	case program == "node" && slices.Contains(arguments, "--test"), matchesAnyGlob(path.Base(script), "manage.py", "setup.py") && slices.Contains(operands, "test"):
		result.traits = tests
	case z.files.hasAnyFile(path.Join(z.directory, script)) && script != "":
		if result.traits = classifyName(script); matchesAnyGlob(path.Base(script), "runtests.*") {
			result.traits = tests
		}
	}
	if result.traits == 0 {
		return result
	}
	result.ecosystems = []ecosystem{cmp.Or(map[string]ecosystem{"node": nodeEcosystem, "ruby": rubyEcosystem}[program], pythonEcosystem)}
	if result.ecosystems[0] == pythonEcosystem {
		result.traits |= needsVirtualEnv
	}
	return result
}

func (z analyzer) analyzeNodeManager(program string, arguments []string) analysis {
	rest := skipOptions(program, arguments)
	isRecursive := slices.ContainsFunc(arguments, func(argument string) bool {
		return matchesAnyGlob(argument, "-r", "--recursive", "-F", "--filter*", "--workspace*", "-ws") || program == "npm" && argument == "-w"
	})
	if getFirst(rest) == "workspace" || getFirst(rest) == "workspaces" {
		rest, isRecursive = skipOptions(program, rest[min(len(rest), 2):]), true
	}
	switch subcommand := getFirst(rest); {
	case isListed(subcommand, "ci install i clean-install") || subcommand == "" && program == "yarn":
		if containsAnyWord(arguments, "-g --global -fg") {
			return analysis{}
		}
		return analysis{traits: installs, ecosystems: []ecosystem{nodeEcosystem}}
	case isListed(subcommand, "exec dlx x"):
		return z.analyzeInEnvironment(nodeEcosystem, skipOptions("npx", rest[1:]))
	case subcommand == "publish":
		return analysis{traits: publishes}
	case subcommand == "test" && program == "bun":
		return analysis{traits: tests, ecosystems: []ecosystem{nodeEcosystem}}
	case subcommand == "t":
		rest = []string{"test"}
	case isListed(subcommand, "run run-script"):
		rest = skipOptions(program, rest[1:])
	case subcommand == "" || isListed(subcommand, "add remove config audit pack version link") || program == "npm" && subcommand != "test":
		return analysis{}
	}
	if isRecursive {
		return z.analyzeNamedTasks("workspaces", nodeEcosystem, rest[:min(len(rest), 1)])
	}
	if result := z.analyzePackageScript(getFirst(rest)); result.traits != 0 || program == "npm" {
		return result
	}
	return z.analyzeInEnvironment(nodeEcosystem, rest)
}
