//go:build unix

package sandbox

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/drover/drover/internal/testenv"
)

func TestRun_PassesOnlyAllowedVariables(t *testing.T) {
	forEachMethodAndOff(t, func(f *fixture) {
		f.Setenv("HOME", f.createDir("user"))
		for name, value := range map[string]string{
			"GH_TOKEN": "secret", "PIP_INDEX_URL": "https://me:secret@pip.example/", "LC_TIME": "C", "PASSED": "yes",
			"GOENV": f.createFile("goenv", "GOFLAGS=-trimpath\nGOAUTH=secret\n"), "GOPROXY": "https://go.example,direct",
			"SSL_CERT_FILE": f.createFile("user/ca.pem", "bundle"), "TZ": "UTC", "GOFLAGS": "",
		} {
			f.Setenv(name, value)
			if value == "" {
				f.requireNoError(os.Unsetenv(name))
			}
		}
		f.options.PassEnv = []string{"PASSED"}
		f.command.Env = []string{"TZ=Asia/Tokyo"}
		f.assertOutput(`echo $LC_TIME $PASSED $TZ $GOPROXY $GOFLAGS $PIP_INDEX_URL $(cat "$SSL_CERT_FILE")`,
			"C yes Asia/Tokyo https://go.example,direct -trimpath -modcacherw https://pip.example/ bundle")
		f.assertOutput(`echo $HOME $GOCACHE`, f.command.Home+" "+f.path("state/cache/go-build"))
		if env := f.assertSucceeds("env"); strings.Contains(env, "secret") {
			f.Errorf("a secret was passed on:\n%s", env)
		}
	})
}

func TestRun_SupportsVersionManagerShims(t *testing.T) {
	forEachMethod(t, func(f *fixture) {
		f.Setenv("HOME", f.createDir("user"))
		f.Setenv("ASDF_DATA_DIR", "")
		f.requireNoError(os.Unsetenv("ASDF_DATA_DIR"))
		f.createFile("user/.tool-versions", "1.2\n")
		f.createFile("user/.asdf/installs/1.2/tool", "#!/bin/sh\necho 1.2")
		f.createFile("user/.asdf/shims/by-home", "#!/bin/sh\nexec $HOME/.asdf/installs/$(cat $HOME/.tool-versions)/tool")
		f.createFile("user/.asdf/shims/by-variable", "#!/bin/sh\nexec $ASDF_DATA_DIR/installs/1.2/tool")
		f.createFile("user/conda/conda-meta/history", "")
		f.createFile("user/conda/etc/version", "1.2")
		f.createSymlink("user/.local/bin/linked", f.createFile("user/conda/bin/tool", "#!/bin/sh\ncat "+f.path("user/conda/etc/version")))
		f.createFile("user/"+miseConfig, "[tools]\nnode = '22'\n[env]\nGITHUB_TOKEN = 'secret'\n")
		f.prependToPath("user/.asdf/shims", "user/.local/bin")

		f.assertOutput(`echo $(by-home; by-variable; linked; echo; cat "$HOME/`+miseConfig+`")`, "1.2 1.2 1.2 [tools] node = '22'")
		f.assertFails(`echo x >"$HOME/.asdf/shims/by-home"`)
	})
}

func TestRun_BuildsAndTestsSampleProjects(t *testing.T) {
	testenv.SkipIfShort(t)
	// An empty cache would compile the standard library, which costs more than all other tests of the package. The cache
	// that built this test has it.
	output, err := exec.Command(testenv.RequireProgram(t, "go"), "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	goCache := strings.TrimSpace(string(output))
	for program, project := range map[string]struct {
		files            map[string]string
		script, expected string
	}{
		"git": {nil, `git init -q . 2>/dev/null; echo x >f; git add f; git commit -qm first; git log --format=%an`, "drover"},
		"go": {map[string]string{
			"go.mod":    "module example\n",
			"a_test.go": "package a\nimport \"testing\"\nfunc TestA(t *testing.T) { t.TempDir() }\n",
		}, `go test -vet=off -count=1 .`, "ok"},
		"npm": {map[string]string{
			"package.json":     `{"scripts": {"test": "node -p \"require('dep')\""}, "dependencies": {"dep": "file:dep"}}`,
			"dep/package.json": `{"name": "dep", "version": "1.0.0"}`,
			"dep/index.js":     `module.exports = "loaded"`,
			".npmrc":           "offline=true\naudit=false\nupdate-notifier=false\n",
			"package-lock.json": `{"lockfileVersion": 3, "packages": {"": {"dependencies": {"dep": "file:dep"}},
				"dep": {"version": "1.0.0"}, "node_modules/dep": {"resolved": "dep", "link": true}}}`,
		}, `npm ci && npm test`, "loaded"},
		"python3": {map[string]string{"test_a.py": `
import multiprocessing, socket, unittest
class A(unittest.TestCase):
    def test_pool(self):
        socket.gethostbyname("localhost")
        with multiprocessing.Pool(1) as pool, multiprocessing.Manager():
            self.assertEqual(pool.map(abs, [-1]), [1])
`}, `python3 -m venv --without-pip venv && venv/bin/python -m unittest`, "OK"},
	} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			path := testenv.RequireProgram(t, program)
			forEachMethod(t, func(f *fixture) {
				f.command.WritePaths, f.command.Env = []string{goCache}, []string{"GOCACHE=" + goCache}
				for name, content := range project.files {
					f.createFile("state/work/"+name, content)
				}
				output := f.assertSucceeds(program + `() { "` + path + `" "$@"; }; ` + project.script)
				if !strings.Contains(output, project.expected) {
					f.Errorf("expected %q in the output:\n%s", project.expected, output)
				}
			})
		})
	}
}
