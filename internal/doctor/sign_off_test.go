package doctor

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/drover/drover/internal/git"
)

func TestCheckSignOff_WarnsUnlessEnabled(t *testing.T) {
	d := &Doctor{Checkout: git.Checkout{Root: t.TempDir()}}
	if warning := d.checkSignOff(t.Context()); warning != "" {
		t.Errorf("got %q without a DCO, expected no warning", warning)
	}
	if err := os.CopyFS(d.Checkout.Root, fstest.MapFS{".github/dco.yml": {Data: []byte("require: {}\n")}}); err != nil {
		t.Fatal(err)
	}
	if warning := d.checkSignOff(t.Context()); !strings.Contains(warning, ".github/dco.yml") || !strings.Contains(warning, "commit.sign_off = true") {
		t.Errorf("got %q, expected the evidence and the fix", warning)
	}
	if d.Config.Commit.SignOff = true; d.checkSignOff(t.Context()) != "" {
		t.Error("got a warning with commit.sign_off, expected none")
	}
}
