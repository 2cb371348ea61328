package detect_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/drover/drover/internal/detect"
)

const (
	workflowFile = ".github/workflows/ci.yml"
	npmInstall   = "npm ci --no-audit --no-fund"
	activate     = ". .venv/bin/activate && "
)

// formatWorkflow returns a workflow with one job, which has a run step for each script.
func formatWorkflow(scripts ...string) string {
	text := "on: pull_request\njobs:\n  test:\n    steps:\n"
	for _, script := range scripts {
		text += fmt.Sprintf("    - run: %q\n", script)
	}
	return text
}

// newNodeProject returns a project with a lock file, scripts as the members of a JSON object, and workflow.
func newNodeProject(scripts, workflow string) fileSet {
	return fileSet{"package.json": `{"scripts": {` + scripts + `}}`, "package-lock.json": "", workflowFile: workflow}
}

type commandCase struct {
	files    fileSet
	expected string // setup | checks | lint
}

func assertCommands(t *testing.T, cases map[string]commandCase) {
	t.Helper()
	for name, c := range cases {
		w := detect.Workspace(c.files.toMapFS(""))
		if actual := w.Setup + " | " + strings.Join(w.Checks, "; ") + " | " + w.Lint; actual != c.expected {
			t.Errorf("%s:\n     got %s\nexpected %s", name, actual, c.expected)
		}
	}
}

func TestWorkspace_TakesCommandsFromWorkflow(t *testing.T) {
	assertCommands(t, map[string]commandCase{
		"build before tests": {
			newNodeProject(`"build": "tsc", "unit": "vitest", "lint": "eslint ."`, formatWorkflow("npm ci", "npm run lint", "npm run build && npm run unit")),
			npmInstall + " | npm run build; npm run unit | npm run lint",
		},
		"build in a separate job": {
			newNodeProject(`"build": "vite build", "test": "vitest"`, formatWorkflow("npm test")+"  build:\n    steps:\n    - run: npm run build"),
			npmInstall + " | npm run build; npm test | ",
		},
		"directories and variables": {
			fileSet{"api/go.mod": "", "web/package.json": nodeManifest, "web/yarn.lock": "", workflowFile: `on: [push]
env: {IMAGE: shop, CGO_ENABLED: 0, FORCE_COLOR: 1}
jobs:
  api:
    defaults: {run: {working-directory: ./api}}
    steps:
    - run: go test -tags "$TAGS" ./... | tee log
      env: {TAGS: a b}
  web:
    steps:
    - run: |
        cd web
        yarn
        yarn test`},
			`(cd api && go mod download) && (cd web && yarn install --frozen-lockfile) | cd api && export CGO_ENABLED=0 TAGS='a b' && go test -tags "$TAGS" ./...; cd web && CGO_ENABLED=0 yarn test | cd api && go vet ./...`,
		},
		"default matrix combination": {
			fileSet{"Cargo.toml": "", workflowFile: `on: {pull_request: }
jobs:
  miri:
    steps: [{run: cargo test --lib}]
  test:
    runs-on: ${{ matrix.os }}
    strategy:
      matrix:
        os: [windows-latest, ubuntu-latest]
        rust: [nightly, stable]
        include: [{os: ubuntu-latest, flags: --all}]
    steps:
    - run: cargo test ${{ matrix.flags }} ${{ matrix.rust == 'nightly' && '-Z x' || '' }}
    - {if: runner.os == 'Windows', run: cargo test -p windows}
    - {if: "!startsWith(matrix.rust, 'night')", run: cargo clippy -- -D warnings}`},
			" | cargo test --all | cargo clippy -- -D warnings",
		},
		"reusable workflow and local action": {
			fileSet{
				"pom.xml": "", workflowFile: "on: pull_request\njobs:\n  test: {uses: ./.github/workflows/shared.yml, with: {goal: install}}",
				".github/workflows/shared.yml": "on: workflow_call\njobs:\n  test:\n    steps:\n    - uses: ./build\n      with:\n        goal: ${{ inputs.goal }}",
				"build/action.yml":             "inputs: {flags: {default: -B}}\nruns:\n  steps:\n  - run: mvn ${{ inputs.flags }} ${{ inputs.goal }}",
			},
			" | mvn -B install | ",
		},
		"pip in a virtual environment": {
			fileSet{"setup.py": "", workflowFile: formatWorkflow("pip install --user tox\nif [ -f a.txt ]; then pip install -r a.txt; fi", "tox -e py3.12")},
			venvSetup + "(" + activate + "pip install tox && if [ -f a.txt ]; then pip install -r a.txt; fi) | " + activate + "tox -e py | ",
		},
		"second uv sync": {
			fileSet{"pyproject.toml": "", workflowFile: formatWorkflow("pip install uv", "uv sync", "uv run --python 3.10 pytest") + "  lint:\n    steps:\n    - run: uv sync --only-group lint && uv run mypy"},
			"uv sync && uv sync --inexact --only-group lint | uv run pytest | uv run mypy",
		},
		"make target with a Go tool": {
			fileSet{"go.mod": "", "Makefile": "RUN ?= gotestsum\nall: verify\nverify:\n\t@$(RUN) ./...\n", workflowFile: formatWorkflow("go install a.test/gotestsum@v1\ngo install a.test/unused@v1", "make")},
			`go mod download && go install a.test/gotestsum@v1 | export PATH="$(go env GOPATH)/bin:$PATH" && make | go vet ./...`,
		},
		"Gitea with CRLF and just": {
			fileSet{"Cargo.toml": "", "Justfile": "all: suite\r\nsuite *args:\r\n  cargo test {{args}}\r\n", ".gitea/workflows/a.yaml": "\ufeff" + strings.ReplaceAll(formatWorkflow("just all"), "\n", "\r\n")},
			" | just all | cargo clippy --workspace",
		},
		"aggregate task":              {fileSet{"pyproject.toml": "", workflowFile: formatWorkflow("uv run poe check")}, " | uv run poe check | "},
		"Maven package without tests": {fileSet{"pom.xml": "", workflowFile: formatWorkflow("mvn test", "mvn package -D skipTests")}, " | mvn test | "},
		"test program":                {fileSet{"Cargo.toml": "", workflowFile: formatWorkflow("cargo run -p test_shop", "cargo run -p shop")}, " | cargo run -p test_shop | cargo clippy --workspace"},
		"Gradle without a build scan": {fileSet{"build.gradle": "", workflowFile: formatWorkflow("./gradlew build --scan", "./gradlew publish")}, " | ./gradlew build | "},
	})
}

