package guard

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/drover/drover/internal/lazyregexp"
	"github.com/drover/drover/internal/textutil"
)

// testCase is one test in a file. text extends to the start of the next test.
type testCase struct{ name, text, body string }

var blockComment = lazyregexp.Regexp(`(?ms)^[ \t]*/\*.*?\*/`)

// multilineDecorator matches a Python decorator whose arguments continue on further lines.
var multilineDecorator = lazyregexp.Regexp(`(?m)^[ \t]*@.*[(\[{,]\n(?s:.*?)^[ \t]*(?:(?:async )?def|class) `)

// normalizeTests removes block comments, and joins the decorators of a Python definition on one line.
func normalizeTests(file, text string) string {
	if text = blockComment().ReplaceAllString(text, ""); path.Ext(file) != ".py" {
		return text
	}
	return multilineDecorator().ReplaceAllStringFunc(text, func(decorators string) string {
		end := strings.LastIndexByte(decorators, '\n')
		return strings.ReplaceAll(decorators[:end], "\n", " ") + decorators[end:]
	})
}

func parseTests(file, text string) []testCase {
	text = normalizeTests(file, text)
	declaration := detectDialect(file).declaration
	matches := declaration.FindAllStringSubmatchIndex(text, -1)
	tests := make([]testCase, len(matches))
	for i, match := range matches {
		end := len(text)
		if i+1 < len(matches) {
			end = matches[i+1][0]
		}
		_, body, _ := strings.Cut(text[match[1]:end], "\n")
		tests[i] = testCase{name: string(declaration.ExpandString(nil, "$1$2$3$4", text, match)), text: text[match[0]:end], body: body}
	}
	return tests
}

// isPreservedIn reports whether at least half of the significant lines of t.body are in lines.
func (t testCase) isPreservedIn(lines map[string]bool) bool {
	balance := 0
	for line := range strings.Lines(t.body) {
		if lines[strings.TrimSpace(line)] {
			balance += lineWeight(line)
		} else {
			balance -= lineWeight(line)
		}
	}
	return balance >= 0
}

// lineWeight returns 0 for a line that only closes a block, and otherwise 1.
func lineWeight(line string) int {
	if strings.TrimSpace(line) == "end" || !strings.ContainsFunc(line, unicode.IsLetter) {
		return 0
	}
	return 1
}

// inspectTests finds files with removed or newly skipped tests. A test that was renamed, or moved to another file in
// the diff, does not count as removed.
func (d Diff) inspectTests() []Violation {
	files := slices.DeleteFunc(slices.Clone(d.Files), func(f File) bool { return !mayContainTests(f.OldPath) && !mayContainTests(f.Path) })
	before, after := make([][]testCase, len(files)), make([][]testCase, len(files))
	oldCounts, newCounts, skipCounts := map[string]int{}, map[string]int{}, map[string]int{}
	for i, f := range files {
		before[i] = parseTests(f.OldPath, f.Old)
		switch {
		case len(before[i]) > 0 && f.Path != "": // inspectDiscovery checks its name
			after[i] = parseTests(f.OldPath, f.New)
		case mayContainTests(f.Path) && isCollectable(f.Path): // under any other name, its tests no longer run
			after[i] = parseTests(f.Path, f.New)
		}
		for _, t := range before[i] {
			oldCounts[t.name]++
			skipCounts[t.name] = max(skipCounts[t.name], countMatches(detectDialect(f.OldPath).skip, t.text))
		}
		for _, t := range after[i] {
			newCounts[t.name]++
		}
	}
	var violations []Violation
	for i, f := range files {
		added := slices.DeleteFunc(slices.Clone(after[i]), func(t testCase) bool { return oldCounts[t.name] > 0 })
		removed := slices.DeleteFunc(subtractTests(before[i], after[i]), func(t testCase) bool { return newCounts[t.name] >= oldCounts[t.name] })
		if lostCount := countUnreplacedTests(removed, added); f.Path != "" && lostCount > 0 {
			violations = append(violations, f.NewViolation(TestsRemoved, textutil.FormatCount(lostCount, "test")))
		}
		if hasNewSkips(f, added, subtractTests(after[i], before[i]), skipCounts) {
			violations = append(violations, f.NewViolation(TestsSkipped, ""))
		}
	}
	return violations
}

