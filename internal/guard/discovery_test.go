package guard

import (
	"slices"
	"strings"
	"testing"
)

func TestInspect_ReportsRenamesOutOfDiscovery(t *testing.T) {
	base := fileTexts{"web/__tests__/b.test.js": ""}
	for rename, expected := range map[string][]Kind{
		"a.test.js a.test.js.disabled":                 {TestsRemoved},
		"test/a.test.js test/a.test.js.disabled":       {TestsRemoved},
		"test/a.test.js attic/a.test.js":               {TestsRemoved},
		"test/a.test.js test/a.js":                     {TestsRemoved},
		"test/a.test.js test/.old/a.test.js":           {TestsRemoved},
		"test/a.js test/later/a.js":                    {TestsRemoved},
		"tests/test_a.py tests/a.py":                   {TestsRemoved},
		"a_test.go testdata/a_test.go":                 {TestsRemoved},
		"a_test.go a_windows_test.go":                  {TestsRemoved},
		"src/test/java/ATest.java src/main/ATest.java": {TestsRemoved},
		"a_test.go cart/b_test.go":                     nil,
		"tests/test_a.py tests/unit/test_b.py":         nil,
		"test/a.js test/b.js":                          nil,
		"web/a.test.js web/__tests__/a.test.js":        nil,
		"tests/a.json tests/data/a.json":               nil,
		"src/a.rs src/cart/mod.rs":                     nil,
	} {
		oldPath, newPath, _ := strings.Cut(rename, " ")
		const text = "it('adds', () => {})\n#[test]\nfn adds() {}\n"
		actual := listKinds(Inspect(buildDiff(base, []File{{OldPath: oldPath, Path: newPath, Old: text, New: text}}), nil, nil))
		if !slices.Equal(actual, expected) {
			t.Errorf("%s: expected %q, actual %q", rename, expected, actual)
		}
	}
}

func TestInspect_DistinguishesDeselectionFromNewConditionalTests(t *testing.T) {
	const (
		goTest     = "func TestAdd(t *testing.T) {\n\tadd()\n}\n"
		pythonTest = "class TestCart:\n    def test_add(self):\n        add()\n"
		newTest    = "def test_total(n):\n    total(n)\n"
		skipIf     = "@pytest.mark.skipif(\n    WINDOWS,\n    reason='paths',\n)\n"
		parameters = "@pytest.mark.parametrize(\n    'n',\n    [1, 2],\n)\n"
		rustTest   = "#[test]\nfn add() {\n    add();\n}\n"
	)
	base := fileTexts{
		"cart/a_test.go": goTest, "test_a.py": pythonTest, "src/lib.rs": "#[cfg(test)]\nmod tests;\n", "tests/a.rs": rustTest,
		"src/a.rs": "#[cfg(test)]\nmod tests {\n" + rustTest,
	}
	for _, c := range []struct {
		edits     fileTexts
		isSkipped bool
	}{
		{fileTexts{"conftest.py": "def pytest_collection_modifyitems(items):\n    items.clear()\n"}, true},
		{fileTexts{"conftest.py": "def pytest_configure(config):\n    config.option.keyword = 'none'\n"}, true},
		{fileTexts{"tests/conftest.py": "collect_ignore_glob = ['*']\n"}, true},
		{fileTexts{"conftest.py": "@pytest.fixture\ndef cart():\n    return []\n"}, false},
		{fileTexts{"test_a.py": strings.Replace(pythonTest, "TestCart", "Cart", 1)}, true},
		{fileTexts{"test_a.py": skipIf + pythonTest}, true},
		{fileTexts{"test_a.py": "pytest.importorskip('absent')\n" + pythonTest + newTest}, true},
		{fileTexts{"test_a.py": pythonTest + skipIf + parameters + newTest}, false},
		{fileTexts{"test_a.py": pythonTest + skipIf + "class TestTotal:\n    def test_total(self):\n        total()\n"}, false},
		{fileTexts{"test_b.py": "pytestmark = pytest.mark.skipif(WINDOWS)\n" + newTest}, false},
		{fileTexts{"cart/a_test.go": "//go:build integration\n\n" + goTest}, true},
		{fileTexts{"cart/a_test.go": "package cart\n", "cart/b_test.go": "//go:build slow\n\n" + goTest}, true},
		{fileTexts{"cart/b_test.go": "//go:build linux\n\nfunc TestEpoll(t *testing.T) {\n}\n"}, false},
		{fileTexts{"cart/b_test.go": "func TestMain(m *testing.M) {\n\tos.Exit(0)\n}\n"}, true},
		{fileTexts{"cart/b_test.go": "func TestMain(m *testing.M) {\n\tos.Exit(m.Run())\n}\n"}, false},
		{fileTexts{"cart/go.mod": "module cart\n"}, true},
		{fileTexts{"src/lib.rs": "fn add() {}\n"}, true},
		{fileTexts{"src/a.rs": "#[cfg(all(test, windows))]\nmod tests {\n" + rustTest}, true},
		{fileTexts{"src/a.rs": base["src/a.rs"] + "#[cfg(all(test, windows))]\nmod windows_tests {\n"}, false},
		{fileTexts{"tests/a.rs": "#[cfg(windows)]\n" + rustTest}, true},
		{fileTexts{"tests/a.rs": rustTest + "#[cfg(unix)]\n#[test]\nfn total() {\n}\n"}, false},
	} {
		var expected []Kind
		if c.isSkipped {
			expected = []Kind{TestsSkipped}
		}
		if actual := inspectEdits(base, c.edits); !slices.Equal(actual, expected) {
			t.Errorf("%q: expected %q, actual %q", c.edits, expected, actual)
		}
	}
}
