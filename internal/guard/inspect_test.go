package guard

import (
	"slices"
	"strings"
	"testing"
)

func listKinds(violations []Violation) (all []Kind) {
	for _, v := range violations {
		all = append(all, v.Kind)
	}
	return all
}

func newEditedFile(path, before, after string) File {
	return File{OldPath: path, Path: path, OldID: "old", ID: "new", Old: before, New: after}
}

func TestInspect_MatchesOnlyGuardedPaths(t *testing.T) {
	for kind, paths := range map[Kind]string{
		CI: `.github/workflows/ci.yml .GitHub/Workflows/CI.yaml .github/actions/setup/run.sh .gitea/workflows/a.yml .gitlab-ci.yml .gitlab/ci/test.yml
			azure-pipelines.yml .azuredevops/build.yml .circleci/config.yml services/api/Jenkinsfile .travis.yml`,
		Migration: `shop/migrations/0002_price.py db/migrate/20270101_price.rb db/schema.rb prisma/schema.prisma alembic/versions/ab12.py
			src/main/resources/db/V2__price.sql sql/003_price.up.sql priv/repo/migrations/1_price.exs Data/Migrations/Price.cs`,
		SecurityRules:     `firestore.rules database.rules.json policy/allow.rego .github/CODEOWNERS infra/iam.tf infra/iam-roles.tf k8s/api-rbac.yaml .gitmodules`,
		AgentInstructions: `AGENTS.md web/CLAUDE.md .agents/rules/a.md .claude/settings.json .cursor/rules/a.mdc .mcp.json .github/copilot-instructions.md`,
		DroverConfig:      `.drover/config.toml`,
		CheckScript:       `pytest.ini web/jest.config.ts .golangci.yml .eslintrc.json .husky/pre-commit`,
		"": `main.go README.md docs/migration/v2.md docs/migrations/order.png tests/migrations/test_price.py internal/migrations/run_test.go
			fixtures/william.json cities/miami.yml src/workflows/ci.yml .github/ISSUE_TEMPLATE/bug.yml .gitlab/issue_templates/bug.md
			src/agents/agent.py src/security/rules.ts internal/drover/run.go Makefile package.json pyproject.toml`,
	} {
		for path := range strings.FieldsSeq(paths) {
			expected := slices.DeleteFunc([]Kind{kind}, func(k Kind) bool { return k == "" })
			if actual := listKinds(inspectFiles([]File{newEditedFile(path, "", "")}, nil, nil)); !slices.Equal(actual, expected) {
				t.Errorf("%s: got %q, expected %q", path, actual, expected)
			}
		}
	}
}

func TestInspect_RenameTriggersPathGuardButNotDeletion(t *testing.T) {
	for _, tc := range []struct {
		from, to string
		expected []Kind
	}{
		{"a.go", "", []Kind{Deletion}},
		{"a.go", "b.go", nil},
		{".github/workflows/ci.yml", "old/ci.yml", []Kind{CI}},
		{".github/workflows/ci.yml", "", []Kind{Deletion, CI}},
	} {
		if actual := listKinds(inspectFiles([]File{{OldPath: tc.from, Path: tc.to}}, nil, nil)); !slices.Equal(actual, tc.expected) {
			t.Errorf("%q to %q: got %q, expected %q", tc.from, tc.to, actual, tc.expected)
		}
	}
}

func TestInspect_ReportsCheckScriptChanges(t *testing.T) {
	const scripts = `{"version": "1", "scripts": {"test": "jest"}}`
	const project = "[project]\ndependencies = []\n[tool.pytest.ini_options]\naddopts = '-q'\n"
	for _, tc := range []struct {
		command string
		file    File
		guarded bool
	}{
		{"./scripts/check.sh --all", newEditedFile("scripts/check.sh", "", ""), true},
		{`CI=1 timeout 10m bash -e "test/run.sh"`, newEditedFile("test/run.sh", "", ""), true},
		{"uv run python tools/check.py", newEditedFile("tools/check.py", "", ""), true},
		{"cd web && ./check.sh", newEditedFile("web/check.sh", "", ""), true},
		{"go vet ./... && make -C api test", newEditedFile("api/Makefile", "test:\n\tgo test", "test:"), true},
		{"bundle exec rake", newEditedFile("Rakefile", "", ""), true},
		{"go test ./...", newEditedFile("Makefile", "", ""), false},
		{"grep -q shop README.md", newEditedFile("README.md", "", ""), false},
		{"node --test cart.test.js", newEditedFile("cart.test.js", "", ""), false},
		{"npm test", newEditedFile("package.json", scripts, `{"scripts": {"test": "true"}}`), true},
		{"npm test", newEditedFile("package.json", scripts, `{"scripts": {"test": "jest", "pretest": "rm -r tests"}}`), true},
		{"npm ci", newEditedFile("package.json", scripts, `{"scripts": {"test": "jest", "postinstall": "sh x"}}`), true},
		{"npx jest", newEditedFile("package.json", scripts, `{"scripts": {"test": "jest"}, "jest": {"testPathIgnorePatterns": ["cart"]}}`), true},
		{"npm test", newEditedFile("package.json", scripts, `{"version": "2", "scripts": {"preview": "vite", "test": "jest"}}`), false},
		{"pytest", newEditedFile("pyproject.toml", project, strings.Replace(project, "-q", "-q --ignore=tests/cart", 1)), true},
		{"pytest", newEditedFile("pyproject.toml", project, strings.Replace(project, "[]", "['httpx']", 1)), false},
	} {
		if actual := listKinds(inspectFiles([]File{tc.file}, []string{"", tc.command}, nil)); slices.Contains(actual, CheckScript) != tc.guarded {
			t.Errorf("with %q, changing %s to %q: got the unexpected violations %q", tc.command, tc.file.Path, tc.file.New, actual)
		}
	}
}

func TestFilterUnapproved_MatchesKindPathAndContent(t *testing.T) {
	approved := Violation{Kind: CI, Path: "ci/a.yml", Content: "1"}
	others := []Violation{{Kind: Secret, Path: "ci/a.yml", Content: "1"}, {Kind: CI, Path: "b.yml", Content: "1"}, {Kind: CI, Path: "ci/a.yml", Content: "2"}, {Kind: BreakingChange}}
	violations := slices.Concat(others, []Violation{approved}, others)
	if actual := FilterUnapproved(violations, []Violation{approved}, nil); !slices.Equal(actual, others) {
		t.Errorf("got %v, expected %v", actual, others)
	}
	if actual := FilterUnapproved(violations, nil, []string{"**"}); !slices.Equal(actual, []Violation{others[0], others[3]}) {
		t.Errorf("with every path allowed, got %v", actual)
	}
}

func TestInspect_BindsReviewerFlagToFileOrDiff(t *testing.T) {
	flag := func(path, otherID string) Violation {
		return inspectFiles([]File{newEditedFile("api.go", "", ""), {Path: "other.go", ID: otherID}}, nil, []Violation{{Kind: BreakingChange, Path: path}})[0]
	}
	if !flag("./api.go", "1").IsEquivalent(flag("api.go", "2")) {
		t.Error("a change to another file undoes the approval")
	}
	if flag("absent.go", "1").IsEquivalent(flag("absent.go", "2")) {
		t.Error("a flag that names no changed file is approved for any diff")
	}
}
