package statedir

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

const testRemote = "https://example.com/acme/shop.git"

func openDir(t *testing.T, stateDir, remote string) *Dir {
	t.Helper()
	d, err := Open(stateDir, remote)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = d.Close() }) // fails if the test has closed d
	return d
}

// simulateCrash releases d's liveness lock and leaves the lock file, as the kernel does for a killed process.
func simulateCrash(t *testing.T, d *Dir) {
	t.Helper()
	if err := d.livenessLock.Close(); err != nil {
		t.Fatal(err)
	}
}

func assertLockFileExists(t *testing.T, d *Dir, expected bool) {
	t.Helper()
	if _, err := os.Stat(d.livenessLock.Path()); errors.Is(err, fs.ErrNotExist) == expected {
		t.Errorf("got the stat error %v for the lock file, expected its existence to be %t", err, expected)
	}
}

func TestResolvePath_IgnoresCredentialsSchemeAndSuffix(t *testing.T) {
	// The name is a literal, because a different one would orphan the state of existing installations.
	expected := filepath.Join("state", "repos", "shop-e0c0b10579")
	for _, remote := range []string{
		testRemote, "https://user:password@example.com/acme/shop.git", "https://token@example.com/acme/shop",
		"https://example.com/acme/shop.git/", "https://example.com/acme/shop?token=secret", "ssh://git@example.com/acme/shop.git",
	} {
		if actual := ResolvePath("state", remote); actual != expected {
			t.Errorf("%s: got %s, expected %s", remote, actual, expected)
		}
	}
}

func TestResolvePath_SeparatesRepositoriesWithEqualNames(t *testing.T) {
	remotesByName := map[string]string{}
	for _, remote := range []string{
		testRemote, "https://example.com/other/shop.git", "https://example.org/acme/shop.git",
		"https://example.com:8443/acme/shop.git", "git@example.com:shop.git", "/srv/git/shop.git",
	} {
		name := filepath.Base(ResolvePath("state", remote))
		if !strings.HasPrefix(name, "shop-") || remotesByName[name] != "" {
			t.Errorf("%s: got %s (also used by %q), expected a unique name with the prefix shop-", remote, name, remotesByName[name])
		}
		remotesByName[name] = remote
	}
}

func TestOpen_AcceptsRepositoryNameLongerThanFileNameLimit(t *testing.T) {
	d := openDir(t, t.TempDir(), "https://example.com/"+strings.Repeat("x", 300))
	assertLockFileExists(t, d, true)
}

func TestOpen_DerivesMachineIDFromStateDirectoryAndRepository(t *testing.T) {
	stateDir := t.TempDir()
	first, second := openDir(t, stateDir, testRemote), openDir(t, stateDir, testRemote)
	if first.Process.Machine != second.Process.Machine || first.Process.ID == second.Process.ID {
		t.Errorf("got %+v and %+v, expected one machine ID and two process IDs", first.Process, second.Process)
	}
	if other := openDir(t, stateDir, "https://example.com/acme/other"); other.Salt != first.Salt || other.Process.Machine == first.Process.Machine {
		t.Errorf("got %+v for another repository, expected the key %s and a machine ID other than %s", other, first.Salt, first.Process.Machine)
	}
	// Another machine has the same path and no key yet.
	if err := os.RemoveAll(stateDir); err != nil {
		t.Fatal(err)
	}
	if actual := openDir(t, stateDir, testRemote).Process.Machine; actual == first.Process.Machine {
		t.Errorf("got the machine ID %s again, expected a new one for a new key", actual)
	}
}

func TestOpen_DeniesAccessToOtherUsers(t *testing.T) {
	stateDir := filepath.Join(t.TempDir(), "state")
	d := openDir(t, stateDir, testRemote)
	for _, path := range []string{stateDir, d.Path, filepath.Join(stateDir, "machine")} {
		info, err := os.Stat(path)
		if err != nil {
			t.Fatal(err)
		}
		if info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s: got the mode %v, expected no group or other permissions", path, info.Mode())
		}
	}
}

