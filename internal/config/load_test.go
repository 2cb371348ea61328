package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/adrg/xdg"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"
)

// newCheckout sets HOME to a temporary directory, and returns a new checkout directory with text as its config file,
// unless text is empty.
func newCheckout(t *testing.T, text string) string {
	t.Helper()
	t.Cleanup(xdg.Reload)
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", filepath.Join(home, "config"))
	t.Setenv("XDG_STATE_HOME", filepath.Join(home, "state"))
	xdg.Reload()
	dir := t.TempDir()
	if text != "" {
		writeFile(t, FilePath(dir), text)
	}
	return dir
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func mustLoad(t *testing.T, dir string) Config {
	t.Helper()
	c, err := Load(dir)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func assertEqual[T any](t *testing.T, expected, actual T) {
	t.Helper()
	if diff := cmp.Diff(expected, actual, cmpopts.EquateEmpty(), cmpopts.IgnoreFields(Config{}, "Files")); diff != "" {
		t.Errorf("(-expected +got):\n%s", diff)
	}
}

func TestLoad_ReturnsDefaultsWithoutFiles(t *testing.T) {
	c := mustLoad(t, newCheckout(t, ""))
	assertEqual(t, Default(), c)
	assertEqual(t, nil, c.Files)
}

func TestLoad_CheckoutFileOverridesUserFile(t *testing.T) {
	dir := newCheckout(t, "parallel = 2\n[workspace]\nchecks = ['c']\n[agent.roles.Reviewer]\nmodel = 'opus'\n[areas]\nui = ['ui.md']\n")
	writeFile(t, userFilePath(), `parallel = 8
budget.per_day = 20
workspace.checks = ['a', 'b']
areas.api = ['api.md']
[agent.roles]
reviewer = { command = ['review'], model = 'sonnet' }
fixer.model = 'haiku'`)
	expected := Default()
	expected.Parallel, expected.Budget.PerDay, expected.Workspace.Checks = 2, 20, []string{"c"}
	expected.Areas = map[string][]string{"ui": {"ui.md"}, "api": {"api.md"}}
	expected.Agent.Roles = map[string]Role{"reviewer": {Command: []string{"review"}, Model: "opus"}, "fixer": {Model: "haiku"}}
	c := mustLoad(t, dir)
	assertEqual(t, expected, c)
	assertEqual(t, []string{userFilePath(), FilePath(dir)}, c.Files)
}

func TestLoad_ResetsUserSettingsOnKindChange(t *testing.T) {
	dir := newCheckout(t, "forge.kind = 'github'\nagent.kind = 'claude'")
	writeFile(t, userFilePath(), "forge = {kind = 'gitea', url = 'https://git.example.com'}\nagent = {kind = 'command', command = ['x'], model = 'm'}")
	c := mustLoad(t, dir)
	assertEqual(t, Forge{Kind: ForgeGitHub}, c.Forge)
	assertEqual(t, Role{Kind: AgentClaude}, c.Agent.ResolveRole("fixer"))
}

func TestResolveRole_InheritsWithinSameKind(t *testing.T) {
	a := Agent{Kind: AgentCommand, Command: []string{"mine"}, Model: "small", Roles: map[string]Role{
		"reviewer": {Kind: AgentClaude, Prompt: "/p"},
		"fixer":    {Kind: AgentCommand, Model: "big"},
	}}
	assertEqual(t, Role{Kind: AgentClaude, Prompt: "/p"}, a.ResolveRole("reviewer"))
	assertEqual(t, Role{Kind: AgentCommand, Command: []string{"mine"}, Model: "big"}, a.ResolveRole("fixer"))
	assertEqual(t, Role{Kind: AgentCommand, Command: []string{"mine"}, Model: "small"}, a.ResolveRole("implementer"))
}

func TestLoad_ResolvesRelativePaths(t *testing.T) {
	dir := newCheckout(t, `sandbox.writable = ["~/cache"]
[agent]
command = ["sh", "tools/agent.sh", "tools", "absent.sh", ""]
roles.reviewer = { command = ["./tools/agent.sh"], prompt = "review.md" }`)
	script, prompt := filepath.Join(dir, "tools", "agent.sh"), filepath.Join(dir, "review.md")
	writeFile(t, script, "")
	writeFile(t, prompt, "")
	t.Chdir(dir)
	c := mustLoad(t, ".")
	assertEqual(t, []string{"sh", script, "tools", "absent.sh", ""}, c.Agent.Command)
	assertEqual(t, Role{Kind: AgentClaude, Command: []string{script}, Prompt: prompt}, c.Agent.ResolveRole("reviewer"))
	assertEqual(t, []string{filepath.Join(os.Getenv("HOME"), "cache")}, c.Sandbox.Writable)
}

func TestLoad_AcceptsEncodingAndCaseVariants(t *testing.T) {
	const clean = "[labels]\nready = 'prêt'\nscheme = 'status'\n[pickup]\nsettle = '1h30m'\n[workspace]\nsetup = '''\na\nb'''\n"
	expected := Default()
	expected.Labels = Labels{Ready: "prêt", Scheme: SchemeStatus}
	expected.Pickup.SettleDelay.Duration = 90 * time.Minute
	expected.Workspace.Setup = "a\nb"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"bom":   "\ufeff" + clean,
		"crlf":  strings.ReplaceAll(clean, "\n", "\r\n"),
		"utf16": utf16,
		"case":  strings.NewReplacer("[labels]", "[Labels]", "scheme = 'status'", "SCHEME = 'Status'", "1h30m", "1H30M").Replace(clean),
	} {
		t.Run(name, func(t *testing.T) { assertEqual(t, expected, mustLoad(t, newCheckout(t, text))) })
	}
}

func TestLoad_ErrorsIncludeLineAndFix(t *testing.T) {
	for text, expected := range map[string]string{
		"\nparrlel = 2":                             `:2: unknown key "parrlel"; did you mean "parallel"?`,
		"[pickup]\nlimit = 1\nmax-open = 2":         `:3: unknown key "pickup.max-open"; did you mean "pickup.max_open"?`,
		"[forg]\nkind = 'gitea'":                    `:1: unknown key "forg"; did you mean "forge"?`,
		"[forge]\nparallel = 2":                     `:2: unknown key "forge.parallel"; "parallel" belongs at the top level`,
		"checks = []":                               `did you mean "workspace.checks"?`,
		"forge = {token = 'hunter2'}":               `the keys here are app_id, ca_file, kind, private_key_file, project, repo, url`,
		"files = []":                                `unknown key "files"`,
		"[agent.roles.reviwer]":                     `did you mean "agent.roles.reviewer"?`,
		"[agent.roles.fixer]\nmdel = ''":            `:2: unknown key "agent.roles.fixer.mdel"; did you mean "agent.roles.fixer.model"?`,
		"parallel = '2'":                            `:1: parallel must be an integer`,
		"parallel = 99999999999999999999":           `:1: not valid TOML`,
		"[workspace]\nchecks = 'make'":              `:2: workspace.checks must be a list of strings`,
		"areas.ui = [1]":                            `areas.ui must be a list of strings`,
		"agent.timeout = 60":                        `agent.timeout must be a duration`,
		"agent.timeout = '1 day'":                   `agent.timeout must be a duration`,
		"agent.timeout.x = 1":                       `agent.timeout must be a duration`,
		"agent = 'claude'":                          `agent must be a table, headed [agent]`,
		"[[agent]]":                                 `agent must be a table`,
		"[base]":                                    `base must be a string`,
		"merge.auto = 'no'":                         `merge.auto must be true or false`,
		"base = 'a'\nBase = 'b'":                    `:2: base is set twice`,
		"\n\nbase = main":                           `:3: not valid TOML`,
		"\nbase = “main”":                           `:2: not valid TOML: the line contains a curly quote`,
		"guards.allow = [\n":                        `not valid TOML`,
		"base = 'caf\xe9'":                          `:1: not valid TOML`,
		"\n[sandbox]\nmode = 'maybe'":               `:3: sandbox.mode is "maybe", but must be one of: on, off`,
		"forge.kind = 'Bitbucket'":                  `forge.kind is "bitbucket", but must be one of: github, gitlab, azure`,
		"[agent.roles.fixer]\nkind = 'acp'":         `:2: agent.roles.fixer.kind is "acp", so agent.roles.fixer.command must name the program`,
		"[agent]\nkind = 'command'":                 `:2: agent.kind is "command", so agent.command must`,
		"agent.roles.fixer.prompt = 'absent.md'":    `absent.md, which is not a file`,
		"[prices.gpt]":                              `:1: prices.gpt must set both input and output`,
		"[prices.gpt-5.4]":                          `must be quoted`,
		"prices.gpt = {input = -1, output = 1}":     `0 or more`,
		"fleet.address = 'temporal'":                `must be a host and a port`,
		"parallel = 0":                              `parallel is 0, but must be from 1 to 256`,
		"pickup.lease = '0s'":                       `pickup.lease is 0s, but must be more than 0`,
		"pickup.settle = '-1s'":                     `must be 0s or more`,
		"budget.per_day = nan":                      `budget.per_day is NaN`,
		"budget.per_issue = inf":                    `budget.per_issue is +Inf`,
		"base = '--force'":                          `not a name that git allows`,
		"branch = 'fix/{slug}'":                     `must contain {issue}`,
		"branch = '{issue}-{title}'":                `only the placeholders`,
		"branch = 'my work/{issue}'":                `git does not allow`,
		"forge.url = 'git.example.com'":             `must be the forge's URL`,
		"forge.url = 'https://u:hunter2@a.example'": `must not contain a user or token`,
		"forge.repo = '../shop'":                    `must be an owner and a name`,
		"labels = {hold = ['In-Review']}":           `is a status label`,
		"labels = {ready = 'Go', in_review = 'go'}": `is also labels.ready`,
		"workspace.copy = ['a/../../.env']":         `inside the checkout`,
		"workspace.copy = ['./.git/config']":        `outside .git`,
		"workspace.checks = [' ']":                  `empty command`,
		"sandbox.writable = ['build']":              `must start with / or ~/`,
		"guards.allow = ['[a']":                     `not a glob`,
		"agent.env = ['GH_TOKEN']":                  `may not name GH_TOKEN`,
		"agent.env = ['A', 'KEY=hunter2']":          `entry 2 is not one`,
		"#" + strings.Repeat(" ", maxFileBytes):     `larger than the 64 KiB`,
	} {
		dir := newCheckout(t, text)
		_, err := Load(dir)
		if err == nil || !strings.HasPrefix(err.Error(), FilePath(dir)) || !strings.Contains(err.Error(), expected) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.60q: got %v, expected the file and %q", text, err, expected)
		}
	}
}

