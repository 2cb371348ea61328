package guard

import (
	"path"
	"slices"
	"strings"

	"github.com/drover/drover/internal/lazyregexp"
)

var (
	testDirectory = lazyregexp.Regexp(`(?i)^(?:.*?/)??(?:tests?|specs?|__tests__|e2e|[^/]*\.tests)/`)
	testAffix     = lazyregexp.Regexp(`^test_|^tests?$|[._](?:test|unittest|spec|e2e-spec|cy)$|(?:Tests?|Spec)$`)
	// excludedPath matches the directories and names that runners skip by default or by convention.
	excludedPath = lazyregexp.Regexp(`(?:^|/)(?:\.|_[^_]|(?:node_modules|vendor|testdata|fixtures|__fixtures__|build|dist|venv|disabled|skip|skipped)/)`)
	// platformSuffix matches the implicit build constraint in a Go file's name.
	platformSuffix = lazyregexp.Regexp(`(?:_(?:aix|android|darwin|dragonfly|freebsd|illumos|ios|js|linux|netbsd|openbsd|plan9|solaris|wasip1|windows|zos|` +
		`386|amd64|arm|arm64|loong64|mips\w*|ppc64\w*|riscv64|s390x|wasm))+_test\.go$`)
	buildConstraint = lazyregexp.Regexp(`(?m)^//(?:go:build| ?\+build) .*`)
	unsatisfiedTag  = lazyregexp.Regexp(`\b(?:ignore|never)\b`)
	// collectionHook matches a top-level Python statement, with its indented lines, that selects tests or sets their results.
	collectionHook = lazyregexp.Regexp(`(?m)^(?:(?:async )?def (?:load_tests|pytest_(?:collect\w*|ignore_collect|pycollect_\w+|runtest\w*|pyfunc_call|` +
		`sessionfinish|cmdline_main|itemcollected|make_collect_report|report_teststatus))\b|(?:if .*:\n[ \t]+)?collect_ignore|[ \t]+config\.(?:args|option\.(?:keyword|markexpr|ignore\w*|deselect|collectonly))\b[^=\n]*(?:= |\.append)).*\n?(?:[ \t)\]].*\n?|\n)*`)
	testMain = lazyregexp.Regexp(`(?ms)^func TestMain\(.*?^\}`)
	// usesTestRunner matches a TestMain that runs the tests, or passes them to a function.
	usesTestRunner = lazyregexp.Regexp(`\.Run\(\)|[(, ]m[,)]`)
	collectedClass = lazyregexp.Regexp(`(?m)^class (?:Test\w*|\w+\(.*Test.*\))`)
	pythonClass    = lazyregexp.Regexp(`(?m)^class `)
	testAttribute  = lazyregexp.Regexp(`#\[cfg\(test\)\]`)
	gatedAttribute = lazyregexp.Regexp(`#\[cfg\(all\(test,`)
	testModule     = lazyregexp.Regexp(`(?m)^\s*#\[cfg\(test\)\]\s*(?:pub )?mod \w+;|^mod tests?;`)
)

// namingConvention contains the parts of a path that a test runner's discovery patterns can depend on.
type namingConvention struct{ directory, affix, extension, exclusion string }

func getNamingConvention(file string) namingConvention {
	extension := path.Ext(file)
	convention := namingConvention{
		directory: testDirectory().FindString(file),
		affix:     testAffix().FindString(strings.TrimSuffix(path.Base(file), extension)),
		extension: extension,
		exclusion: strings.Join(excludedPath().FindAllString(file, -1), ""),
	}
	switch {
	case extension == ".go": // go test visits every directory
		convention.directory, convention.exclusion = "", convention.exclusion+platformSuffix().FindString(file)
	case extension == ".rs" && convention.directory == "": // a module is compiled wherever it is declared
		convention.affix = ""
	case convention.affix == "" && convention.directory != "": // a runner that takes a whole directory may not descend
		convention.directory = path.Dir(file)
	}
	return convention
}

