package detect_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/drover/drover/internal/detect"
	"github.com/drover/drover/internal/testenv"
)

type fileSet map[string]string

// toMapFS returns f as a file system, with the placeholder ANSWER replaced by answer.
func (f fileSet) toMapFS(answer string) fstest.MapFS {
	fsys := fstest.MapFS{}
	for name, text := range f {
		fsys[name] = &fstest.MapFile{Data: []byte(strings.ReplaceAll(text, "ANSWER", answer))}
	}
	return fsys
}

const (
	nodeManifest = `{"scripts": {"test": "node --test"}}`
	unittestCase = "import unittest, shop\nclass T(unittest.TestCase):\n    def test_it(self): self.assertEqual(shop.answer, 42)\n"
	pytestCase   = "import shop\ndef test_it(): assert shop.answer == 42\n"
	pipInstall   = ".venv/bin/python -m pip install --quiet --disable-pip-version-check"
	venvSetup    = "python3 -m venv .venv && echo '*' > .venv/.gitignore && "
)

func TestWorkspace_DetectsCommandsPerEcosystem(t *testing.T) {
	for expected, project := range map[string]fileSet{ // setup | checks | lint
		" |  | ":                               {"Makefile": "test := 1\nunit-test:\n.PHONY: test\n", "package.json": "{"},
		" | go test ./... | golangci-lint run": {"go.mod": "", "vendor/modules.txt": "", ".golangci.yml": "", "tools/test_x.py": "", "package.json": "{}"},
		"go mod download && npm ci --no-audit --no-fund | go test ./...; npm test | go vet ./...": {
			"go.mod": "", "package.json": "\ufeff" + nodeManifest, "package-lock.json": "",
		},
		"npm ci --no-audit --no-fund | make test | make lint": {
			"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`, "package-lock.json": "", "Makefile": "lint test: all\r\n",
		},
		"pnpm install --frozen-lockfile | pnpm test | pnpm run lint":               {"package.json": `{"scripts": {"test": "t", "lint": "l"}}`, "pnpm-lock.yaml": "", "package-lock.json": ""},
		"pnpm install --no-lockfile |  | ":                                         {"package.json": `{"packageManager": "pnpm@9.0.0"}`},
		"yarn install --frozen-lockfile | CI=true yarn test | ":                    {"package.json": `{"scripts": {"test": "react-scripts test"}}`, "yarn.lock": ""},
		"yarn install --immutable |  | ":                                           {"package.json": `{"packageManager": "yarn@4.0.0"}`, "yarn.lock": "__metadata:", "bun.lock": ""},
		"bun install --frozen-lockfile | bun run test | ":                          {"package.json": nodeManifest, "bun.lock": ""},
		"cargo fetch --locked | cargo test --workspace | cargo clippy --workspace": {"Cargo.toml": "", "Cargo.lock": ""},
		"uv sync --locked --group test && uv pip install --quiet pytest | .venv/bin/python -B -m pytest | PATH=.venv/bin:$PATH ruff check .": {
			"pyproject.toml": "[dependency-groups]\ntest = ['pytest']\n[tool.ruff]", "uv.lock": "", "test_a.py": unittestCase,
		},
		"mkdir -p .venv && POETRY_VIRTUALENVS_IN_PROJECT=true poetry install --no-interaction && echo '*' > .venv/.gitignore | .venv/bin/python -B manage.py test | ": {
			"pyproject.toml": "[tool.poetry]", "manage.py": "", "shop/tests.py": "",
		},
		"python3 -m venv --system-site-packages .venv && echo '*' > .venv/.gitignore && " + pipInstall + " pytest | .venv/bin/python -B -m pytest | ": {
			"tests/test_a.py": pytestCase,
		},
		venvSetup + pipInstall + " -r requirements.txt -r requirements-dev.txt pytest | .venv/bin/python -B -m pytest | ": {
			"requirements.txt": "flask", "requirements-dev.txt": "mock", "tests/test_a.py": pytestCase,
		},
		venvSetup + pipInstall + " 'pip>=25.1' && " + pipInstall + " -e '.[test]' --group dev pytest | .venv/bin/python -B -m pytest | ": {
			"pyproject.toml": "project.optional-dependencies.test = ['pytest']\ndependency-groups.dev = [{include-group = 'x'}]", "test_a.py": "",
		},
	} {
		w := detect.Workspace(project.toMapFS(""))
		if actual := w.Setup + " | " + strings.Join(w.Checks, "; ") + " | " + w.Lint; actual != expected {
			t.Errorf("\n     got %s\nexpected %s", actual, expected)
		}
	}
}

