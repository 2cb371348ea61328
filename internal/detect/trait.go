package detect

import (
	"slices"
	"strings"

	"github.com/drover/drover/internal/lazyregexp"
)

// traits is the set of things that a command does.
type traits uint16

const (
	tests traits = 1 << iota
	lints        // includes type checks and format checks
	builds
	installs
	prepares // copies files, or creates directories or a database schema
	generates
	formats      // rewrites files
	comparesTree // fails if the working tree has changed
	publishes
	// needsHost marks a command that needs a browser, containers, root, or hosts other than registries, or that does not
	// terminate in the time of a test run.
	needsHost
	// needsVirtualEnv marks a command that runs a Python program from PATH.
	needsVirtualEnv
	// isTask marks a script, target or recipe that the project defines.
	isTask
	// isAuxiliary marks a task that builds documentation or a distribution, or that cleans up.
	isAuxiliary
)

// has reports whether t has any of others.
func (t traits) has(others traits) bool { return t&others != 0 }

// ecosystem identifies a family of build tools.
type ecosystem string

const (
	goEcosystem     ecosystem = "go"
	nodeEcosystem   ecosystem = "node"
	cargoEcosystem  ecosystem = "cargo"
	pythonEcosystem ecosystem = "python"
	jvmEcosystem    ecosystem = "jvm"
	dotnetEcosystem ecosystem = "dotnet"
	rubyEcosystem   ecosystem = "ruby"
	// otherEcosystem has no manifest detection: only CI supplies its commands.
	otherEcosystem ecosystem = "other"
)

var nameWordPattern = lazyregexp.Regexp(`(?i:e2e)|[A-Z]?[a-z]+|[A-Z]+`)

// splitName returns the lowercase words of a name in any case convention.
func splitName(name string) []string {
	return strings.Fields(strings.ToLower(strings.Join(nameWordPattern().FindAllString(name, -1), " ")))
}

// containsAnyWord reports whether words contains a word of the space-separated list.
func containsAnyWord(words []string, list string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return isListed(word, list) })
}

// isListed reports whether the space-separated list contains word.
func isListed(word, list string) bool {
	return word != "" && strings.Contains(" "+list+" ", " "+word+" ")
}

// classifyName returns the traits that the name of a task, a job or a script conventionally implies.
func classifyName(name string) traits {
	words := splitName(name)
	switch {
	case containsAnyWord(words, "deploy deployment publish upload push sonar sonarqube sonarcloud coveralls codecov jib"),
		slices.Contains(words, "release") && !containsAnyWord(words, "test tests build assemble lint compile"):
		return publishes
	case containsAnyWord(words, "e2e playwright cypress browser browsers bench benchmark benchmarks fuzz watch docker podman reproducibility acceptance testacc mutation connected audit vuln vulncheck govulncheck"):
		return needsHost
	case containsAnyWord(words, "lint linter linters linting eslint vet clippy typecheck types typing type tsc mypy pyright flake ruff pylint style rubocop standard ktlint detekt checkstyle"),
		containsAnyWord(words, "format fmt formatting prettier spotless") && containsAnyWord(words, "check verify test"):
		switch {
		case containsAnyWord(words, "fix format apply") && !containsAnyWord(words, "check verify test"):
			return formats
		case containsAnyWord(words, "build"):
			return builds
		case containsAnyWord(words, "generate gen"):
			return generates
		}
		return lints
	case containsAnyWord(words, "doc docs javadoc dokka site website storybook clean pack package example examples"):
		return isAuxiliary
	case containsAnyWord(words, "install deps dependencies bootstrap") && !containsAnyWord(words, "test tests"):
		return installs
	case containsAnyWord(words, "setup prepare migrate migrations schema db") && !containsAnyWord(words[:1], "test tests"):
		return prepares
	case containsAnyWord(words, "build compile assemble"):
		return builds
	case containsAnyWord(words, "test tests spec specs unit unittest unittests pytest rspec cov cover coverage"):
		return tests
	case containsAnyWord(words, "generate gen codegen"):
		return generates
	}
	return 0
}
