package detect

import (
	"io/fs"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/drover/drover/internal/lazyregexp"
)

var golangciFiles = []string{".golangci.yml", ".golangci.yaml", ".golangci.toml", ".golangci.json"}

func detectGoProject(t projectFS) project {
	packages := "./..."
	if t.hasAnyFile("go.work") { // in a Go workspace, ./... matches only the root module
		packages = "$(go list -m -f '{{.Path}}/...')"
	}
	p := project{checks: []string{"go test " + packages}, lint: "go vet " + packages}
	if !t.hasAnyFile("vendor/modules.txt") {
		p.setup = goSetup
	}
	if t.hasAnyFile(golangciFiles...) {
		p.lint = "golangci-lint run"
	}
	return p
}

func detectCargoProject(t projectFS) project {
	p := project{checks: []string{"cargo test --workspace"}, lint: "cargo clippy --workspace"}
	if t.hasAnyFile("Cargo.lock") {
		p.setup = "cargo fetch --locked"
	}
	return p
}

// detectJVMProject has no setup: neither build tool can download all that its tests need without running them.
func detectJVMProject(t projectFS) project {
	if t.hasAnyFile("pom.xml") {
		return project{checks: []string{selectMavenCommand(t) + " verify"}}
	}
	return project{checks: []string{selectWrapper(t, "gradlew", "gradle") + " check"}}
}

func selectMavenCommand(t projectFS) string { return selectWrapper(t, "mvnw", "mvn") + " --batch-mode" }

// selectWrapper returns the command that runs the project's wrapper script, or program if there is no wrapper.
func selectWrapper(t projectFS, wrapper, program string) string {
	switch info, err := fs.Stat(t, wrapper); {
	case err != nil:
		return program
	case info.Mode()&0o100 == 0: // committed from Windows
		return "sh " + wrapper
	}
	return "./" + wrapper
}

var (
	solutionPatterns      = []string{"*.sln", "*.slnx"}
	dotnetProjectPatterns = []string{"*.csproj", "*.fsproj", "*.vbproj"}
	dotnetTestPattern     = lazyregexp.Regexp(`(?i)Microsoft\.NET\.Test\.Sdk|xunit|nunit|mstest|tunit|<IsTestProject>true`)
)

// selectDotnetTarget returns the argument that names the solution, which dotnet requires if the directory has several
// solutions or projects. The shortest name is usually that of the complete solution.
func selectDotnetTarget(t projectFS) string {
	solutions, projects := t.listFiles(".", solutionPatterns...), t.listFiles(".", dotnetProjectPatterns...)
	if len(solutions)+len(projects) < 2 {
		return ""
	} else if len(solutions) == 0 {
		solutions = projects
	}
	return " " + shellescape.Quote(slices.MinFunc(solutions, func(a, b string) int { return len(a) - len(b) }))
}

func detectDotnetProject(t projectFS) project {
	target := selectDotnetTarget(t)
	p := project{setup: "dotnet restore" + target}
	if t.listFiles(".", solutionPatterns...) != nil || dotnetTestPattern().MatchString(t.readText(t.listFiles(".", dotnetProjectPatterns...)...)) {
		p.checks = []string{"dotnet test" + target}
	}
	return p
}

// bundlerSetup installs into the workspace, because the system's gem directory is read-only in the sandbox.
const bundlerSetup = "bundle config set --local path vendor/bundle && bundle install"

var rakeTestPattern = lazyregexp.Regexp(`TestTask|task\s*\(?\s*(:test\b|test:|["']test["'])`)

func detectRubyProject(t projectFS) project {
	p := project{setup: bundlerSetup}
	switch {
	case t.hasAnyFile(".rspec", "spec/spec_helper.rb"):
		p.checks = []string{"bundle exec rspec"}
	case t.hasAnyFile("bin/rails") && t.hasAnyFile("test"):
		p.checks = []string{"bundle exec rails test"}
	case rakeTestPattern().MatchString(t.readText("Rakefile")):
		p.checks = []string{"bundle exec rake test"}
	}
	if linter := selectRubyLinter(t); linter != "" {
		p.lint = "bundle exec " + linter
	}
	return p
}

// selectRubyLinter returns the linter that the project both configures and depends on, or "".
func selectRubyLinter(t projectFS) string {
	dependencies := t.readText(t.listFiles(".", "gemfile", "gemfile.lock", "*.gemspec")...)
	switch {
	case t.hasAnyFile(".standard.yml") && strings.Contains(dependencies, "standard"):
		return "standardrb"
	case t.hasAnyFile(".rubocop.yml") && strings.Contains(dependencies, "rubocop"):
		return "rubocop"
	}
	return ""
}
