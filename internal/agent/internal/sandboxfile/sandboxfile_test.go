package sandboxfile

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

// openHome returns a home whose entries link and dir are symlinks to outsideFile and to its directory.
func openHome(t *testing.T) (home *os.Root, outsideFile string) {
	t.Helper()
	outsideFile = filepath.Join(t.TempDir(), "file")
	home, err := os.OpenRoot(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { home.Close() })
	if err := errors.Join(os.WriteFile(outsideFile, []byte("old"), 0o600), home.Symlink(outsideFile, "link"), home.Symlink(filepath.Dir(outsideFile), "dir")); err != nil {
		t.Fatal(err)
	}
	return home, outsideFile
}

func TestRead_AcceptsOnlySmallRegularFilesInsideHome(t *testing.T) {
	home, _ := openHome(t)
	const limit = 7
	err := errors.Join(Write(home, "new/exact", []byte("\ufefftext")), Write(home, "large", make([]byte, limit+1)), syscall.Mkfifo(filepath.Join(home.Name(), "fifo"), 0o600))
	if err != nil {
		t.Fatal(err)
	}
	if actual, err := Read(home, "new/exact", limit); string(actual) != "text" || err != nil {
		t.Errorf("got %q and %v, expected the text without its byte order mark", actual, err)
	}
	for _, name := range []string{"link", "dir/file", "fifo", "large", "new", "missing"} {
		if actual, err := Read(home, name, limit); err == nil {
			t.Errorf("%s: got %q, expected an error", name, actual)
		}
	}
}

func TestWrite_DoesNotFollowSymlinksOutOfHome(t *testing.T) {
	home, outsideFile := openHome(t)
	for _, name := range []string{"link", "dir/file"} {
		_ = Write(home, name, []byte("new")) // it either fails or replaces the symlink
		if actual, err := os.ReadFile(outsideFile); string(actual) != "old" {
			t.Errorf("after writing %s: got %q and %v outside the home, expected the old content", name, actual, err)
		}
	}
}
