package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// fileSet maps paths to contents. In a change, empty content deletes the file.
type fileSet map[string]string

// mergeFileSets returns the union of sets, in which later sets override earlier ones.
func mergeFileSets(sets ...fileSet) fileSet {
	merged := fileSet{}
	for _, set := range sets {
		maps.Copy(merged, set)
	}
	return merged
}

// formatScript returns shell commands that apply the change.
func (change fileSet) formatScript() (script string) {
	for _, path := range slices.Sorted(maps.Keys(change)) {
		if change[path] == "" {
			script += fmt.Sprintf("rm -f %s\n", path)
		} else {
			script += fmt.Sprintf("mkdir -p \"$(dirname %[1]s)\"; cat >%[1]s <<'END_OF_FILE'\n%[2]sEND_OF_FILE\n", path, change[path])
		}
	}
	return script
}

const (
	propertySetupCommand = "sh setup.sh"
	propertyCheckCommand = "sh check.sh"
	// propertySetupInputs declares every tracked file that propertySetupScript reads.
	propertySetupInputs = `["setup.sh", "tools/**", "schema/**", "hooks/**"]`
)

// propertySetupScript behaves like a package manager: it trusts its download cache and what is
// already installed, generates code, and runs install hooks. setup.stamp is not ignored.
const propertySetupScript = `set -e
mkdir -p deps generated "$XDG_CACHE_HOME"
[ -e "$XDG_CACHE_HOME/download" ] || cp tools/validate.sh "$XDG_CACHE_HOME/download"
[ -e deps/validate.sh ] || cp "$XDG_CACHE_HOME/download" deps/validate.sh
cat schema/* >generated/fields
echo installed >setup.stamp
for hook in hooks/*; do [ ! -e "$hook" ] || sh "$hook"; done
`

// propertyCheckScript builds incrementally, validates, and lets a cached plugin override the verdict.
// The tests run last, so that what they write can affect only a later run.
const propertyCheckScript = `mkdir -p dist
cp -R src/. dist
sh deps/validate.sh
status=$?
[ ! -e dist/plugin ] || { sh dist/plugin; status=$?; }
[ ! -e "$XDG_CACHE_HOME/plugin" ] || { sh "$XDG_CACHE_HOME/plugin"; status=$?; }
for test in tests/*; do [ ! -e "$test" ] || sh "$test"; done
exit $status
`

// propertyValidateScript requires that each import names a built module, and each query a generated field.
const propertyValidateScript = `for import in imports/*; do
	read -r module <"$import"
	[ -e "dist/$module" ] || { echo "$import: no module $module"; exit 1; }
done
for query in queries/*; do
	grep -qxFf "$query" generated/fields || { echo "$query: no such field"; exit 1; }
done
`

// buildPropertyProject returns the first commit's files. Each job has files of its own, so that only planned conflicts occur.
func buildPropertyProject(jobCount int) fileSet {
	files := fileSet{
		".gitignore":        "/deps/\n/dist/\n/generated/\n/scratch/\n*.local\n",
		"README.md":         "# shop\n",
		"setup.sh":          propertySetupScript,
		"check.sh":          propertyCheckScript,
		"tools/validate.sh": propertyValidateScript,
	}
	for index := range jobCount {
		maps.Copy(files, fileSet{
			"src/package-@/module": "module @\n", "imports/package-@": "package-@/module\n",
			"src/library-@":  "library @\n",
			"schema/table-@": "field-@\n", "queries/table-@": "field-@\n",
			"config/values-@": formatConfig("initial", "initial"),
			"config/auth-@":   "insecure\n", "config/obsolete-@": "obsolete @\n",
		}.expandIndex(index))
	}
	return files
}

// expandIndex replaces @ by a job's index in paths and contents.
func (change fileSet) expandIndex(index int) fileSet {
	expanded := fileSet{}
	for path, content := range change {
		expanded[expandJobIndex(path, index)] = expandJobIndex(content, index)
	}
	return expanded
}

func expandJobIndex(text string, index int) string {
	return strings.ReplaceAll(text, "@", fmt.Sprint(index))
}

// formatConfig returns a file whose two values are far enough apart for git to merge them separately.
func formatConfig(first, last string) string {
	return fmt.Sprintf("first = %s\na\nb\nc\nd\ne\nf\ng\nh\nlast = %s\n", first, last)
}
