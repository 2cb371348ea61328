package guard

import (
	"cmp"
	"path"
	"regexp"
	"strings"
	"sync"
)

// dialect contains the test syntax of one language family. Patterns are per family because a skip in one language is
// ordinary code in another, such as Skip(10) in C# or it.skip(1) in Rust.
type dialect struct {
	// declaration matches a test, starting at its first annotation, and captures its name.
	declaration *regexp.Regexp
	// skip matches constructs that disable tests, including a focused test, which skips all others.
	skip *regexp.Regexp
	// condition matches conditional skips, which apply only on some machines.
	condition *regexp.Regexp
}

const (
	quotedNamePattern = `["'` + "`" + `](.+?)["'` + "`" + `]`
	neverMatchPattern = `\z.`
	// gatedRustTest matches a test that is compiled only under a condition.
	gatedRustTest = `#\[cfg\(.*\s*#\[(?:\w+::)?test\]|#\[(?:\w+::)?test\]\s*#\[cfg\(`
)

func newDialect(declaration, skip, condition string) func() dialect {
	return sync.OnceValue(func() dialect {
		compile := func(pattern string) *regexp.Regexp {
			return regexp.MustCompile(`(?m)` + cmp.Or(pattern, neverMatchPattern))
		}
		return dialect{compile(declaration), compile(skip), compile(condition)}
	})
}

var (
	goDialect = newDialect(
		`^func (?:\(\w+ \*?\w+\) )?((?:Test|Fuzz|Example)\w*)\(|^\s*[FPX]?It\("(.+?)"`,
		`\b(?:t|tb|b|f|T\(\))\.Skip(?:f|Now)?\(|^\s*[FPX](?:It|Describe|Context)\(`,
		`^\s*(?:\} else )?if .*\{\s*(?://.*\s*)*[\w.()]+\.Skip(?:f|Now)?\(`)
	pythonDialect = newDialect(
		`^(?:[ \t]*@.*\n)*[ \t]*(?:async )?def (test\w*)`,
		`\b(?:pytest|mark)\.(?:skip|skipif|xfail|importorskip)\b|@(?:unittest\.)?(?:skip|skipIf|skipUnless|expectedFailure)\b|\.skipTest\(|\bSkipTest\b|\b__test__ *= *False`,
		`\.(?:skipif|importorskip)\b|@(?:unittest\.)?skip(?:If|Unless)\b|^\s*(?:if|elif|except)\b.*:\s*(?:#.*\s*)*(?:pytest\.(?:skip|xfail)|self\.skipTest|raise [\w.]*SkipTest)\(`+
			`|\bmark\.xfail\(\s*(?:condition *=|(?:not )?[\w.]+(?:[,(]| [=!<>]))`)
	rustDialect = newDialect(
		`^(?:[ \t]*#\[.*\n)*?[ \t]*#\[(?:\w+::)?(?:test|rstest)\b.*\]\s+(?:#\[.*\s+)*.*?\bfn (\w+)`,
		`#\[ignore\b|#\[cfg_attr\(.*\bignore\b|#!?\[cfg\((?:any\(\)|false|FALSE)\)\]|`+gatedRustTest,
		`#\[cfg_attr\(.*\bignore\b|`+gatedRustTest)
	// annotationDialect covers Java, Kotlin, C#, PHP and Swift.
	annotationDialect = newDialect(
		`^[ \t]*(?:@(?:Parameterized|Repeated)?Test\b(?:\(.*\))?|#?\[(?:Fact|Theory|Test|TestCase|TestMethod)\b.*\])\s+(?:[#@\[].*\s+)*.*?(?:`+"`(.+)`"+`|(\w+))\s*\(`+
			`|^[ \t]*(?:public )?(?:function|func) (test\w+)\(|^[ \t]*(?:it|test)\(`+quotedNamePattern,
		`@(?:Disabled\w*|Ignore)\b|\[Ignore\b|\bSkip\s*=\s*"|\bAssert\.Ignore\(|@Test\(.*enabled\s*=\s*false|markTest(?:Skipped|Incomplete)\(|\bXCTSkip`,
		`@Disabled(?:On|If|For)|\bXCTSkip(?:If|Unless)`)
	cppDialect = newDialect(
		`^TEST(?:_[FP])?\((.+)\)|^TEST_CASE\("(.+?)"`,
		`\bGTEST_SKIP\b|\bDISABLED_`,
		`^\s*if .*\s*GTEST_SKIP\b`)
	// stringNameDialect covers the languages in which a test is named by a string: JavaScript, Ruby, Elixir, Dart and Bats.
	stringNameDialect = newDialect(
		`^[ \t]*(?:(?:await )?(?:t\.)?[xf]?(?:it|test|testWidgets|specify|scenario)(?:\.each\(\[\n(?s:.*?)^[ \t]*\].*?\)|\.\w+(?:\(.*?\))?)*|Deno\.test|@test)[( ]\s*`+
			quotedNamePattern+`\s*(?:,|\)|do|\{)|^[ \t]*def (test_\w+)`,
		`\b(?:it|test|describe|suite|context|this|t)(?:\.concurrent)?\.(?:skip|only|fixme|skipIf)\b|^\s*[xf](?:it|test|describe|context)[( ]\s*["'`+"`"+`]`+
			`|^\s*(?:it|test|describe|context)\b.*(?:\b(?:skip|todo):\s*(?:true|["'])|:skip\b)|^\s*(?:skip|pending)(?:$|[ (]["'])|@(?:module)?tag :skip\b`,
		`\.skipIf\b|^\s*if .*\s*(?:return )?(?:this|t|test)\.skip\(|[?:] *(?:it|test|describe)\.skip\b`)
)

func detectDialect(file string) dialect {
	switch strings.ToLower(path.Ext(file)) {
	case ".go":
		return goDialect()
	case ".py":
		return pythonDialect()
	case ".rs":
		return rustDialect()
	case ".java", ".kt", ".groovy", ".cs", ".php", ".swift":
		return annotationDialect()
	case ".c", ".cc", ".cpp", ".cxx":
		return cppDialect()
	}
	return stringNameDialect()
}