func TestLoad_ErrorNamesSourceFile(t *testing.T) {
	dir := newCheckout(t, "[pickup]\nmax_open = 5")
	writeFile(t, userFilePath(), "[pickup]\n\nlimit = 0")
	if _, err := Load(dir); err == nil || !strings.HasPrefix(err.Error(), userFilePath()+":3: pickup.limit") {
		t.Errorf("got %v", err)
	}
}

func TestValidate_ChecksOverriddenValues(t *testing.T) {
	c := Default()
	if err := c.Validate(); err != nil {
		t.Fatal(err)
	}
	c.Pickup.MaxIssues = -1
	if err := c.Validate(); err == nil || err.Error() != "pickup.max_issues is -1, but must be 1 or more" {
		t.Errorf("got %v", err)
	}
}

func TestStateDir_ResolvesEnvironmentOverride(t *testing.T) {
	dir := newCheckout(t, "")
	t.Chdir(dir)
	for value, expected := range map[string]string{
		"":   filepath.Join(os.Getenv("XDG_STATE_HOME"), "drover"),
		"a/": filepath.Join(dir, "a"),
	} {
		t.Setenv("DROVER_STATE_DIR", value)
		if actual, err := StateDir(); err != nil || actual != expected {
			t.Errorf("%q: got %q, %v; expected %q", value, actual, err, expected)
		}
	}
}

