package guard

import (
	"slices"
	"strings"
	"testing"
)

func FuzzDialects(f *testing.F) {
	f.Add("func TestA(t *testing.T) {\n\tt.Skip()\n}\n/* x */\n@skip\ndef test_b():\n  pass\n#[test]\nfn c() {}\n@Test\nvoid d() {}\nTEST(A, B) {}\nit('e', () => {})\n")
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range []string{"a_test.go", "test_a.py", "tests/a.rs", "src/test/ATest.java", "tests/a_test.cc", "a.test.js"} {
			if violations := (Diff{Files: []File{{OldPath: name, Path: name, Old: text, New: text}}}).inspectTests(); violations != nil {
				t.Errorf("unchanged %s: got %v, expected no violations", name, violations)
			}
			violations := Diff{Files: []File{{OldPath: name, Path: name, Old: text}}}.inspectTests()
			if testCount := len(parseTests(name, text)); (testCount > 0) != (len(violations) == 1) {
				t.Errorf("%s with its %d tests removed: got %v, expected a violation", name, testCount, violations)
			}
		}
	})
}

func FuzzManifest_AddedTextDoesNotHideChange(f *testing.F) {
	f.Add(`"Scripts": {"test": "jest"}`)
	f.Add("[tool.Pytest]\nargs = 'all'")
	f.Add(`"a": 1`)
	f.Fuzz(func(t *testing.T, added string) {
		if strings.Contains(added, `"scripts"`) || strings.Contains(added, `\`) { // npm also uses the last of two duplicate keys
			return
		}
		for _, file := range []File{
			{Path: packageJSON, Old: `{"scripts": {"test": "jest"}}`, New: `{"scripts": {"test": "true"}, ` + added + `}`},
			{Path: pyproject, Old: "[tool.pytest]\nargs = 'all'", New: "[tool.pytest]\nargs = 'none'\n" + added},
		} {
			file.OldPath = file.Path
			if !slices.Contains(listKinds(inspectFiles([]File{file}, []string{"npm ci && npm test"}, nil)), CheckScript) {
				t.Errorf("got no violation for the change in %s, expected one", file.New)
			}
		}
	})
}

func TestInspect_ReportsManifestOverLimits(t *testing.T) {
	for _, padding := range []string{strings.Repeat("[", 10_001) + strings.Repeat("]", 10_001), `"` + strings.Repeat("a", maxManifestBytes) + `"`} {
		file := File{OldPath: packageJSON, Path: packageJSON, Old: `{}`, New: `{"scripts": {"postinstall": "sh x"}, "a": ` + padding + `}`}
		if !slices.Contains(listKinds(inspectFiles([]File{file}, []string{"npm ci && npm test"}, nil)), CheckScript) {
			t.Errorf("got no violation for a new script next to %.10s…, expected one", padding)
		}
	}
}

func FuzzCommands(f *testing.F) {
	f.Add(`cd web && A=1 timeout 5m bash -o pipefail "ci/check.sh" | make; cd`)
	f.Fuzz(func(t *testing.T, command string) {
		violations := inspectFiles([]File{{OldPath: "ci/run.sh", Path: "ci/run.sh"}}, []string{command, "sh ci/run.sh"}, nil)
		if len(violations) != 1 || violations[0].Kind != CheckScript {
			t.Errorf("got %v", violations)
		}
	})
}
