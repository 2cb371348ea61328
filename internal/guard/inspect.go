package guard

import (
	"cmp"
	"path"
	"regexp"
	"strings"
)

// File is one file in a job's diff.
type File struct {
	// OldPath is empty for a new file, and Path for a deleted one.
	OldPath, Path string
	// OldID and ID identify its content and mode.
	OldID, ID string
	// Old and New are the file's text if NeedsText is true. Otherwise New is the first PrefixBytes of the file.
	Old, New string
	// Truncated is set if NeedsText is true and the text is only a prefix of the file.
	Truncated bool
	// Size is the length of the new content as git stores it, in bytes.
	Size int64
}

// PrefixBytes is the number of bytes read from a file whose complete text is not needed.
const PrefixBytes = 8 << 10

// countMatchDelta returns how many more matches of pattern the new text has than the old.
func (f File) countMatchDelta(pattern *regexp.Regexp) int {
	return countMatches(pattern, f.New) - countMatches(pattern, f.Old)
}

func countMatches(pattern *regexp.Regexp, text string) int {
	return len(pattern.FindAllStringIndex(text, -1))
}

// Name returns f.Path, or f.OldPath for a deleted file.
func (f File) Name() string { return cmp.Or(f.Path, f.OldPath) }

// NeedsText reports whether Inspect reads the file, and not just its path.
func (f File) NeedsText() bool {
	return mayContainTests(f.OldPath) || mayContainTests(f.Path) || manifestPaths.match(f.Name()) || checkSettings.match(f.Name())
}

// NewViolation returns a violation of the given kind for the current version of f.
func (f File) NewViolation(kind Kind, detail string) Violation {
	return Violation{Kind: kind, Path: f.Name(), Detail: detail, Content: cmp.Or(f.ID, "was "+f.OldID)}
}

// Inspect applies every guard except the secret scan to a job's diff. commands are the project's setup, check and lint
// commands. reviewerFlags are the violations that the reviewer reported.
func Inspect(d Diff, commands []string, reviewerFlags []Violation) []Violation {
	files, checkInputs := d.Files, d.findCheckInputs(commands)
	var violations []Violation
	for _, f := range files {
		// Moving a file out of a guarded path also changes that path.
		matchesEitherPath := func(test func(string) bool) bool {
			return f.Path != "" && test(f.Path) || f.OldPath != "" && test(f.OldPath)
		}
		if f.Path == "" && !d.isMergedIntoOthers(f) {
			violations = append(violations, f.NewViolation(Deletion, ""))
		}
		if f.Truncated && mayContainTests(f.OldPath) {
			violations = append(violations, f.NewViolation(TestsRemoved, "perhaps: it is too large to be read whole"))
		}
		for _, guard := range pathGuards {
			if matchesEitherPath(guard.paths.match) && (guard.kind != Migration || IsCode(f.Name()) && !IsTest(f.Name())) {
				violations = append(violations, f.NewViolation(guard.kind, ""))
			}
		}
		if matchesEitherPath(checkSettings.match) && !isCosmeticEdit(f) || checkInputs[f.Name()] || f.OldPath != "" && checkInputs[f.OldPath] || manifestChangesChecks(f) {
			violations = append(violations, f.NewViolation(CheckScript, ""))
		}
		violations = append(append(violations, d.inspectContent(f)...), d.inspectDiscovery(f)...)
	}
	violations = append(append(violations, d.findCaseConflicts()...), d.inspectTests()...)
	for _, s := range reviewerFlags {
		violations = append(violations, bindReviewerFlag(s, files))
	}
	return violations
}

// bindReviewerFlag binds flag to the content of its file or, if that file is not in files, to the entire diff.
func bindReviewerFlag(flag Violation, files []File) Violation {
	var diffKey strings.Builder
	for _, f := range files {
		if f.Name() == path.Clean(flag.Path) {
			return f.NewViolation(flag.Kind, flag.Detail)
		}
		diffKey.WriteString(f.Name() + "\x00" + f.ID + "\x00")
	}
	flag.Path, flag.Content = "", Fingerprint("", diffKey.String())
	return flag
}
