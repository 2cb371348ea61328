package detect_test

import (
	"slices"
	"testing"

	"github.com/drover/drover/internal/detect"
)

func TestRequiresSignOff_ReturnsEvidence(t *testing.T) {
	signed := slices.Repeat([]string{"Fix\n\nSigned-off-by: Ann <ann@example.com>"}, 10)
	bot := slices.Repeat([]string{"Bump\n\nSigned-off-by: dependabot[bot] <bot@example.com>"}, 20)
	for _, c := range []struct {
		files    fileSet
		messages []string
		expected string
	}{
		{fileSet{".github/dco.yml": ""}, nil, ".github/dco.yml configures the DCO app"},
		{fileSet{".gitea/workflows/pr.yml": "steps:\n- uses: acme/dco-action@v1"}, nil, ".gitea/workflows/pr.yml checks for a sign-off"},
		{fileSet{".gitlab-ci.yml": "a:\n  script: git log | grep Signed-off-by"}, nil, ".gitlab-ci.yml checks for a sign-off"},
		{fileSet{".github/workflows/bump.yml": "# uses: acme/dco@v1\nrun: git commit --signoff -m 'Signed-off-by: bot'\nsignoff: true"}, nil, ""},
		{fileSet{"commitlint.config.js": `rules: {'signed-off-by': [2, 'always', 'Signed-off-by:']}`}, nil, "commitlint.config.js has a commitlint rule for Signed-off-by"},
		{fileSet{".commitlintrc.yml": "rules:\r\n  trailer-exists:\r\n  - 2\r\n  - always\r\n  - 'Signed-off-by:'"}, nil, ".commitlintrc.yml has a commitlint rule for Signed-off-by"},
		{fileSet{".commitlintrc.json": `{"rules": {"signed-off-by": [0, "always"]}}`}, nil, ""},
		{fileSet{"docs/Contributing.rst": "Use `git commit -s`."}, nil, "docs/Contributing.rst asks for a sign-off"},
		{fileSet{"CONTRIBUTING.md": "## DCO\nWe do not require a DCO."}, nil, ""},
		{fileSet{"CONTRIBUTING.md": "A maintainer must sign off on each design. Use `git commit -S`."}, nil, ""},
		{nil, slices.Concat(signed, bot, []string{"Fix"}), "10 of the last 11 commits are signed off"},
		{nil, slices.Concat(signed, []string{"Fix", "Fix"}), ""},
		{nil, slices.Concat(signed[:3], bot), ""},
	} {
		if actual, required := detect.RequiresSignOff(c.files.toMapFS(""), c.messages); actual != c.expected || required != (c.expected != "") {
			t.Errorf("%v: got %q and %t, expected %q", c.files, actual, required, c.expected)
		}
	}
}
