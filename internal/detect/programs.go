package detect

import (
	"cmp"
	"slices"
	"strings"

	"github.com/drover/drover/internal/lazyregexp"
)

// programRule gives the traits of some programs. Each list is space-separated.
type programRule struct {
	ecosystem ecosystem
	programs  string
	// subcommands restricts the rule to these first operands, unless it is empty.
	subcommands string
	traits      traits
}

// nativeRustTarget is the target of the usual CI runner.
const nativeRustTarget = "x86_64-unknown-linux-gnu"

// programRules is ordered: the first match applies.
var programRules = []programRule{
	{"", "docker docker-compose podman sudo apt apt-get apk brew choco curl wget kubectl helm kind xvfb-run playwright cypress pre-commit prek pwsh powershell cross rustup govulncheck", "", needsHost},
	{"", "gh glab aws gcloud az ssh scp vercel netlify wrangler firebase codecov coveralls goveralls sonar-scanner semantic-release release-it pkg-pr-new", "", publishes},
	{"", "git twine gem cargo poetry uv hatch flit pdm changeset goreleaser mix", "push upload publish release hex.publish", publishes},

	{goEcosystem, "go richgo", "test", tests},
	{goEcosystem, "gotestsum ginkgo", "", tests},
	{goEcosystem, "go", "vet", lints},
	{goEcosystem, "go", "build", builds},
	{goEcosystem, "go", "generate", generates},
	{goEcosystem, "go", "install", installs},
	{goEcosystem, "golangci-lint", "run", lints},
	{goEcosystem, "staticcheck revive golint errcheck", "", lints},

	{cargoEcosystem, "cargo", "miri fuzz bench audit deny", needsHost},
	{cargoEcosystem, "cargo", "test nextest llvm-cov tarpaulin", tests},
	{cargoEcosystem, "cargo", "clippy", lints},
	{cargoEcosystem, "cargo", "build check", builds},

	{nodeEcosystem, "jest vitest mocha ava tap tape uvu jasmine borp", "", tests},
	{nodeEcosystem, "ng react-scripts", "test", tests},
	{nodeEcosystem, "eslint oxlint xo standard stylelint tsc vue-tsc tsgo svelte-check tsd knip", "", lints},
	{nodeEcosystem, "biome", "lint", lints},
	{nodeEcosystem, "vite next ng nuxt", "build", builds},
	{nodeEcosystem, "prisma", "generate", generates},

	{pythonEcosystem, "pytest unittest nose2 nosetests stestr", "", tests | needsVirtualEnv},
	{pythonEcosystem, "hatch", "test", tests},
	{pythonEcosystem, "flake8 pylint mypy pyright basedpyright ty pyrefly pycodestyle pyflakes codespell", "", lints | needsVirtualEnv},
	{pythonEcosystem, "pip", "install", installs | needsVirtualEnv},
	{pythonEcosystem, "uv poetry pdm pipenv", "sync install", installs},
	{pythonEcosystem, "maturin", "develop", builds | needsVirtualEnv},

	{dotnetEcosystem, "dotnet", "test", tests},
	{dotnetEcosystem, "dotnet", "build", builds},
	{dotnetEcosystem, "dotnet", "restore", installs},
	{dotnetEcosystem, "dotnet", "nuget publish", publishes},

	{rubyEcosystem, "rspec cucumber minitest", "", tests},
	{rubyEcosystem, "steep srb", "check tc", lints},

	{otherEcosystem, "mix dart flutter", "deps.get pub", installs},
	{otherEcosystem, "phpunit pest ctest bats", "", tests},
	{otherEcosystem, "mix dart flutter swift deno sbt cabal stack meson bazel", "test", tests},
	{otherEcosystem, "phpstan psalm phpcs", "", lints},
	{otherEcosystem, "mix dart flutter deno", "lint analyze analyse credo", lints},
	{otherEcosystem, "cmake ninja configure autogen.sh autoreconf", "", builds},
	{otherEcosystem, "mix swift cabal stack meson", "build compile setup", builds},
}