func TestWorkspace_IgnoresUnsafeOrUndeterminedSteps(t *testing.T) {
	const scripts = `"test": "jest", "unit": "jest", "test:live": "jest && npm run ship", "ship": "npm publish", "test:ui": "playwright test"`
	const step = "    - run: npm run unit\n"
	for name, workflow := range map[string]string{
		"publishing script":  formatWorkflow("npm run test:live"),
		"browser":            formatWorkflow("npm run test:ui"),
		"container":          formatWorkflow("docker run shop npm run unit"),
		"secret argument":    formatWorkflow("npm run unit -- ${{ secrets.KEY }}"),
		"secret of step":     formatWorkflow() + step + "      env:\n        KEY: ${{ secrets.KEY }}",
		"secret of job":      formatWorkflow() + step + "    env:\n      KEY: ${{ secrets['KEY'] }}",
		"step output":        formatWorkflow("npm run unit -- ${{ steps.a.outputs.b }}"),
		"undefined variable": formatWorkflow("npm run unit -- $SHARD"),
		"computed matrix":    formatWorkflow("npm run unit -- ${{ matrix.a }}") + "    strategy:\n      matrix: ${{ fromJSON(needs.a.outputs.b) }}",
		"ignored failure":    formatWorkflow("npm run unit || true"),
		"optional step":      formatWorkflow() + step + "      continue-on-error: true",
		"tag condition":      formatWorkflow() + step + "      if: startsWith(github.ref, 'refs/tags/')",
		"deployment":         formatWorkflow() + step + "    environment: production",
		"tag trigger":        strings.Replace(formatWorkflow()+step, "pull_request", "{push: {tags: [v*]}}", 1),
		"outside directory":  formatWorkflow("cd .. && npm run unit"),
		"invalid YAML":       formatWorkflow() + step + "  - [",
	} {
		assertCommands(t, map[string]commandCase{name: {newNodeProject(scripts, workflow), npmInstall + " | npm test | "}})
	}
	optionalSecret := formatWorkflow() + step + "      env:\n        CODECOV_TOKEN: ${{ secrets.CODECOV }}"
	assertCommands(t, map[string]commandCase{"optional secret": {newNodeProject(scripts, optionalSecret), npmInstall + " | npm run unit | "}})
}

