package guard

import (
	"maps"
	"slices"
	"testing"
)

// assertCheckScript fails unless edits cause a CheckScript violation exactly when expected is true.
func assertCheckScript(t *testing.T, expected bool, command string, base, edits fileTexts) {
	t.Helper()
	if actual := slices.Contains(inspectEdits(base, edits, command), CheckScript); actual != expected {
		t.Errorf("%q in %q with edits %q: expected %t, actual %t", command, base, edits, expected, actual)
	}
}

func TestInspect_GuardsScriptsReachedIndirectly(t *testing.T) {
	const runsScript = `{"scripts": {"test": "sh ../../scripts/ci.sh"}}`
	for _, c := range []struct {
		command string
		base    fileTexts
	}{
		{"npm test", fileTexts{"package.json": `{"scripts": {"test": "sh scripts/ci.sh"}}`}},
		{"npm t", fileTexts{"package.json": `{"scripts": {"pretest": "npm run a", "test": "jest", "a": "./scripts/ci.sh"}}`}},
		{"npm ci", fileTexts{"package.json": `{"scripts": {"prepare": "cross-env A=1 bash scripts/ci.sh"}}`}},
		{"yarn test", fileTexts{"package.json": `{"scripts": {"test": "run-s 'test:*'", "test:a": "scripts/ci.sh"}}`}},
		{"npm test --workspaces", fileTexts{"package.json": `{"workspaces": ["p/*"]}`, "p/a/package.json": runsScript}},
		{"pnpm -r test", fileTexts{"package.json": `{}`, "pnpm-workspace.yaml": "packages: ['p/*']", "p/a/package.json": runsScript}},
		{"npm --prefix p/a test", fileTexts{"p/a/package.json": runsScript}},
		{"make test", fileTexts{"Makefile": "RUN := sh scripts/ci.sh\ntest: unit\nunit:\n\t@$(RUN) --all\n"}},
		{"make", fileTexts{"Makefile": "include mk/*.mk\n", "mk/a.mk": "all:\n\t$(MAKE) -C sub test\n", "sub/Makefile": "test: ../scripts/ci.sh\n\tsh $<\n"}},
		{"just test", fileTexts{"justfile": "import 'a.just'\n", "a.just": "test:\n    @sh scripts/ci.sh {{flags}}\n"}},
		{"task test", fileTexts{"Taskfile.yml": "tasks:\n  test:\n    cmds:\n      - sh scripts/ci.sh\n"}},
		{"composer test", fileTexts{"composer.json": `{"scripts": {"test": ["sh scripts/ci.sh"]}}`}},
		{"tox", fileTexts{"tox.ini": "[testenv]\ncommands = sh scripts/ci.sh\n"}},
		{"sh scripts/all.sh", fileTexts{"scripts/all.sh": `. "$(dirname "$0")/ci.sh"`}},
		{"scripts/all.sh", fileTexts{"scripts/all.sh": "#!/bin/bash\ncd \"${0%/*}/..\"\nif true; then bash -euo pipefail scripts/ci.sh | tee log; fi"}},
		{"sh all.sh", fileTexts{"all.sh": `for name in lint ci; do sh "scripts/$name.sh"; done`}},
		{"sh all.sh", fileTexts{"all.sh": `for file in scripts/*.sh; do sh "$file"; done`}},
		{"sh all.sh", fileTexts{"all.sh": "sh all.sh; sh < scripts/ci.sh"}},
		{"sh all.sh", fileTexts{"all.sh": `retry() { "$@" || "$@"; }; retry scripts/ci.sh`}},
		{"flock .lock sh scripts/ci.sh", fileTexts{}},
		{"make", fileTexts{"Makefile": "SH = dash\nSH = bash # for arrays\nall:\n\t$(SH) $(ROOT)/scripts/ci.sh\n"}},
		{"PATH=scripts:$PATH ci.sh", fileTexts{}},
		{"sh run", fileTexts{"run": ". ./env.sh; sh $NEXT", "env.sh": "NEXT=scripts/ci.sh"}},
		{"make", fileTexts{"Makefile": ".ONESHELL:\nall:\n\tcd scripts\n\t./ci.sh\n"}},
		{"deno run -A all.ts", fileTexts{"all.ts": "import './scripts/lib/a.ts'", "scripts/lib/a.ts": "run('../ci.sh')"}},
		{"python3.12 all.py", fileTexts{"all.py": `subprocess.run(["sh", "scripts/ci.sh"])`}},
		{`bash -ec 'cd scripts && ./ci.sh'`, fileTexts{}},
		{"./check", fileTexts{"check": symlinkPrefix + "scripts/ci.sh"}},
		{"sh bin/ci.sh", fileTexts{"bin": symlinkPrefix + "scripts"}},
	} {
		base := fileTexts{"scripts/ci.sh": "false", "other/release.sh": "false"}
		maps.Copy(base, c.base)
		assertCheckScript(t, true, c.command, base, fileTexts{"scripts/ci.sh": "true"})
		assertCheckScript(t, false, c.command, base, fileTexts{"other/release.sh": "true"})
	}
}

