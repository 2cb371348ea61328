package guard

import (
	"slices"
	"strings"
	"testing"
)

func TestInspect_ReportsHarmfulContent(t *testing.T) {
	base := fileTexts{"src/cart.py": "total = 1\n", "src/empty.py": "# Nothing.\n", "src/top": symlinkPrefix + "..", "caf\u00e9.txt": "a", "A": "a", "a": "a"}
	for _, c := range []struct {
		file, text string
		expected   []Kind
	}{
		{"model.bin", strings.Repeat("\x00", maxBinaryBytes+1), []Kind{LargeFile}},
		{"logo.png", strings.Repeat("\x00", 1<<20), nil},
		{"dump.sql", strings.Repeat("a", maxFileBytes+1), []Kind{LargeFile}},
		{"src/cart.py", "", []Kind{EmptiedFile}},
		{"src/cart.py", "\n# Removed.\n", []Kind{EmptiedFile}},
		{"src/empty.py", "", nil},
		{"src/__init__.py", "", nil},
		{"src/cart.py", symlinkPrefix + "/srv/cart.py", []Kind{ExternalSymlink}},
		{"src/link", symlinkPrefix + "../../cart.py", []Kind{ExternalSymlink}},
		{"src/link", symlinkPrefix + "top/../cart.py", []Kind{ExternalSymlink}},
		{"src/link", symlinkPrefix + "../.git/config", []Kind{ExternalSymlink}},
		{"src/link", symlinkPrefix + "../src/cart.py", nil},
		{"src/Cart.py", "a", []Kind{CaseConflict}},
		{"SRC/total.py", "a", []Kind{CaseConflict}},
		{"cafe\u0301.txt", "a", []Kind{CaseConflict}},
		{"A", "b", nil},
	} {
		if actual := inspectEdits(base, fileTexts{c.file: c.text}); !slices.Equal(actual, c.expected) {
			t.Errorf("%s with %.30q: expected %q, actual %q", c.file, c.text, c.expected, actual)
		}
	}
}

func TestInspect_AllowsRenameThatChangesCase(t *testing.T) {
	if actual := inspectFiles([]File{{OldPath: "cart.py", Path: "Cart.py", Old: "a", New: "a"}}, nil, nil); actual != nil {
		t.Errorf("got %v, expected no violations", actual)
	}
}

func TestFilterUnapproved_NeverClearsGitFilter(t *testing.T) {
	expected := []Violation{{Kind: GitFilter, Path: "private/a.txt", Content: "1"}}
	if actual := FilterUnapproved(slices.Concat(expected, expected), expected, []string{"**"}); !slices.Equal(actual, expected) {
		t.Errorf("expected %v, actual %v", expected, actual)
	}
}

func TestViolationString_EscapesMarkdown(t *testing.T) {
	const expected = "`` \"a`\\n# b\" ``: a breaking change (\\<h1\\> \\`c # d)"
	if actual := (Violation{Kind: BreakingChange, Path: "a`\n# b", Detail: "<h1> `c\n# d"}).String(); actual != expected {
		t.Errorf("expected %s, actual %s", expected, actual)
	}
}
