package execpath

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

var testProduct = Product{Name: "Tool", Command: "tool", Package: "@acme/tool", NativeGlob: "tool-%s/tool"}

func writeExecutable(t *testing.T, path, content string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o700)); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestFind_GrantsReadOnProgramAndAbsoluteFileArguments(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	t.Chdir(dir)
	interpreter, script := writeExecutable(t, dir+"/interpreter", ""), writeExecutable(t, dir+"/script", "")

	program, err := Find([]string{"interpreter", script, "script", dir, dir + "/missing"})

	if expected := []string{interpreter, script}; err != nil || program.Argv[0] != interpreter || !slices.Equal(program.ReadPaths, expected) {
		t.Errorf("got %+v and %v, expected the ReadPaths %q", program, err, expected)
	}
}

func TestLookupError_NamesTheFix(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	_, findErr := Find([]string{"tool"})
	_, locateErr := testProduct.Locate(nil)
	for expected, err := range map[string]error{"agent.command": findErr, "npm install -g @acme/tool": locateErr} {
		if !strings.Contains(fmt.Sprint(err), expected) {
			t.Errorf("got %v, expected %q", err, expected)
		}
	}
}

func TestLocate_PrefersNativeBinaryToNPMWrapper(t *testing.T) {
	platformPackage := "tool-" + runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	for installation, scope := range map[string]string{"local": "..", "global": "node_modules/@acme"} {
		root, err := filepath.EvalSymlinks(t.TempDir())
		packageDir, link := filepath.Join(root, "node_modules", testProduct.Package), filepath.Join(root, "tool")
		if err := errors.Join(err, os.Symlink(writeExecutable(t, packageDir+"/wrapper.js", ""), link)); err != nil {
			t.Fatal(err)
		}
		if p, err := testProduct.Locate([]string{link}); err != nil || p.Argv[0] != link || !slices.Contains(p.ReadPaths, packageDir) {
			t.Errorf("%s: got %+v and %v, expected the wrapper and its package", installation, p, err)
		}
		native := writeExecutable(t, filepath.Join(packageDir, scope, platformPackage, "tool"), "")
		if p, err := testProduct.Locate([]string{link}); err != nil || p.Argv[0] != native || !slices.Contains(p.ReadPaths, native) {
			t.Errorf("%s: got %+v and %v, expected %s", installation, p, err, native)
		}
	}
}

func TestIsWrapper_IsFalseOnlyForTheNativeProgram(t *testing.T) {
	for _, c := range []struct {
		name, content string
		expected      bool
	}{{"tool", "\x7fELF", false}, {"tool", "#!/bin/sh", true}, {"launcher", "\x7fELF", true}} {
		if actual := testProduct.IsWrapper([]string{writeExecutable(t, filepath.Join(t.TempDir(), c.name), c.content)}); actual != c.expected {
			t.Errorf("%s with the content %q: got %t, expected %t", c.name, c.content, actual, c.expected)
		}
	}
}