func TestInspect_GuardsOnlyWhatAffectsTheCheck(t *testing.T) {
	const makefile = ".PHONY: test\nRUNNER = pytest\nVERSION = 1\ntest:\n\t$(RUNNER)\nrelease:\n\techo $(VERSION)\n"
	base := fileTexts{
		"package.json":     `{"workspaces": ["p/*"], "scripts": {"test": "mocha --require test/env", "dev": "vite"}}`,
		"p/a/package.json": `{"scripts": {"test": "jest"}}`,
		"Makefile":         makefile, "Cargo.toml": "[package]\n", "setup.cfg": "[metadata]\nversion = 1\n", ".golangci.yml": "linters:\n",
		"run_test.sh": "sh src/app.sh\npython main.py\n[ \"$(sh greet.sh)\" = hello ]\n. ./calc.sh\nfor t in tests/*.sh; do sh $t; done\n",
		"go.work":     "use ./api\nuse ./web\n", "api/go.mod": "module api", "web/go.mod": "module web",
		"check.py": "import shop.helpers", "shop/helpers.py": "total = 1",
		"test_cart.py":  "def test_add():\n    pass\n",
		"tests/cart.sh": "true", "check": symlinkPrefix + "run_test.sh",
	}
	for _, c := range []struct {
		command, file, text string
		expected            bool
	}{
		{"sh run_test.sh", "run_test.sh", "true", true},
		{"./check", "check", symlinkPrefix + "tests/cart.sh", true},
		{"sh run_test.sh", "src/app.sh", "true", false},
		{"sh run_test.sh", "greet.sh", "true", false},
		{"sh run_test.sh", "calc.sh", "true", false},
		{"sh run_test.sh", "tests/cart.sh", "false", false},
		{"python test_cart.py", "test_cart.py", "def test_add():\n    add()\n", false},
		{"python test_cart.py", "test_cart.py", "exit(0)\ndef test_add():\n    pass\n", true},
		{"pytest -c ci.ini", "ci.ini", "[pytest]", true},
		{"go test all", "go.work", "use ./api\n", true},
		{"go test all", "go.work", "go 1.26\nuse (\n./web\n./api\n)\n", false},
		{"python check.py", "shop/helpers.py", "total = 2", false},
		{"sh run_test.sh", "main.py", "total = 2", false},
		{"python -B -m pytest", "pytest.py", "pass", true},
		{"pytest", "setup.cfg", "[tool:pytest]\naddopts = -k none\n", true},
		{"pytest", "setup.cfg", "[metadata]\nversion = 2\n", false},
		{"python -m mypy", "pyproject.toml", "[tool.mypy]\nignore_errors = true\n", true},
		{"pytest", "pyproject.toml", "[tool.mypy]\nignore_errors = true\n", false},
		{"npm test", ".npmrc", "script-shell=/bin/true\n", true},
		{"npm test", ".npmrc", "save-exact = true\n", false},
		{"npm test", "test/env.js", "process.exit(0)", true},
		{"npm test", "package.json", `{"scripts": {"test": "mocha --require test/env", "dev": "next"}}`, false},
		{"npm test -ws", "package.json", `{"workspaces": ["q/*"], "scripts": {"test": "mocha --require test/env"}}`, true},
		{"npm test -ws", "p/a/package.json", `{}`, true},
		{"npm test -ws", "p/b/package.json", `{"scripts": {"test": "jest"}}`, false},
		{"cd src && npm test", "src/package.json", `{"scripts": {"test": "true"}}`, true},
		{"pnpm test", "pnpm-workspace.yaml", "scriptShell: /bin/true", true},
		{"yarn test", ".yarnrc.yml", "yarnPath: a.js", true},
		{"cargo test", ".cargo/config.toml", "[target.x]\nrunner = 'true'", true},
		{"cargo test", "Cargo.toml", "[package]\nautotests = false\n", true},
		{"cargo test", "Cargo.toml", "[package]\nedition = '2024'\n", false},
		{"golangci-lint run", ".golangci.yml", "# Sorted by name.\nlinters:\n", false},
		{"make test", "GNUmakefile", "test:", true},
		{"make test", "Makefile", makefile + "RUNNER = true\n", true},
		{"make test", "Makefile", makefile + "SHELL = /bin/true\n", true},
		{"make test", "Makefile", makefile + ".IGNORE:\n", true},
		{"make test", "Makefile", makefile + "test:\n\ttrue\n", true},
		{"make test", "Makefile", makefile + "-include local.mk\n", true},
		{"make test", "Makefile", makefile[len(".PHONY: test\n"):], true},
		{"make", "Makefile", "nothing:\n" + makefile, true},
		{"make test", "Makefile", makefile + "VERSION = 2\n.PHONY: docs\ndocs:\n\tmkdocs build\n", false},
	} {
		assertCheckScript(t, c.expected, c.command, base, fileTexts{c.file: c.text})
	}
}

func FuzzTraceCommands(f *testing.F) {
	f.Add("A = $(A)$(A)\ninclude Makefile\ndefine B\nx\nendef\ntest: $(A) ; make ''\n\tsh a.sh\n")
	f.Add("a=$a$a; for x in a b; do cd $x$x; done; cat <<EOF | sh\n$(npm -C)\nEOF\n")
	f.Add(`{"workspaces": ["["], "scripts": {"test": "npm test '{'"}}`)
	f.Fuzz(func(t *testing.T, text string) {
		base := fileTexts{"Makefile": text, "a.sh": text, "package.json": text, "justfile": text, "Taskfile.yml": text}
		assertCheckScript(t, true, "make test; npm test -ws; just; task; sh a.sh", base, fileTexts{"justfile": text + "x"})
	})
}