// Each project's tests pass only if ANSWER is 42, which detects a check command that runs no tests.
func TestWorkspace_DetectedChecksFailOnlyOnBrokenProject(t *testing.T) {
	testenv.SkipIfShort(t)
	const goTest = "package shop\nimport \"testing\"\nfunc TestIt(t *testing.T) { if ANSWER != 42 { t.Fail() } }\n"
	const jsTest = "require('assert').equal(ANSWER, 42)"
	const setupOnlyCase = "npm ci"
	for name, c := range map[string]struct {
		program string
		project fileSet
	}{
		"go":      {"go", fileSet{"go.mod": "module shop\ngo 1.21\n", "a_test.go": goTest}},
		"go work": {"go", fileSet{"go.work": "go 1.21\nuse ./a\n", "a/go.mod": "module shop\ngo 1.21\n", "a/a_test.go": goTest}},
		"npm":     {"npm", fileSet{"package.json": nodeManifest, "a.test.js": jsTest}},
		// A lockfile changes only the setup command, so this project has no test script.
		setupOnlyCase:      {"npm", fileSet{"package.json": "{}", "package-lock.json": `{"lockfileVersion": 3, "packages": {"": {}}}`}},
		"unittest":         {"python3", fileSet{"shop.py": "answer = ANSWER", "shop_test.py": unittestCase}},
		"unittest package": {"python3", fileSet{"shop.py": "answer = ANSWER", "requirements.txt": "# none\n", "tests/__init__.py": "", "tests/test_a.py": unittestCase}},
		"unittest src": {"python3", fileSet{
			"pyproject.toml": "[project]\nname = 'shop'\ndependencies = []", "src/shop/__init__.py": "answer = ANSWER", "tests/unit/test_a.py": unittestCase,
		}},
		"make": {"make", fileSet{"Makefile": "test:\n\ttest ANSWER = 42\n"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			program := testenv.RequireProgram(t, c.program)
			dir, cache := filepath.Join(t.TempDir(), "my shop"), t.TempDir()
			runShell := func(command string) (string, error) {
				cmd := exec.Command("sh", "-c", command)
				cmd.Dir = dir
				cmd.Env = append(os.Environ(), "PATH="+filepath.Dir(program)+":"+os.Getenv("PATH"), "GOWORK=", "GOPROXY=off",
					"PIP_NO_INDEX=1", "npm_config_offline=true", "npm_config_update_notifier=false", "npm_config_cache="+cache, "GIT_CONFIG_GLOBAL="+os.DevNull)
				out, err := cmd.CombinedOutput()
				return string(out), err
			}
			mustRun := func(command string) string {
				out, err := runShell(command)
				if err != nil {
					t.Fatalf("%s: %v\n%s", command, err, out)
				}
				return out
			}
			if err := os.CopyFS(dir, c.project.toMapFS("42")); err != nil {
				t.Fatal(err)
			}
			mustRun("git init -q && git add .")
			w := detect.Workspace(os.DirFS(dir))
			checks := strings.Join(w.Checks, " && ")
			mustRun(w.Setup)
			mustRun(checks)
			if changes := mustRun("git ls-files --others --modified --exclude-standard"); changes != "" {
				t.Errorf("the commands left changes that would be committed:\n%s", changes)
			}
			if name == setupOnlyCase {
				return
			}
			for name, file := range c.project.toMapFS("7") {
				if err := os.WriteFile(filepath.Join(dir, name), file.Data, 0o644); err != nil {
					t.Fatal(err)
				}
			}
			if out, err := runShell(checks); err == nil {
				t.Errorf("%q passed a broken project:\n%s", checks, out)
			}
		})
	}
}