// subtractTests returns tests with one test of the same name removed for each element of others.
func subtractTests(tests, others []testCase) []testCase {
	remaining := map[string]int{}
	for _, t := range others {
		remaining[t.name]++
	}
	return slices.DeleteFunc(slices.Clone(tests), func(t testCase) bool {
		remaining[t.name]--
		return remaining[t.name] >= 0
	})
}

// countUnreplacedTests counts the tests in removed that do not reappear in added under a new name.
func countUnreplacedTests(removed, added []testCase) int {
	lines := map[string]bool{}
	for _, t := range added {
		for line := range strings.Lines(t.body) {
			lines[strings.TrimSpace(line)] = true
		}
	}
	candidates := added[:min(len(added), maxComparisons/max(1, len(removed)))]
	renamed := len(slices.DeleteFunc(slices.Clone(removed), func(t testCase) bool {
		return !t.isPreservedIn(lines) && !slices.ContainsFunc(candidates, t.isRewrittenAs)
	}))
	return len(removed) - min(renamed, len(added))
}

// maxComparisons bounds the pairs of tests that are compared word by word for one file.
const maxComparisons = 10_000

var (
	nameWord   = lazyregexp.Regexp(`[A-Z]?[a-z]+|[A-Z]+|\d+`)
	identifier = lazyregexp.Regexp(`\w+`)
)

// isRewrittenAs reports whether other keeps most of the words of the test's name and most of the identifiers of its body.
func (t testCase) isRewrittenAs(other testCase) bool {
	getWords := func(name string) []string {
		return slices.DeleteFunc(strings.Fields(strings.ToLower(strings.Join(nameWord().FindAllString(name, -1), " "))), func(word string) bool { return word == "test" })
	}
	return containsMost(getWords(other.name), getWords(t.name)) &&
		containsMost(identifier().FindAllString(other.body, -1), identifier().FindAllString(t.body, -1))
}

// containsMost reports whether more than half of the distinct words are in candidates.
func containsMost(candidates, words []string) bool {
	slices.Sort(candidates)
	words = slices.Compact(slices.Sorted(slices.Values(words)))
	missing := slices.DeleteFunc(slices.Clone(words), func(word string) bool {
		_, isPresent := slices.BinarySearch(candidates, word)
		return isPresent
	})
	return 2*len(missing) < len(words)
}

// isMergedIntoOthers reports whether f is a deleted test file whose tests all moved to other files in the diff.
func (d Diff) isMergedIntoOthers(f File) bool {
	remaining := parseTests(f.OldPath, f.Old)
	if !IsTest(f.OldPath) || f.Truncated || len(remaining) == 0 {
		return false
	}
	for _, other := range d.Files {
		isMentioned := func(t testCase) bool { return strings.Contains(other.New, t.name) }
		if slices.ContainsFunc(remaining, isMentioned) && mayContainTests(other.Path) && d.isStillDiscovered(f.OldPath, other.Path) {
			remaining = subtractTests(remaining, subtractTests(parseTests(other.Path, other.New), parseTests(other.OldPath, other.Old)))
		}
	}
	return len(remaining) == 0
}

// decoratedClass captures the decorators and the name of a Python class.
var decoratedClass = lazyregexp.Regexp(`(?m)^(?:@.*\n)+(class \w+)`)

// hasNewSkips reports whether f gained skips. A conditional skip on a new test is allowed, since it does not reduce
// coverage. newToFile lists the tests that are new to f; a moved test may keep the number of skips that skipCounts has
// for its name.
func hasNewSkips(f File, added, newToFile []testCase, skipCounts map[string]int) bool {
	d := detectDialect(f.Name())
	f.Old, f.New = normalizeTests(f.Name(), f.Old), normalizeTests(f.Name(), f.New)
	extraSkipCount, conditionCount := f.countMatchDelta(d.skip), 0
	if extraSkipCount <= 0 {
		return false
	}
	for _, t := range newToFile {
		extraSkipCount -= min(skipCounts[t.name], countMatches(d.skip, t.text))
	}
	if f.OldPath == "" && len(added) == len(newToFile) && path.Base(f.Path) != "conftest.py" { // no existing test is affected
		return extraSkipCount > countMatches(d.condition, f.New)
	}
	for _, t := range added {
		conditionCount += countMatches(d.condition, decoratedClass().ReplaceAllString(t.text, ""))
	}
	for _, class := range decoratedClass().FindAllStringSubmatch(f.New, -1) {
		if !strings.Contains(f.Old, class[1]) && len(added) > 0 {
			conditionCount += countMatches(d.condition, class[0])
		}
	}
	return extraSkipCount > conditionCount
}
