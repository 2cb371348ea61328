package detect

import (
	"slices"
	"strings"

	"github.com/drover/drover/internal/lazyregexp"
)

const preCommitFile = ".pre-commit-config.yaml"

// detectConfiguredFormatters returns the arguments of each formatter that the project's files configure.
// usedCommands are the checks and the linter.
func detectConfiguredFormatters(t projectFS, e ecosystem, usedCommands string) [][]string {
	var text string
	switch e {
	case goEcosystem:
		text = detectGoFormatter(t)
	case nodeEcosystem:
		text = detectNodeFormatter(t)
	case cargoEcosystem:
		if t.hasAnyFile("rustfmt.toml", ".rustfmt.toml") && !strings.Contains(t.readText("rustfmt.toml", ".rustfmt.toml"), "disable_all_formatting") {
			text = "cargo fmt --all"
		}
	case pythonEcosystem:
		text = detectPythonFormatter(t)
	case jvmEcosystem:
		text = detectJVMFormatter(t, usedCommands)
	case dotnetEcosystem:
		if strings.Contains(t.readText(".config/dotnet-tools.json"), `"csharpier"`) {
			text = "dotnet tool restore && dotnet csharpier format ."
		}
	case rubyEcosystem:
		// Offenses that cannot be corrected are left to the linter.
		text = map[string]string{"rubocop": "bundle exec rubocop --autocorrect --fail-level fatal", "standardrb": "bundle exec standardrb --fix --fail-level fatal"}[selectRubyLinter(t)]
	}
	var calls [][]string
	for call := range strings.SplitSeq(text, " && ") {
		if call != "" {
			calls = append(calls, strings.Fields(call))
		}
	}
	return calls
}

func detectGoFormatter(t projectFS) string {
	file := t.findFirstFile(golangciFiles...)
	switch settings := t.readYAML(file); {
	case settings.getChild("formatters", "enable").exists():
		return "golangci-lint fmt"
	case slices.Contains(settings.getChild("linters", "enable").listNames(), "gofumpt"):
		return "gofumpt -w ."
	case t.hasAnyFile("go.mod"):
		return "go fmt ./..."
	}
	return "gofmt -w ."
}

func detectNodeFormatter(t projectFS) string {
	manifest := readPackageJSON(t)
	switch biomeFile := t.findFirstFile("biome.json", "biome.jsonc"); {
	case manifest.hasDependency("prettier") && (manifest.Prettier != nil || t.listFiles(".", ".prettierrc*", "prettier.config.*") != nil):
		return "prettier --write ."
	case manifest.hasDependency("@biomejs/biome") && biomeFile != "" && !disabledBiomeFormatterPattern().MatchString(t.readText(biomeFile)):
		return "biome format --write ."
	case manifest.hasDependency("dprint") && t.listFiles(".", "dprint.json*", ".dprint.json*") != nil:
		return "dprint fmt"
	}
	return ""
}

var disabledBiomeFormatterPattern = lazyregexp.Regexp(`(?m)^\{?(\t| {0,4})"formatter":\s*\{[^{}]*"enabled":\s*false`)

func detectPythonFormatter(t projectFS) string {
	var hooks []string
	for _, repository := range t.readYAML(preCommitFile).getChild("repos").listItems() {
		for _, hook := range repository.getChild("hooks").listItems() {
			hooks = append(hooks, hook.getText("id"))
		}
	}
	switch manifest := t.readText("pyproject.toml"); {
	case slices.Contains(hooks, "ruff-format"):
		return "ruff format ."
	case slices.Contains(hooks, "black"):
		return "black ."
	case strings.Contains(manifest, "[tool.ruff.format]"), strings.Contains(t.readText("pyproject.toml", "tox.ini", "Makefile"), "ruff format"), strings.Contains(t.readText("ruff.toml", ".ruff.toml"), "[format]"):
		return "ruff format ."
	case strings.Contains(manifest, "[tool.black]"):
		return "black ."
	}
	return ""
}

func detectJVMFormatter(t projectFS, usedCommands string) string {
	runner, scripts := selectMavenCommand(t), t.readText("pom.xml")
	tasks := [][2]string{{"spotless-maven-plugin", "spotless:apply"}, {"spring-javaformat-maven-plugin", "spring-javaformat:apply"}, {">fmt-maven-plugin", "fmt:format"}}
	if scripts == "" || strings.Contains(usedCommands, "gradle") {
		runner, scripts = selectWrapper(t, "gradlew", "gradle"), t.readText("build.gradle", "build.gradle.kts")+usedCommands
		tasks = [][2]string{{"spotless", "spotlessApply"}, {"jlleitschuh.gradle.ktlint", "ktlintFormat"}, {"io.spring.javaformat", "format"}}
	}
	for _, task := range tasks {
		if strings.Contains(scripts, task[0]) {
			return runner + " " + task[1]
		}
	}
	return ""
}
