package detect_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/drover/drover/internal/config"
	"github.com/drover/drover/internal/detect"
)

func TestForge_InfersSettingsFromRemoteURL(t *testing.T) {
	const github = "github https://github.com acme/shop"
	const unknown = "https://git.example.com/acme/shop"
	const named = "https://github.example.com/acme/shop"
	t.Setenv("GH_CONFIG_DIR", t.TempDir())
	t.Setenv("GH_HOST", "github.gh.example")
	t.Setenv("GITHUB_SERVER_URL", "https://github.actions.example")
	for _, c := range []struct {
		remote, tokens string
		configured     config.Forge
		expected, err  string
	}{
		{remote: "", expected: "local"},
		{remote: "/srv/a:b/shop.git", expected: "local"},
		{remote: "../shop", expected: "local"},
		{remote: "file:///srv/shop.git", expected: "local"},
		{remote: `C:\shop`, expected: "local"},
		{remote: "https://github.com/acme/shop.git\n", tokens: "GITEA_TOKEN", expected: github},
		{remote: "https://me:hunter2@WWW.GitHub.com/acme/shop.git/", expected: github},
		{remote: "git@github.com:acme/shop.git", expected: github},
		{remote: "github.com:/acme/shop", expected: github},
		{remote: "git@github.com-work:acme/shop.git", expected: github},
		{remote: "ssh://git@ssh.github.com:443/acme/shop.git", expected: github},
		{remote: "acme@acme.ghe.com:acme/shop.git", expected: "github https://acme.ghe.com acme/shop"},
		{remote: "https://github.example.com:8443/acme/shop", expected: "github https://github.example.com:8443 acme/shop"},
		{remote: "git@codeberg.org:acme/shop.js.git", expected: "gitea https://codeberg.org acme/shop.js"},
		{remote: "ssh://git@forgejo.example.com:2222/acme/shop.git", expected: "gitea https://forgejo.example.com acme/shop"},
		{remote: "http://hunter2@[::1]:3000/code/acme/shop.git", tokens: "GITEA_TOKEN GH_TOKEN", expected: "gitea http://[::1]:3000/code acme/shop"},
		{remote: unknown, tokens: "GH_ENTERPRISE_TOKEN", expected: "github https://git.example.com acme/shop"},
		{remote: unknown, configured: config.Forge{Kind: "gitea", Repo: "up/shop"}, expected: "gitea https://git.example.com up/shop"},
		{remote: "work:acme/shop", configured: config.Forge{URL: "https://github.com/"}, expected: github},
		{remote: "/srv/shop", configured: config.Forge{Kind: "github", Repo: "acme/shop"}, expected: github},
		{remote: "https://gitlab.com/a/b/c", configured: config.Forge{Kind: "local"}, expected: "local"},
		{remote: "https://gitlab.com/a/b/c", configured: config.Forge{Kind: "github", URL: "https://github.com", Repo: "acme/shop"}, expected: github},
		{remote: "https://oauth2:hunter2@gitlab.com/acme/web/shop.git", expected: "gitlab https://gitlab.com acme/web/shop"},
		{remote: "ssh://git@altssh.gitlab.com:443/acme/shop.git", expected: "gitlab https://gitlab.com acme/shop"},
		{remote: "git@gitlab.com-work:acme/shop.git", expected: "gitlab https://gitlab.com acme/shop"},
		{remote: "git@gitlab.example.com:a/b/c.git", tokens: "GITEA_TOKEN", expected: "gitlab https://gitlab.example.com a/b/c"},
		{remote: unknown, tokens: "GITLAB_TOKEN GH_TOKEN", expected: "gitlab https://git.example.com acme/shop"},
		{remote: "https://example.com/git/a/b/c.git", configured: config.Forge{Kind: "gitlab", URL: "https://example.com/git"}, expected: "gitlab https://example.com/git a/b/c"},
		{remote: "git@example.com:a/b/c.git", configured: config.Forge{Kind: "gitlab", URL: "https://example.com/git"}, expected: "gitlab https://example.com/git a/b/c"},
		{remote: "https://acme@dev.azure.com/acme/Web%20Shop/_git/api", expected: "azure https://dev.azure.com/acme Web Shop/api"},
		{remote: "https://dev.azure.com/acme/_git/shop", expected: "azure https://dev.azure.com/acme shop/shop"},
		{remote: "git@ssh.dev.azure.com:v3/acme/Web%20Shop/api", expected: "azure https://dev.azure.com/acme Web Shop/api"},
		{remote: "acme@vs-ssh.visualstudio.com:v3/acme/Shop/api", expected: "azure https://dev.azure.com/acme Shop/api"},
		{remote: "https://acme.visualstudio.com/Shop/_git/api", expected: "azure https://acme.visualstudio.com Shop/api"},
		{remote: "https://acme.visualstudio.com/DefaultCollection/_git/shop", expected: "azure https://acme.visualstudio.com/DefaultCollection shop/shop"},
		{remote: "http://build:8080/tfs/Main%20Line/Shop/_git/api", tokens: "GITEA_TOKEN", expected: "azure http://build:8080/tfs/Main%20Line Shop/api"},
		{remote: "ssh://devops.example.com:22/Main/Shop/_git/api", expected: "azure https://devops.example.com/Main Shop/api"},
		{remote: "http://gitea.lan:3000/acme/shop", expected: "gitea http://gitea.lan:3000 acme/shop"},
		{remote: "git://gitea.lan/acme/shop", expected: "gitea https://gitea.lan acme/shop"},
		{remote: "git@gitea.lan:acme/shop", configured: config.Forge{URL: "http://gitea.lan"}, expected: "gitea http://gitea.lan acme/shop"},
		{remote: "http://codeberg.org/acme/shop", expected: "gitea https://codeberg.org acme/shop"},
		{remote: "http://acme.visualstudio.com/Shop/_git/api", expected: "azure https://acme.visualstudio.com Shop/api"},
		{remote: "", configured: config.Forge{Kind: "github", URL: "http://github.com:80", Repo: "acme/shop"}, expected: github},
		{remote: "git@github.com:acme/shop", tokens: "GH_TOKEN", expected: github},
		{remote: named, tokens: "GH_TOKEN GH_ENTERPRISE_TOKEN", expected: "github https://github.example.com acme/shop"},
		{remote: named, tokens: "GH_TOKEN", configured: config.Forge{Kind: "github"}, expected: "github https://github.example.com acme/shop"},
		{remote: "git@github.actions.example:acme/shop", tokens: "GITHUB_TOKEN", expected: "github https://github.actions.example acme/shop"},
		{remote: "git@github.gh.example:acme/shop", tokens: "GH_TOKEN", expected: "github https://github.gh.example acme/shop"},

		{remote: named, tokens: "GH_TOKEN", err: "set GH_ENTERPRISE_TOKEN"},
		{remote: unknown, err: "cannot detect the forge kind of host git.example.com; set kind"},
		{remote: unknown, tokens: "GH_TOKEN GITHUB_TOKEN", err: "cannot detect the forge kind"},
		{remote: unknown, tokens: "GITEA_TOKEN GH_ENTERPRISE_TOKEN", err: "cannot detect the forge kind"},
		{remote: unknown, tokens: "GITEA_TOKEN GITLAB_TOKEN", err: "cannot detect the forge kind"},
		{remote: "https://notgithub.com/acme/shop", err: "cannot detect the forge kind"},
		{remote: "git@bitbucket.org:a/b.git", err: "Bitbucket, which drover does not support"},
		{remote: "https://dev.azure.com/acme/Shop", err: "set url"},
		{remote: "git@github.com:acme/shop", configured: config.Forge{Kind: "gitea"}, err: "origin is on github.com"},
		{remote: "work:acme/shop", configured: config.Forge{Kind: "github"}, err: "set url"},
		{remote: "https://github.com/acme", err: "set repo"},
		{remote: "https://me:hunter2/x@github.com/acme/shop", err: "cannot parse"},
	} {
		t.Run(c.remote, func(t *testing.T) {
			for name := range strings.FieldsSeq("GH_TOKEN GITHUB_TOKEN GH_ENTERPRISE_TOKEN GITHUB_ENTERPRISE_TOKEN GITEA_TOKEN GITLAB_TOKEN AZURE_DEVOPS_PAT") {
				t.Setenv(name, "")
				if slices.Contains(strings.Fields(c.tokens), name) {
					t.Setenv(name, "made-up")
				}
			}
			f, err := detect.Forge(c.remote, c.configured)
			actual, message := strings.TrimSpace(f.Kind+" "+f.URL+" "+f.Repo), fmt.Sprint(err)
			if actual != c.expected || (err != nil) != (c.err != "") || !strings.Contains(message, c.err) || strings.Contains(message, "hunter2") {
				t.Errorf("got %q, %v; expected %q, %q", actual, err, c.expected, c.err)
			}
		})
	}
}

func TestLabels_InfersSchemeFromExistingLabels(t *testing.T) {
	for _, c := range []struct {
		labels        string
		scoped        bool
		scheme, ready string
	}{
		{"", false, "plain", ""},
		{"bug status:stale", false, "plain", ""},
		{"bug Status:Ready", false, "status", ""},
		{"status:in-progress", false, "status", ""},
		{"status:ready Ready-For-Agent", false, "plain", ""},
		{"status::ready", true, "status", ""},
		{"status:ready status::ready", true, "status", ""},
		{"status:ready status::in-progress", true, "status", "status:ready"},
		{"status::ready", false, "status", "status::ready"},
	} {
		if actual := detect.Labels(strings.Fields(c.labels), c.scoped); actual.Scheme != c.scheme || actual.Ready != c.ready {
			t.Errorf("%+v: got %+v", c, actual)
		}
	}
}
