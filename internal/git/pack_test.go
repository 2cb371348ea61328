package git

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

func TestReceiveObjects_RefetchesTruncatedPack(t *testing.T) {
	for _, fileCount := range []int{3, unpackLimit} { // as loose objects, and as a pack
		openMirror := func() *Mirror {
			m, err := OpenMirror(t.Context(), filepath.Join(t.TempDir(), "mirror.git"), Checkout{Root: t.TempDir()}, Credentials{})
			if err != nil {
				t.Fatal(err)
			}
			return m
		}
		from, to := openMirror(), openMirror()
		script := "commit refs/heads/main\ncommitter A <a@example.com> 0 +0000\ndata 0\n"
		for i := range fileCount {
			script += fmt.Sprintf("M 644 inline f%d\ndata 4\n%04d\n", i, i)
		}
		if _, err := from.git.runWithInput(t.Context(), script, "fast-import", "--quiet"); err != nil {
			t.Fatal(err)
		}
		commit, _ := from.git.run(t.Context(), "rev-parse", "main")
		receive := func(truncatedBytes int) error {
			return to.ReceiveObjects(t.Context(), []string{commit}, func(requested, existing []string) error {
				var pack bytes.Buffer
				if err := from.WritePack(t.Context(), requested, existing, &pack); err != nil {
					t.Fatal(err)
				}
				pack.Truncate(max(pack.Len()-truncatedBytes, 0))
				return to.ImportPack(t.Context(), &pack)
			})
		}

		for _, truncatedBytes := range []int{1 << 20, 30, 1} {
			if receive(truncatedBytes) == nil {
				t.Errorf("a pack of %d files without its last %d bytes: got no error, expected one", fileCount, truncatedBytes)
			}
		}
		if err := receive(0); err != nil {
			t.Fatal(err)
		}
		if objects, err := to.git.run(t.Context(), "rev-list", "--objects", commit); err != nil || strings.Count(objects, "\n") != fileCount+1 {
			t.Errorf("got %v and\n%s", err, objects)
		}
	}
}