func TestRender_RoundTripsThroughLoad(t *testing.T) {
	full := Default()
	full.Base = "release/1.0"
	full.Forge = Forge{Kind: ForgeGitHub, URL: "https://github.com", Repo: "acme/shop", Project: 3}
	full.Labels = Labels{SchemeStatus, "go 🚀", "#doing", "0", "[]", nil}
	full.Agent.Kind, full.Agent.Command = AgentCommand, []string{"agent", "", `C:\x`}
	full.Workspace = Workspace{Setup: "a\n\tb\x7f", Checks: []string{`test -z "$(x)"`, "it's"}, Lint: "l", Copy: []string{".env"}}
	for _, c := range []Config{Default(), full} {
		assertEqual(t, c, mustLoad(t, newCheckout(t, string(Render(c)))))
	}
}

func TestLoad_DoesNotInheritModelAcrossPrograms(t *testing.T) {
	dir := newCheckout(t, "[agent]\nkind = 'acp'\ncommand = ['gemini']\nmodel = 'pro'\nroles.fixer.command = ['opencode']\n[prices.GPT]\ninput = 1\noutput = 2")
	writeFile(t, userFilePath(), "agent = {fallback.model = 'haiku', roles.reviewer.model = 'opus'}\nprices.gpt = {input = 5, output = 5}")
	c, err := Load(dir)
	if err != nil {
		t.Fatal(err)
	}
	_, hasFallback := c.Agent.ResolveFallback()
	if reviewer, fixer := c.Agent.ResolveRole("reviewer"), c.Agent.ResolveRole("fixer"); hasFallback || reviewer.Model != "pro" || fixer.Model != "" {
		t.Errorf("got %+v", c.Agent)
	}
	if rate, _ := c.Prices.LookupRate("gpt-5"); rate.Input != 1 {
		t.Errorf("got %+v, expected the repository's price to override the user's", c.Prices)
	}
}