func TestWorkspace_TakesCommandsFromGitLabAndAzure(t *testing.T) {
	const manifest = `{"scripts": {"build": "tsc", "unit": "jest", "lint": "eslint ."}}`
	assertCommands(t, map[string]commandCase{
		"GitLab": {
			fileSet{"package.json": manifest, "package-lock.json": "", "ci/base.yml": ".base:\n  variables: {MODE: fast}\n.steps:\n  script: [npm run unit]", ".gitlab-ci.yml": `include: [{local: /ci/*.yml}]
default: {before_script: [npm ci]}
.lint: &lint
  script: npm run lint
compile: {stage: build, script: npm run build, artifacts: {paths: [dist]}}
test: {when: manual, script: npm run unit -- manual}
tests: {script: npm run unit -- tag, rules: [{if: $CI_COMMIT_TAG}]}
check: {script: npm run unit, variables: {KEY: $API_TOKEN}}
suite:
  extends: .base
  script:
    - !reference [.steps, script]
style:
  <<: *lint
  needs: []`},
			npmInstall + " | npm run build; MODE=fast npm run unit | npm run lint",
		},
		"Azure": {
			fileSet{"Shop.sln": "", "azure-pipelines.yml": `variables: {configuration: Release}
stages:
- stage: Build
  jobs:
  - job: Test
    steps:
    - script: dotnet test -c $(configuration)
    - script: dotnet test --filter $(Undefined)
- stage: Deploy
  jobs:
  - steps: [{script: dotnet test Live}]`},
			" | dotnet test -c Release | ",
		},
	})
}

func TestWorkspace_FallsBackOnManifests(t *testing.T) {
	const bundlerSetup = "bundle config set --local path vendor/bundle && bundle install"
	assertCommands(t, map[string]commandCase{
		"Maven":          {fileSet{"pom.xml": "", "core/pom.xml": ""}, " | mvn --batch-mode verify | "},
		"Gradle wrapper": {fileSet{"settings.gradle.kts": "", "gradlew": ""}, " | sh gradlew check | "},
		".NET solutions": {fileSet{"My Shop.sln": "", "My Shop.Samples.sln": ""}, "dotnet restore 'My Shop.sln' | dotnet test 'My Shop.sln' | "},
		".NET in src":    {fileSet{"src/Shop.slnx": "", "src/App/App.csproj": "xunit"}, "cd src && dotnet restore | cd src && dotnet test | "},
		"RSpec":          {fileSet{"Gemfile": "gem 'rubocop'", ".rspec": "", ".rubocop.yml": ""}, bundlerSetup + " | bundle exec rspec | bundle exec rubocop"},
		"Rake":           {fileSet{"Gemfile": "", "Rakefile": "Rake::TestTask.new"}, bundlerSetup + " | bundle exec rake test | "},
		"just":           {fileSet{"justfile": "lint:\n  a\ntest filter='a:b': lint\n  b\n"}, " | just test | just lint"},
		"pnpm workspace": {
			fileSet{"package.json": "{}", "pnpm-lock.yaml": "", "pnpm-workspace.yaml": "packages: [packages/*]", "packages/a/package.json": nodeManifest},
			"pnpm install --frozen-lockfile | pnpm --recursive test | ",
		},
		"subdirectories": {
			fileSet{"services/api/Cargo.toml": "", "my web/package.json": nodeManifest, "my web/package-lock.json": "", "examples/a/go.mod": ""},
			"cd 'my web' && " + npmInstall + " | cd 'my web' && npm test; cd services/api && cargo test --workspace | cd services/api && cargo clippy --workspace",
		},
	})
}

