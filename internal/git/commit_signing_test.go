package git

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/drover/drover/internal/testenv"
)

func TestCreateCommit_SignsWithUserIdentityIfConfigured(t *testing.T) {
	testenv.SkipIfShort(t)
	keygen := testenv.RequireProgram(t, "ssh-keygen")
	f, homeDir := newFixture(t), t.TempDir()
	f.runGit("config", "--remove-section", "user")
	setup := exec.CommandContext(t.Context(), "sh", "-ec", `"$0" -q -t ed25519 -N '' -f signing; echo "dev@example.invalid $(cat signing.pub)" >signers
		printf '[user]\nname = Dev\nemail = dev@example.invalid\nsigningKey = ~/signing\n[gpg]\nformat = ssh\n[commit]\ngpgSign\n' >.gitconfig`, keygen)
	setup.Dir, setup.Stderr = homeDir, os.Stderr
	f.assertNoError(setup.Run())
	t.Setenv("HOME", homeDir)
	t.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(homeDir, ".gitconfig"))
	checkout, err := FindCheckout(t.Context(), f.root)
	f.assertNoError(err)
	f.mirror, err = OpenMirror(t.Context(), filepath.Join(t.TempDir(), "mirror.git"), checkout, Credentials{})
	f.assertNoError(err)
	f.fetchIntoMirror()
	base := f.runGit("rev-parse", "main")

	commit, err := f.mirror.CreateCommit(t.Context(), base+"^{tree}", []string{base}, "Change")
	f.assertNoError(err)

	actual := f.runGitInMirror("-c", "gpg.ssh.allowedSignersFile="+filepath.Join(homeDir, "signers"), "log", "-1", "--format=%G? %an %ce", commit)
	f.assertEqual("signature, author and committer", actual, "G Dev dev@example.invalid")
}