func TestLoad_KeepsUsersAppForGitHubCheckout(t *testing.T) {
	dir := newCheckout(t, "forge.kind = 'github'")
	writeFile(t, userFilePath(), "forge = {app_id = 7, private_key_file = '~/app.pem'}")
	assertEqual(t, Forge{Kind: ForgeGitHub, AppID: 7, PrivateKeyFile: filepath.Join(xdg.Home, "app.pem")}, mustLoad(t, dir).Forge)
	assertEqual(t, 7, mustLoad(t, xdg.Home).Forge.AppID) // as for a worker, whose working directory is not a checkout
}

func TestLoad_RejectsInvalidApp(t *testing.T) {
	for settings, expected := range map[string]string{
		"app_id = 7":                    "needs forge.private_key_file",
		"private_key_file = '/app.pem'": "needs forge.app_id",
		"app_id = -1":                   "must be the App ID",
		"kind = 'gitea', app_id = 7, private_key_file = '/app.pem'": "only for GitHub",
		"app_id = 7, private_key_file = '.drover/app.pem'":          "is inside the checkout",
		"app_id = 7, private_key_file = '~/link.pem'":               "is inside the checkout",
	} {
		dir := newCheckout(t, "forge = {"+settings+"}")
		writeFile(t, filepath.Join(dir, ".git", "HEAD"), "")
		if err := os.Symlink(FilePath(dir), filepath.Join(xdg.Home, "link.pem")); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(dir); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: got %v, expected %q", settings, err, expected)
		}
	}
}