// classifyProgram returns the analysis of a program that runs no task of the project.
func classifyProgram(program string, arguments []string) (result analysis, isKnown bool) {
	operands := listOperands(program, arguments)
	subcommand := getFirst(operands)
	e, found := ecosystem(""), traits(0)
	if f := findFormatter(program, subcommand); f != nil {
		return f.classifyCall(program, arguments), true
	} else if e, found = classifyArguments(program, arguments, operands); found == 0 {
		i := slices.IndexFunc(programRules, func(rule programRule) bool {
			return isListed(program, rule.programs) && (rule.subcommands == "" || isListed(subcommand, rule.subcommands))
		})
		if i < 0 {
			return result, false
		}
		e, found = programRules[i].ecosystem, programRules[i].traits
	}
	result.traits = found
	if e != "" {
		result.ecosystems = []ecosystem{e}
	}
	if found.has(lints) {
		result.linters = []string{program}
	}
	if found == installs && e == goEcosystem {
		for _, module := range operands[1:] {
			result.goTools = append(result.goTools, normalizeProgram(module))
		}
	}
	return result, true
}

// classifyArguments classifies the commands that programRules cannot express, and returns no traits for any other.
func classifyArguments(program string, arguments, operands []string) (ecosystem, traits) {
	subcommands := program + " " + strings.Join(operands[:min(len(operands), 2)], " ")
	switch {
	case program == "mvn":
		return jvmEcosystem, classifyMavenGoals(arguments, operands)
	case program == "gradle":
		return jvmEcosystem, classifyGradleTasks(arguments, operands)
	case program == "git" && containsAnyWord(operands, "diff diff-index status") && containsAnyWord(arguments, "--exit-code --quiet --porcelain -s --short"):
		return "", comparesTree
	case subcommands == "go mod tidy" && slices.Contains(arguments, "-diff"):
		return goEcosystem, lints
	case subcommands == "go mod tidy":
		return goEcosystem, generates
	case subcommands == "uv pip install", subcommands == "uv pip sync", subcommands == "uv tool install", program == "pipx" && getFirst(operands) == "install":
		return pythonEcosystem, installs | needsVirtualEnv
	case subcommands == "dotnet tool restore":
		return dotnetEcosystem, installs
	case program == "ruff":
		return pythonEcosystem, lints | needsVirtualEnv
	case program == "tsc" && !slices.Contains(arguments, "--noEmit") && containsAnyWord(arguments, "-b --build"):
		return nodeEcosystem, builds
	case program == "cargo" && cmp.Or(findOptionValue(arguments, "--target"), nativeRustTarget) != nativeRustTarget,
		program == "go" && slices.ContainsFunc(arguments, func(argument string) bool { return matchesAnyGlob(argument, "-fuzz", "-fuzz=*") }):
		return "", needsHost
	case program == "dotnet" && getFirst(operands) == "run" && classifyName(findOptionValue(arguments, "--project")) == tests:
		return dotnetEcosystem, tests
	case program == "cargo" && getFirst(operands) == "hack" && slices.Contains(operands, "test"),
		program == "cargo" && getFirst(operands) == "run" && classifyName(findOptionValue(arguments, "--manifest-path -p --package --bin")) == tests:
		return cargoEcosystem, tests
	case program == "cargo" && (slices.Contains(arguments, "--no-run") || containsAnyWord(operands, "report clean show-env")):
		return cargoEcosystem, isAuxiliary
	}
	return "", 0
}

var skipTestsPattern = lazyregexp.Regexp(`-D ?(skipTests|maven\.test\.skip)(=true)?( |$)`)

func classifyMavenGoals(arguments, goals []string) (found traits) {
	skipsTests := skipTestsPattern().MatchString(strings.Join(arguments, " "))
	if len(goals) == 0 { // the POM's defaultGoal
		goals = []string{"verify"}
	}
	for _, goal := range goals {
		switch isTestPhase := isListed(goal, "test package integration-test verify install"); {
		case isTestPhase && !skipsTests:
			found |= tests
		case isTestPhase, isListed(goal, "compile test-compile"):
			found |= builds
		case matchesAnyGlob(goal, "spotless:check", "checkstyle:check", "fmt:check", "pmd:check", "spotbugs:check", "*format*:validate"):
			found |= lints
		case matchesAnyGlob(goal, "spotless:apply", "fmt:format", "*format:apply"):
			found |= formats
		default:
			found |= classifyName(goal) & publishes
		}
	}
	return found
}

func classifyGradleTasks(arguments, tasks []string) (found traits) {
	for _, task := range tasks {
		switch task = task[strings.LastIndex(task, ":")+1:]; {
		case isListed(task, "build check") && !isListed(findOptionValue(arguments, "-x --exclude-task"), "test check"):
			found |= tests
		case task == "publishToMavenLocal":
			found |= builds
		case task == "spotlessApply":
			found |= formats
		case strings.HasSuffix(task, "Check") || task == "check":
			found |= lints
		case !strings.HasSuffix(task, "Report"):
			found |= classifyName(task) &^ isAuxiliary
		}
	}
	return found
}
