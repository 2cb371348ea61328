//go:build unix

package sandbox

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestRun_AllowsWritesOnlyToGrantedPaths(t *testing.T) {
	forEachMethod(t, func(f *fixture) {
		f.Setenv("HOME", f.createDir("user"))
		f.createDir("user/shared")
		f.options.WritablePaths = []string{"~/shared"}
		f.command.WritePaths = []string{f.createFile("state/login.json", "old"), f.path("missing")}
		f.command.ReadPaths = []string{f.createFile("state/prompt", "prompt"), f.createDir("reference")}
		outsideFile := f.createFile("outside/kept", "kept")

		f.assertSucceeds(`mkdir a b; echo x >a/f; ln a/f b/g; mv a b; echo x >/dev/null; echo x >/dev/stderr
			for d in "$HOME" "$TMPDIR" "$ROOT/state/cache" "$ROOT/user/shared"; do echo x >"$d/f"; done
			echo new >"$ROOT/state/login.json"`)
		f.assertOutput(`cat "$ROOT/state/prompt" "$ROOT/state/login.json"`, "promptnew")
		f.assertFails(`echo x >"$ROOT/state/prompt"`)
		f.assertFails(`echo x >"$ROOT/reference/new"`)
		f.assertFails(`echo x >"$ROOT/outside/new"`)
		f.assertFails(`rm "$ROOT/outside/kept"`)
		f.assertFails(`ln -s "$ROOT/outside/kept" link; echo x >link`)
		f.assertFails(`ln "$ROOT/outside/kept" hard`)
		if text, _ := os.ReadFile(outsideFile); string(text) != "kept" || !exists(f.path("user/shared/f")) {
			f.Errorf("the file outside contains %q, or a granted write was lost", text)
		}
	})
}

func TestRun_DeniesReadingSecrets(t *testing.T) {
	forEachMethod(t, func(f *fixture) {
		f.Setenv("HOME", f.createDir("user"))
		secrets := []string{
			"user/.ssh/id", "user/.gitconfig", "user/.git-credentials", "user/.netrc", "user/.config/gh/hosts.yml",
			"user/.cargo/credentials.toml", "user/.unknown-login", "user/.local/share/app/token",
			"user/.config/gcloud/credentials.db", "tools/codex/auth.json",
			"state/drover.db", "tools/src/checkout/.env", "project/.env", "elsewhere/file",
		}
		for _, name := range secrets {
			f.createFile(name, "secret")
		}
		f.createFile("user/.config/app/settings", "settings")
		for _, name := range []string{"user/a", "user/.cargo/bin/b", "user/.local/bin/c", "tools/src/d", "project/bin/e"} {
			f.createFile(name, "#!/bin/sh\necho ran")
		}
		f.createSymlink("tools/f", "src/d")
		f.createSymlink("tools/shortcut", "src/checkout")
		f.prependToPath("user", "user/.cargo/bin", "user/.local/bin", "tools", "project/bin", "tools/src/checkout")
		f.options.HiddenPaths = append(f.options.HiddenPaths, f.path("tools/shortcut"))
		f.options.WritablePaths = []string{"~/.config", filepath.Dir(f.createFile("user/.claude/.credentials.json", "opened"))}
		f.Setenv("CODEX_HOME", f.path("tools/codex"))
		f.assertOutput(`cat "$ROOT/user/.claude/.credentials.json"`, "opened")

		f.assertOutput(`echo $(a; b; c; "$ROOT/tools/src/d"; e; f; cat "$ROOT/user/.config/app/settings")`, "ran ran ran ran ran ran settings")
		f.assertOutput(`for name in tools/shortcut/.env `+strings.Join(secrets, " ")+`; do if cat "$ROOT/$name" 2>/dev/null; then echo " in $name"; fi; done`, "")
		_, _ = f.runScript(`mkdir "$ROOT/user/.config/git"`) // in a private /tmp this succeeds, to no effect
		if exists(f.path("user/.config/git")) {
			f.Error("the program created the git config directory")
		}
		if path := f.assertSucceeds(`echo "$PATH"`); strings.Contains(path, "checkout") {
			f.Errorf("a hidden directory is on PATH: %s", path)
		}
	})
}

func TestBuildPolicy_ExcludesSystemSecrets(t *testing.T) {
	h, err := inspectHost(Options{})
	if err != nil {
		t.Fatal(err)
	}
	secrets := resolvePaths(append(h.joinHome("."), "/etc/shadow", "/etc/ssh", "/etc/gitconfig", "/run/secrets"))
	for _, g := range h.buildPolicy(Command{Dir: t.TempDir(), Home: t.TempDir()}, spec{Program: "/bin/sh"}).Grants {
		for _, secret := range secrets {
			if exists(secret) && isWithin(secret, g.Path) {
				t.Errorf("the grant on %s covers %s", g.Path, secret)
			}
		}
	}
}

