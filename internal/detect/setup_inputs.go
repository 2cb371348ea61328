package detect

import (
	"encoding/json"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/drover/drover/internal/config"
)

const (
	goSetup  = "go mod download"
	npmSetup = "npm ci --no-audit --no-fund"
)

var (
	goSetupInputs  = []string{"**/go.mod", "**/go.sum", "go.work", "go.work.sum"}
	npmSetupInputs = []string{"package.json", "package-lock.json", "npm-shrinkwrap.json", ".npmrc", "binding.gyp"}
	// npmInstallScripts are the project's own scripts that `npm ci` runs. They can read any file.
	npmInstallScripts = []string{"preinstall", "install", "postinstall", "prepublish", "preprepare", "prepare", "postprepare", "dependencies"}
	// selfContainedPackages have install scripts that only fetch or build the package's own binary, or print a notice.
	selfContainedPackages = []string{"esbuild", "fsevents", "core-js", "core-js-pure", "unrs-resolver"}
)

// maxLockFileBytes is the maximum number of bytes read from a lock file.
const maxLockFileBytes = 64 << 20

// inferSetupInputs returns globs for all files that setup reads, or nil unless the inputs of each command in setup are
// known.
func inferSetupInputs(t projectFS, setup string) (inputs []string) {
	for command := range strings.SplitSeq(setup, " && ") {
		switch {
		case command == goSetup:
			inputs = append(inputs, goSetupInputs...)
		case command == npmSetup && npmReadsOnlyManifests(t):
			inputs = append(inputs, npmSetupInputs...)
		default:
			return nil
		}
	}
	return inputs
}

// SetupInputsCover reports whether w.SetupInputs is still complete for the project at the root of fsys. It returns false
// if w.SetupInputs includes the list that Workspace returns for `npm ci`, and the project now has an install script or a
// local dependency.
func SetupInputsCover(w config.Workspace, fsys fs.FS) bool {
	detected := slices.Equal(w.SetupInputs, npmSetupInputs) || slices.Equal(w.SetupInputs, slices.Concat(goSetupInputs, npmSetupInputs))
	return !detected || npmReadsOnlyManifests(projectFS{fsys})
}

func npmReadsOnlyManifests(t projectFS) bool {
	var project struct {
		Scripts    map[string]json.RawMessage
		Workspaces json.RawMessage
	}
	var lock struct {
		Packages map[string]struct {
			Resolved               string
			Link, HasInstallScript bool
		}
	}
	lockFile := "package-lock.json"
	if t.hasAnyFile("npm-shrinkwrap.json") {
		lockFile = "npm-shrinkwrap.json"
	}
	// A version 1 lock file has no "packages" field, and does not record which dependencies have install scripts.
	if json.Unmarshal([]byte(t.readText("package.json")), &project) != nil || json.Unmarshal([]byte(t.readLimited(lockFile, maxLockFileBytes)), &lock) != nil || lock.Packages == nil {
		return false
	}
	if project.Workspaces != nil || t.hasAnyFile("binding.gyp") || slices.ContainsFunc(npmInstallScripts, func(name string) bool { return project.Scripts[name] != nil }) {
		return false
	}
	for location, dependency := range lock.Packages {
		isSelfContained := path.Base(path.Dir(location)) == "node_modules" && slices.Contains(selfContainedPackages, path.Base(location))
		isRemoteArchive := dependency.Resolved == "" || strings.HasPrefix(dependency.Resolved, "http")
		if dependency.Link || !isRemoteArchive || dependency.HasInstallScript && !isSelfContained {
			return false
		}
	}
	return true
}
