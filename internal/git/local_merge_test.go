package git

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover/drover/internal/testenv"
)

func TestMergeIntoBase_FastForwardsCheckoutWithoutOverwritingFiles(t *testing.T) {
	testenv.SkipIfShort(t)
	f := newFixture(t)
	options := MergeOptions{Branch: "job", Base: "main", BaseTip: f.runGit("rev-parse", "main"), Squash: true, Message: "Show prices"}
	f.runGit("switch", "--quiet", "--create", "job")
	options.Commit = f.commitFiles("Task", "prices", "5\n")
	f.runGit("switch", "--quiet", "main")
	f.writeFile("prices", "untracked\n")
	f.writeFile("cart", "uncommitted\n")

	if err := f.mirror.MergeIntoBase(t.Context(), options); !errors.Is(err, ErrFastForwardRefused) || !strings.Contains(err.Error(), "prices") {
		t.Fatalf("got %v, expected ErrFastForwardRefused with the untracked path", err)
	}
	f.assertEqual("HEAD after the refusal", f.runGit("rev-parse", "HEAD"), options.BaseTip)

	f.assertNoError(os.Rename(filepath.Join(f.root, "prices"), filepath.Join(f.root, "prices.mine")))
	f.assertNoError(f.mirror.MergeIntoBase(t.Context(), options))

	f.assertEqual("merged file", f.runGit("show", "HEAD:prices"), "5")
	f.assertEqual("status", f.runGit("status", "--short"), "M cart\n?? prices.mine")
}