func TestOpen_NamesEnvironmentVariableIfDirectoryIsUnusable(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(file, testRemote); err == nil || !strings.Contains(err.Error(), "DROVER_STATE_DIR") {
		t.Errorf("got the error %v, expected one that names DROVER_STATE_DIR", err)
	}
}

func TestLoadMachineKey_ReturnsOneKeyToConcurrentCallers(t *testing.T) {
	stateDir := t.TempDir()
	keys, errs := make([]string, 8), make([]error, 8)
	var callers sync.WaitGroup
	for i := range keys {
		callers.Go(func() { keys[i], errs[i] = loadMachineKey(stateDir) })
	}
	callers.Wait()
	for i, key := range keys {
		if key == "" || key != keys[0] || errs[i] != nil {
			t.Errorf("got %q, %v, expected the non-empty key %q", key, errs[i], keys[0])
		}
	}
}

func TestLoadMachineKey_ReplacesEmptyFile(t *testing.T) {
	stateDir := t.TempDir()
	path := filepath.Join(stateDir, "machine")
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	key, err := loadMachineKey(stateDir)
	stored, readErr := os.ReadFile(path)
	if err = errors.Join(err, readErr); key == "" || string(stored) != key || err != nil {
		t.Errorf("got the key %q, the file content %q and the error %v, expected a non-empty stored key", key, stored, err)
	}
}

func TestIsProcessAlive_ReportsWhetherLockIsHeld(t *testing.T) {
	stateDir := t.TempDir()
	observer, running := openDir(t, stateDir, testRemote), openDir(t, stateDir, testRemote)
	closed, crashed := openDir(t, stateDir, testRemote), openDir(t, stateDir, testRemote)
	if err := closed.Close(); err != nil {
		t.Fatal(err)
	}
	assertLockFileExists(t, closed, false)
	simulateCrash(t, crashed)
	for name, d := range map[string]*Dir{"observer": observer, "running": running, "closed": closed, "crashed": crashed} {
		expected := d == observer || d == running
		if actual := observer.IsProcessAlive(d.Process.ID); actual != expected {
			t.Errorf("%s: got %t, expected %t", name, actual, expected)
		}
		assertLockFileExists(t, d, expected)
	}
}

// A process ID comes from a claim on the remote, so it is untrusted.
func TestIsProcessAlive_RemovesNoFileOutsideProcessDirectory(t *testing.T) {
	stateDir := t.TempDir()
	if openDir(t, stateDir, testRemote).IsProcessAlive("../../../machine") {
		t.Error("got true, expected false")
	}
	if _, err := os.Stat(filepath.Join(stateDir, "machine")); err != nil {
		t.Errorf("got the error %v, expected the machine key to exist", err)
	}
}

func TestRemoveDeadProcesses_KeepsLockFilesOfRunningProcesses(t *testing.T) {
	stateDir := t.TempDir()
	running, crashed := openDir(t, stateDir, testRemote), openDir(t, stateDir, testRemote)
	simulateCrash(t, crashed)
	running.RemoveDeadProcesses()
	assertLockFileExists(t, running, true)
	assertLockFileExists(t, crashed, false)
}

func TestTryLockCycle_IsExclusivePerRepository(t *testing.T) {
	stateDir := t.TempDir()
	assertTryLock := func(remote string, expected bool) (unlock func()) {
		t.Helper()
		unlock, locked, err := openDir(t, stateDir, remote).TryLockCycle()
		t.Cleanup(unlock)
		if locked != expected || err != nil {
			t.Fatalf("%s: got locked %t, %v, expected %t", remote, locked, err, expected)
		}
		return unlock
	}
	unlock := assertTryLock(testRemote, true)
	assertTryLock(testRemote, false)
	assertTryLock("https://example.com/acme/other", true)
	unlock()
	assertTryLock(testRemote, true)
}
