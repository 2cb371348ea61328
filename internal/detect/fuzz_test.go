package detect_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/drover/drover/internal/config"
	"github.com/drover/drover/internal/detect"
)

func FuzzRemote_NeverExposesPassword(f *testing.F) {
	for _, seed := range []string{"github.com/a/b.git", "ssh.dev.azure.com:v3/a/b/c", "[::1]:3000/tfs/a/_git/b", "a.visualstudio.com/_git/b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, rest string) {
		if strings.Contains(strings.ToLower(rest), "sesame") {
			return
		}
		for _, kind := range []string{"", config.ForgeGitLab, config.ForgeAzure, config.ForgeGitea} {
			for _, start := range []string{"", "git@", "https://ann:sesame@", "ssh://ann:sesame@"} {
				forge, err := detect.Forge(start+rest, config.Forge{Kind: kind})
				if output := fmt.Sprint(forge, err); strings.Contains(output, "sesame") {
					t.Errorf("%s: got %s, expected no password", start+rest, output)
				}
			}
		}
	})
}

func FuzzWorkspace_NeverReturnsPlaceholder(f *testing.F) {
	f.Add("make all ${{ matrix.a || 'b' }}", "A = $(A)$(A)\nall: all\n\tgo test $(A)\n")
	f.Add("(cd a && uv tool run pytest) | tee; npm --prefix a run x; pipx install", "x *a:\n  just x {{a}}\n")
	f.Add("export A=${{ secrets.A }}\ncargo test $A", "")
	f.Fuzz(func(t *testing.T, script, text string) {
		files := fileSet{workflowFile: formatWorkflow(script), "Makefile": text, "justfile": text, ".gitlab-ci.yml": text, ".gitea/workflows/a.yml": text, "go.mod": "", "a/package.json": text}
		output := fmt.Sprint(detect.Workspace(files.toMapFS("")))
		if strings.Contains(output, "{CI_SECRET}") && !strings.Contains(script+text, "CI_SECRET") {
			t.Errorf("got %s, expected no reference to a secret", output)
		}
	})
}
