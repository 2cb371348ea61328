package detect

import (
	"slices"
	"testing"
	"testing/fstest"
)

func newNpmProject(manifest, dependency string) fstest.MapFS {
	return fstest.MapFS{
		"package.json":      {Data: []byte(`{` + manifest + `}`)},
		"package-lock.json": {Data: []byte(`{"packages": {"": {}, ` + dependency + `}}`)},
	}
}

func TestWorkspace_SetsSetupInputsOnlyWhereCertain(t *testing.T) {
	const scripts, ordinary = `"scripts": {"test": "jest"}`, `"node_modules/a": {"resolved": "https://registry.example/a.tgz"}`
	detected := Workspace(newNpmProject(scripts, ordinary))
	for name, c := range map[string]struct {
		files    fstest.MapFS
		expected []string
	}{
		"plain npm":              {newNpmProject(scripts, ordinary), npmSetupInputs},
		"self-contained script":  {newNpmProject(scripts, `"node_modules/esbuild": {"hasInstallScript": true}`), npmSetupInputs},
		"prepare script":         {newNpmProject(`"scripts": {"test": "jest", "prepare": "tsc"}`, ordinary), nil},
		"workspaces":             {newNpmProject(scripts+`, "workspaces": ["a"]`, ordinary), nil},
		"dependency with script": {newNpmProject(scripts, `"node_modules/@prisma/client": {"hasInstallScript": true}`), nil},
		"linked dependency":      {newNpmProject(scripts, `"node_modules/a": {"link": true}`), nil},
		"local archive":          {newNpmProject(scripts, `"node_modules/a": {"resolved": "file:a.tgz"}`), nil},
		"no lock file":           {fstest.MapFS{"package.json": {Data: []byte(`{` + scripts + `}`)}}, nil},
	} {
		if actual := Workspace(c.files).SetupInputs; !slices.Equal(actual, c.expected) {
			t.Errorf("%s: got %q, expected %q", name, actual, c.expected)
		}
		if actual := SetupInputsCover(detected, c.files); actual != (c.expected != nil) {
			t.Errorf("%s: SetupInputsCover is %t after a change from plain npm", name, actual)
		}
	}
	if actual := Workspace(fstest.MapFS{"go.mod": {}}).SetupInputs; !slices.Equal(actual, goSetupInputs) {
		t.Errorf("Go: got %q", actual)
	}
}