func TestRun_ResolvesSymlinkedPaths(t *testing.T) {
	forEachMethod(t, func(f *fixture) {
		f.createSymlink("one", "two")
		f.createSymlink("two", f.path("state"))
		f.command.Dir = f.path("one/work")
		f.command.ReadPaths = []string{f.createSymlink("bundle", f.createFile("odd \xff\"name", "text"))}
		f.assertOutput(`cat "$ROOT/bundle" >"$ROOT/one/work/copy"; cat copy`, "text")
	})
}

func TestRun_GrantsReadOnProgramInstallation(t *testing.T) {
	forEachMethod(t, func(f *fixture) {
		data := f.createFile("npm/node_modules/dependency/data", "data")
		program := f.createSymlink("bin/tool", f.createFile("npm/node_modules/tool/bin/run", "#!/bin/sh\ncat \"$1\""))
		if output, err := f.runCommand(f.Context(), program, data); output != "data" || err != nil {
			f.Errorf("got %q, %v", output, err)
		}
	})
}

func TestRun_DoesNotGrantWorkspaceSymlinkTargets(t *testing.T) {
	forEachMethod(t, func(f *fixture) {
		f.createSymlink("state/work/check", f.createFile("outside/private", "#!/bin/sh\necho private"))
		if output, err := f.runCommand(f.Context(), "./check"); err == nil {
			f.Errorf("a file outside ran, and printed %q", output)
		}
		f.command.ReadPaths = []string{f.createSymlink("state/home/prompt", f.path("outside/private"))}
		f.assertFails(`cat "$HOME/prompt"`)
	})
}

func TestPopulateHome_DoesNotFollowSymlinks(t *testing.T) {
	forEachMethod(t, func(f *fixture) {
		f.Setenv("HOME", f.createDir("user"))
		f.createDir("user/.local/lib")
		f.createSymlink("state/home/.local", f.createDir("outside"))
		_, _ = f.runScript("true")
		if entries, _ := os.ReadDir(f.path("outside")); len(entries) > 0 {
			f.Errorf("%s was made outside the home", entries[0].Name())
		}
	})
}

func TestRemoveAll_RemovesUnwritableDirsWithoutFollowingSymlinks(t *testing.T) {
	forMethods(t, []method{unconfined}, func(f *fixture) {
		f.createFile("tree/a/b/file", "")
		outsideFile := f.createFile("outside/kept", "")
		f.createSymlink("tree/a/link", f.path("outside"))
		f.requireNoError(os.Chmod(f.path("outside"), 0o750))
		for _, name := range []string{"tree/a/b", "tree/a", "tree"} {
			f.requireNoError(os.Chmod(f.path(name), 0))
		}
		f.requireNoError(RemoveAll(f.path("tree")))
		f.requireNoError(RemoveAll(f.path("tree")))
		info, err := os.Stat(f.path("outside"))
		f.requireNoError(err)
		if exists(f.path("tree")) || !exists(outsideFile) || info.Mode().Perm() != 0o750 {
			f.Errorf("tree exists: %t; outside has its file: %t, and mode %v", exists(f.path("tree")), exists(outsideFile), info.Mode())
		}
	})
}

func TestProbe_ValidatesMethodAndOptions(t *testing.T) {
	if description, err := New(Options{Off: true}).Probe(t.Context()); description != "off" || err != nil {
		t.Errorf("off: got %q, %v", description, err)
	}
	for _, candidates := range [][]method{nil, {unconfined}} {
		if _, err := findWorkingMethod(candidates); err == nil || !strings.Contains(err.Error(), `sandbox.mode = "off"`) {
			t.Errorf("%v: got %v, expected an error that names sandbox.mode", candidates, err)
		}
	}
	forEachMethod(t, func(f *fixture) {
		if m, err := findWorkingMethod([]method{unconfined, f.method}); m != f.method || err != nil {
			f.Errorf("got %v, %v, expected the first working method", m, err)
		}
		for _, path := range []string{"relative", "~other/x", f.path("missing")} {
			_, err := New(Options{WritablePaths: []string{path}}).Probe(f.Context())
			if err == nil || !strings.Contains(err.Error(), "sandbox.writable") {
				f.Errorf("writable %q: got %v", path, err)
			}
		}
	})
}
