package conflict

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/drover/drover/internal/testenv"
)

// expandLines converts "a|b" into two lines.
func expandLines(text string) string { return strings.ReplaceAll(text, "|", "\n") + "\n" }

func TestRestore_ReappliesRevertedChanges(t *testing.T) {
	for name, c := range map[string]struct{ ours, clean, resolved, expected string }{
		"kept change":                       {"a|weak|c|mine", "a|strict|c|mine", "a|strict|c|both", "a|strict|c|both"},
		"undone replacement":                {"a|weak|c|mine", "a|strict|c|mine", "a|weak|c|both", "a|strict|c|both"},
		"undone insertion":                  {"a|c|mine", "a|verify(user)|c|mine", "a|c|both", "a|verify(user)|c|both"},
		"undone deletion":                   {"a|debug|c|mine", "a|c|mine", "a|debug|c|both", "a|c|both"},
		"undone at the end":                 {"mine|a", "mine|a|last", "both|a", "both|a|last"},
		"one of two undone":                 {"a|x|b|y|c", "a|X|b|Y|c", "a|X|b|y|c", "a|X|b|Y|c"},
		"undone beside an edit":             {"a|weak|c|d", "a|strict|c|d", "a|weak|edited|d", "a|strict|edited|d"},
		"undone beside new lines":           {"a|c", "a|verify(user)|c", "a|print(total)|c", "a|verify(user)|print(total)|c"},
		"undone repeated line":              {"f|check()|g|end", "f|check()|g|check()|end", "f|check()|g|end|new", "f|check()|g|check()|end|new"},
		"undone block with braces":          {"func a {|}|mine", "func a {|}|func b {|work|}|mine", "func a {|}|both", "func a {|}|func b {|work|}|both"},
		"adapted replacement":               {"a|old(1)|c", "a|old(2)|c", "a|renamed(2)|c", "a|renamed(2)|c"},
		"adapted insertion":                 {"a|c", "a|old(user, id)|c", "a|renamed(user, id)|c", "a|renamed(user, id)|c"},
		"moved insertion":                   {"a|b|c|d", "a|import x|b|c|d", "a|b|c|d|import x", "a|b|c|d|import x"},
		"reindented insertion":              {"a|c", "a|  call()|c", "a|\tcall()|c", "a|\tcall()|c"},
		"undone and reindented":             {"a|weak|c", "a|strict|c", " a| weak| c", " a|strict| c"},
		"undone with other line endings":    {"a\r|weak\r|c\r", "a\r|strict\r|c\r", "a|weak|c", "a|strict\r|c"},
		"repeated line kept and reindented": {"x|a|b", "x|a|x|b", " x| a| x| b", " x| a| x| b"},
		"undone indentation":                {"if|a|b", "if| a|b", "if|a|both", "if| a|both"},
		"deleted duplicate kept":            {"x|x|mine", "x|mine", "x|both", "x|both"},
	} {
		if actual := Restore(expandLines(c.ours), expandLines(c.clean), expandLines(c.resolved)); actual != expandLines(c.expected) {
			t.Errorf("%s: got %q, expected %q", name, actual, expandLines(c.expected))
		}
	}
}

// Each section of a generated file is changed by the other side, changed by the resolution, or unchanged.
func TestRestore_ProducesCorrectResolutionForRandomReverts(t *testing.T) {
	testenv.SkipIfShort(t)
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		var ours, clean, reverting, correct []string
		for i := range 1 + random.IntN(120) {
			original := fmt.Sprintf("func f%d() {\n\tstep%d()\n\treturn nil\n}\n\n", i, i)
			changed := []string{
				strings.Replace(original, "step", "better", 1), strings.Replace(original, "\treturn", fmt.Sprintf("\tif bad%d {\n\t\treturn nil\n\t}\n\treturn", i), 1),
				strings.Replace(original, fmt.Sprintf("\tstep%d()\n", i), "", 1),
			}[random.IntN(3)]
			versions := [][4]string{
				{original, original, original, original}, {original, changed, changed, changed},
				{original, changed, original, changed}, {original, original, changed, changed},
			}[random.IntN(4)]
			ours, clean, reverting, correct = append(ours, versions[0]), append(clean, versions[1]), append(reverting, versions[2]), append(correct, versions[3])
		}
		expected := strings.Join(correct, "")
		for _, resolved := range [][]string{correct, reverting} {
			if actual := Restore(strings.Join(ours, ""), strings.Join(clean, ""), strings.Join(resolved, "")); actual != expected {
				t.Fatalf("seed %d, correct resolution %t: differs in %v", seed, slices.Equal(resolved, correct), diffLines(splitLines(expected), splitLines(actual)))
			}
		}
	}
}

func TestMarkers_AreParsedAndDetected(t *testing.T) {
	id := strings.Repeat("a", 40)
	merged := expandLines("Title|=======|<<<<<<< example|<<<<<<< " + id + "|mine|=======|theirs|>>>>>>> " + id + ":old.txt|end")
	if first, second := SelectSide(merged, true), SelectSide(merged, false); first != expandLines("Title|=======|<<<<<<< example|mine|end") || !strings.HasSuffix(second, expandLines("example|theirs|end")) {
		t.Errorf("SelectSide: got %q and %q, expected each side without markers", first, second)
	}
	if commit, file := FindSource(merged, false); commit != id || file != "old.txt" {
		t.Errorf("FindSource: got %q in %q, expected old.txt in the marker's commit", file, commit)
	}
	for resolved, expected := range map[string]bool{
		merged: true,
		expandLines("Title|=======|<<<<<<< example|mine|theirs|end"):                       false,
		expandLines("Title|=======|<<<<<<< example|mine|=======|theirs|end"):               true,
		expandLines("Title|=======|<<<<<<< example|mine|theirs|>>>>>>> origin/main|end"):   true,
		"Title\r\n=======\r\n<<<<<<< example\r\n<<<<<<< HEAD\r\nmine\r\ntheirs\r\nend\r\n": true,
	} {
		if actual := HasMarkers(merged, resolved); actual != expected {
			t.Errorf("HasMarkers(%q) = %t", resolved, actual)
		}
	}
	if HasMarkers("", expandLines("Heading|=======")) {
		t.Error("an underlined heading in a new file counts as a marker")
	}
}

func TestIsTemporary_MatchesMergeArtifacts(t *testing.T) {
	for file, expected := range map[string]bool{
		"src/a.go.orig": true, "b.rej": true, "src/a_BACKUP_123.go": true, "src/a.go.bak": true, "src/a.go~": true, "src/a.ours.go": true, "src/a.go.theirs": true, "src/a_ours.go": true,
		"src/a_test.go": false, "src/a_base.go": false, "src/b.go": false, "other.bak": false,
	} {
		if actual := IsTemporary(file, []string{"src/a.go"}); actual != expected {
			t.Errorf("IsTemporary(%q) = %t", file, actual)
		}
	}
}