// isStillDiscovered reports whether a runner that finds tests in oldPath is expected to find them in newPath.
func (d Diff) isStillDiscovered(oldPath, newPath string) bool {
	before, after := getNamingConvention(oldPath), getNamingConvention(newPath)
	if before == after {
		return true
	}
	if !mayContainTests(newPath) || after.exclusion != "" && after.exclusion != before.exclusion || after.affix == "" && before.affix != "" {
		return false
	}
	return len(d.Base.findFiles(func(file string) bool { return path.Ext(file) == after.extension && getNamingConvention(file) == after })) > 0
}

// inspectDiscovery finds the changes after which a runner no longer collects tests that still exist.
func (d Diff) inspectDiscovery(f File) []Violation {
	isTestFile := mayContainTests(f.OldPath) && (len(parseTests(f.OldPath, f.Old)) > 0 || hasTestName(f.OldPath) ||
		IsTest(f.OldPath) && !isSource(f.Path))
	switch {
	case f.Path == "":
	case f.Path != f.OldPath && isTestFile && !d.isStillDiscovered(f.OldPath, f.Path):
		return []Violation{f.NewViolation(TestsRemoved, "the test runner may not find it under this name")}
	case path.Base(f.Path) == "go.mod" && f.Path != f.OldPath && d.hasGoTestsUnder(path.Dir(f.Path)):
		return []Violation{f.NewViolation(TestsSkipped, "a new module takes tests out of the enclosing one")}
	case f.OldPath == "" && strings.HasSuffix(f.Path, "_test.go") && (buildConstraint().MatchString(f.New) || platformSuffix().MatchString(f.Path)) && d.receivesMovedTests(f):
		return []Violation{f.NewViolation(TestsSkipped, "existing tests move under a build constraint")}
	default:
		if reason := findDeselection(f); reason != "" {
			return []Violation{f.NewViolation(TestsSkipped, reason)}
		}
	}
	return nil
}

// receivesMovedTests reports whether f declares a test that an unconstrained Go file of the same package had.
func (d Diff) receivesMovedTests(f File) bool {
	tests := parseTests(f.Path, f.New)
	return slices.ContainsFunc(d.Files, func(other File) bool {
		return path.Dir(other.OldPath) == path.Dir(f.Path) && !buildConstraint().MatchString(other.Old) && !platformSuffix().MatchString(other.OldPath) &&
			len(subtractTests(tests, parseTests(other.OldPath, other.Old))) < len(tests)
	})
}

func (d Diff) hasGoTestsUnder(directory string) bool {
	return len(d.Base.findFiles(func(file string) bool {
		return strings.HasPrefix(file, directory+"/") && strings.HasSuffix(file, "_test.go")
	})) > 0
}

// findDeselection describes how the new content of f deselects tests, or returns "".
func findDeselection(f File) string {
	switch extension := path.Ext(f.Path); {
	case !mayContainTests(f.Path):
	case extension == ".go":
		if constraint := buildConstraint().FindString(f.New); constraint != "" && !slices.Contains(buildConstraint().FindAllString(f.Old, -1), constraint) &&
			(f.OldPath != "" || unsatisfiedTag().MatchString(constraint)) {
			return "a build constraint"
		}
		if body := testMain().FindString(f.New); body != "" && body != testMain().FindString(f.Old) && !usesTestRunner().MatchString(body) {
			return "a TestMain that does not run the tests"
		}
	case extension == ".py":
		if slices.ContainsFunc(collectionHook().FindAllString(f.New, -1), func(hook string) bool {
			return !slices.ContainsFunc(collectionHook().FindAllString(f.Old, -1), func(old string) bool { return strings.TrimSpace(old) == strings.TrimSpace(hook) })
		}) {
			return "a collection hook"
		}
		if lostCount := -f.countMatchDelta(collectedClass()); lostCount > 0 && lostCount > -f.countMatchDelta(pythonClass()) {
			return "a class that is no longer collected"
		}
	case extension == ".rs" && (f.countMatchDelta(testModule()) < 0 || f.countMatchDelta(testAttribute()) < 0 && f.countMatchDelta(gatedAttribute()) > 0):
		return "a test module that is no longer compiled"
	}
	return ""
}

// isCollectable reports whether test runners collect tests from a new file with this name by default.
func isCollectable(file string) bool {
	convention := getNamingConvention(file)
	needsAffix := convention.extension == ".go" || convention.extension == ".py"
	return !excludedPath().MatchString(file) && (convention.affix != "" || !needsAffix)
}