func TestWorkspace_DetectsOnlyRewritingFormatters(t *testing.T) {
	const prettier = `"devDependencies": {"prettier": "3"}`
	for name, c := range map[string]commandCase{
		"format script":       {newNodeProject(`"format": "prettier -w src"`, ""), "npm run format"},
		"check-only script":   {newNodeProject(`"format": "prettier --check 'src/**'"`, ""), "npx prettier --write 'src/**'"},
		"unknown script":      {newNodeProject(`"format": "node format.js"`, ""), ""},
		"unused dependency":   {fileSet{"package.json": "{" + prettier + "}"}, ""},
		"prettier config":     {fileSet{"package.json": "{" + prettier + "}", ".prettierrc": "", "pnpm-lock.yaml": ""}, "pnpm exec prettier --write ."},
		"Biome as linter":     {fileSet{"package.json": `{"devDependencies": {"@biomejs/biome": "2"}}`, "biome.json": `{"formatter": {"enabled": false}}`}, ""},
		"Go":                  {fileSet{"go.mod": ""}, "go fmt ./..."},
		"check-only target":   {fileSet{"go.mod": "", "Makefile": "fmt:\n\ttest -z \"$$(gofmt -l .)\"\n"}, "go fmt ./..."},
		"make target":         {fileSet{"go.mod": "", "Makefile": "fmt:\n\tgofmt -w .\n"}, "make fmt"},
		"verified generator":  {fileSet{"go.mod": "", workflowFile: formatWorkflow("go generate ./...", "git diff --exit-code")}, "go generate ./... && go fmt ./..."},
		"unchecked generator": {fileSet{"go.mod": "", workflowFile: formatWorkflow("go generate ./...", "go test ./...")}, "go fmt ./..."},
		"Rust without check":  {fileSet{"Cargo.toml": ""}, ""},
		"Rust with check":     {fileSet{"Cargo.toml": "", workflowFile: formatWorkflow("cargo fmt --all -- --check")}, "cargo fmt --all"},
		"Ruff as linter":      {fileSet{"pyproject.toml": "[tool.ruff]", "test_a.py": ""}, ""},
		"locked Ruff":         {fileSet{"pyproject.toml": "[tool.ruff.format]", "uv.lock": "name = \"ruff\"\nversion = \"0.9.1\"", "test_a.py": ""}, "uvx ruff==0.9.1 format ."},
		"Black":               {fileSet{"pyproject.toml": "[tool.black]", "test_a.py": ""}, ".venv/bin/black ."},
		"Spotless":            {fileSet{"pom.xml": "<artifactId>spotless-maven-plugin"}, "mvn --batch-mode spotless:apply"},
		"dotnet format":       {fileSet{"a.sln": "", workflowFile: formatWorkflow("dotnet format --verify-no-changes")}, "dotnet format"},
		"RuboCop":             {fileSet{"Gemfile": "gem 'rubocop'", ".rubocop.yml": ""}, "bundle exec rubocop --autocorrect --fail-level fatal"},
	} {
		if actual := detect.Workspace(c.files.toMapFS("")).Format; actual != c.expected {
			t.Errorf("%s: got %q, expected %q", name, actual, c.expected)
		}
	}
}

func TestReadHatchBoard_ReadsEitherLocation(t *testing.T) {
	const manifest = `{"project": "shop", "board": {"defaultBranch": "develop", "projectNumber": 7}}`
	for _, c := range []struct {
		files    fileSet
		expected string
	}{
		{nil, "{  0} <nil>"},
		{fileSet{".agents/hatch.json": "\ufeff" + manifest}, "{.agents/hatch.json develop 7} <nil>"},
		{fileSet{".agents/hatch.json": manifest, ".hatch3r/hatch.json": `{"board": {"projectNumber": null}}`}, "{.hatch3r/hatch.json  0} <nil>"},
		{fileSet{".hatch3r/hatch.json": "{"}, "{  0} parse .hatch3r/hatch.json: unexpected end of JSON input"},
	} {
		if actual := fmt.Sprint(detect.ReadHatchBoard(c.files.toMapFS(""))); actual != c.expected {
			t.Errorf("got %s, expected %s", actual, c.expected)
		}
	}
}
