package guard

import (
	"encoding/json"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/pelletier/go-toml/v2"

	"github.com/drover/drover/internal/lazyregexp"
)

// Manifest files, of which only some sections affect the checks.
const packageJSON, pyproject = "package.json", "pyproject.toml"

// In TOML each dot can open a nested table, and the decoder does not limit the nesting depth.
const maxManifestBytes, maxDots = 256 << 10, 10_000

// section is a decoded part of a manifest. It is not a struct, because the decoders match field names
// case-insensitively: "Scripts", which npm ignores, would hide a change to "scripts".
type section = map[string]any

// checkToolSections are the sections that belong to test runners and linters.
var checkToolSections = []string{"jest", "mocha", "ava", "eslintConfig", "nyc", "c8", "pytest", "coverage", "ruff"}

var (
	manifestPaths = globs{"**/{package.json,pyproject.toml,setup.cfg,cargo.toml,pom.xml,build.gradle,build.gradle.kts,gradle.properties}"}
	// testDisablingSetting matches the settings with which Cargo, Maven and Gradle leave tests out or ignore their failures.
	testDisablingSetting = lazyregexp.Regexp(`(?m)^\s*(?:autotests|test|doctest|harness|(?:test\.)?enabled)\s*=\s*false|^\s*ignoreFailures\s*=\s*true|\bexcludeTestsMatching\b|` +
		`<(?:skipTests|maven\.test\.skip|testFailureIgnore|maven\.test\.failure\.ignore)>\s*true`)
	checkerSection = lazyregexp.Regexp(`(?m)^\[(?:tool:pytest|flake8|mypy|coverage:).*\n(?:[^\[\n].*\n?|\n)*`)
	// cosmeticLine matches a blank line, a comment, and the version of a pre-commit hook.
	cosmeticLine = lazyregexp.Regexp(`(?m)^[ \t]*(?:(?:#|//) .*|rev: .*)?\n`)
)

// isCosmeticEdit reports whether an edit to a settings file changes only lines that match cosmeticLine.
func isCosmeticEdit(f File) bool {
	return f.Path == f.OldPath && !f.Truncated && f.Old != f.New && cosmeticLine().ReplaceAllString(f.Old, "") == cosmeticLine().ReplaceAllString(f.New, "")
}

// manifestChangesChecks reports whether the change to the manifest f alters what the checks run. A manifest that no
// longer decodes counts as changed: its own tools can read files that exceed the size and depth limits here.
func manifestChangesChecks(f File) bool {
	name := path.Base(f.Name())
	switch {
	case f.OldPath == "" && strings.Contains(f.Path, "/"), f.Old == f.New, !manifestPaths.match(name):
		return false
	case name == "setup.cfg":
		getSections := func(text string) []string {
			return strings.Fields(strings.Join(checkerSection().FindAllString(text, -1), ""))
		}
		return !slices.Equal(getSections(f.Old), getSections(f.New))
	case name != packageJSON && name != pyproject:
		return f.countMatchDelta(testDisablingSetting()) > 0
	}
	before, _ := readManifest(name, f.Old)
	after, readable := readManifest(name, f.New)
	if name == pyproject {
		before, after = getSubsection(before, "tool"), getSubsection(after, "tool")
	}
	return !readable && f.Path != "" || slices.ContainsFunc(checkToolSections, func(key string) bool { return !reflect.DeepEqual(before[key], after[key]) })
}

// readManifest decodes a JSON, TOML or YAML file, by the extension of name.
func readManifest(name, text string) (manifest section, readable bool) {
	var decode func([]byte, any) error
	switch extension := path.Ext(name); {
	case len(text) > maxManifestBytes:
	case extension == ".json":
		decode = json.Unmarshal
	case extension == ".toml" && strings.Count(text, ".") <= maxDots:
		decode = toml.Unmarshal
	case (extension == ".yaml" || extension == ".yml") && strings.Count(text, "[")+strings.Count(text, "{") <= maxDots && !yamlAlias().MatchString(text):
		decode = yaml.Unmarshal
	}
	readable = decode != nil && decode([]byte(text), &manifest) == nil
	return manifest, readable
}

// yamlAlias matches a YAML alias, with which a small file can decode to an exponentially large value.
var yamlAlias = lazyregexp.Regexp(`[-:,\[]\s*\*\w`)

// collectStrings returns the strings in a decoded value, in a stable order.
func collectStrings(value any) (values []string) {
	switch value := value.(type) {
	case string:
		return []string{value}
	case []any:
		for _, element := range value {
			values = append(values, collectStrings(element)...)
		}
	case section:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			values = append(values, collectStrings(value[key])...)
		}
	}
	return values
}

func getSubsection(s section, key string) section {
	inner, _ := s[key].(section)
	return inner
}
