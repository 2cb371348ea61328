package commitmsg_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover/drover/internal/commitmsg"
	"github.com/drover/drover/internal/config"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/sanitize"
	"github.com/drover/drover/internal/secret"
	"github.com/drover/drover/internal/testenv"
)

// newComposer returns a composer, and a base commit with the subject "feat(cart): add" and the file name.
func newComposer(t *testing.T, settings config.Commit, name, content string) (*commitmsg.Composer, string) {
	remote := fake.NewRemote(t, fake.Files{"README.md": "# shop\n"})
	mirror := remote.NewMirror()
	base := mirror.AddObject(remote.EditBranch("main", "feat(cart): add", func(files fake.Files) { files[name] = content }))
	return &commitmsg.Composer{Git: mirror.NewClient(nil), Settings: settings, Filter: sanitize.NewFilter(secret.NewFinder()), Events: func(event.Event) {}}, base
}

func compose(t *testing.T, composer *commitmsg.Composer, base string, draft commitmsg.Draft) string {
	t.Helper()
	message, err := composer.Compose(t.Context(), base, draft)
	if err != nil {
		t.Fatal(err)
	}
	return message
}

const extendsConventional = `{"extends": ["@commitlint/config-conventional"]}`

func TestCompose_SelectsConventionFromSettingAndConfig(t *testing.T) {
	for name, c := range map[string]struct{ setting, file, content, expected string }{
		"no config":           {config.ConventionAuto, "package.json", `{"name": "shop"}`, "Round the total (#1)"},
		"forced":              {config.ConventionConventional, "package.json", `{"name": "shop"}`, "fix: round the total (#1)"},
		"disabled":            {config.ConventionNone, ".commitlintrc", extendsConventional, "Round the total (#1)"},
		"gitmoji":             {config.ConventionAuto, "commitlint.config.js", `module.exports = {extends: ['gitmoji']}`, "Round the total (#1)"},
		"invalid":             {config.ConventionAuto, ".commitlintrc.json", `{"extends": [`, "fix: round the total (#1)"},
		"BOM and CRLF":        {config.ConventionAuto, ".github/.commitlintrc.yml", "\ufeffrules:\r\n  type-enum: [2, always, [Fix]]\r\n", "Fix: round the total (#1)"},
		"types in a variable": {config.ConventionAuto, "commitlint.config.js", "const types = ['story', 'bug'];\nmodule.exports = {rules: {'type-enum': [2, 'always', types]}}", "bug: round the total (#1)"},
		"computed types":      {config.ConventionAuto, "commitlint.config.js", `module.exports = {rules: {'type-enum': [2, 'always', require('./types')]}}`, "feat: round the total (#1)"},
		"computed scopes":     {config.ConventionAuto, "commitlint.config.ts", `export default {rules: {'scope-enum': async () => [2, 'always', await list()], 'scope-empty': [RuleConfigSeverity.Error, 'never']}}`, "fix(cart): round the total (#1)"},
	} {
		composer, base := newComposer(t, config.Commit{Convention: c.setting}, c.file, c.content)
		if actual, _, _ := strings.Cut(compose(t, composer, base, commitmsg.Draft{Subject: "Round the total", DefaultType: "fix", Reference: "#1"}), "\n"); actual != c.expected {
			t.Errorf("%s: got %q, expected %q", name, actual, c.expected)
		}
	}
}

func TestCompose_KeepsURLOnOneLine(t *testing.T) {
	composer, base := newComposer(t, config.Commit{Convention: config.ConventionConventional}, "a.txt", "")
	url := "https://example.com/" + strings.Repeat("long-path/", 20)
	if message := compose(t, composer, base, commitmsg.Draft{Subject: "Add", Body: "See " + url + " for more."}); !strings.Contains(message, "\n"+url+"\n") {
		t.Errorf("got %q, expected the URL on a line of its own", message)
	}
}

func TestRecompose_AppliesNewSettingsOnce(t *testing.T) {
	plain, base := newComposer(t, config.Commit{Convention: config.ConventionNone}, ".commitlintrc", extendsConventional)
	signed, _ := newComposer(t, config.Commit{Convention: config.ConventionAuto, SignOff: true, Trailers: []string{"Reviewed-by: @team"}}, ".commitlintrc", extendsConventional)
	signed.Git = plain.Git
	const expected = "fix: round the total (#1)\n\nIn cents.\n\nGenerated-by: drover\nReviewed-by: @team\nSigned-off-by: drover <drover@example.com>"
	message := compose(t, plain, base, commitmsg.Draft{Subject: "Round the total", Reference: "#1", Body: "In cents."})
	for range 2 {
		var err error
		if message, err = signed.Recompose(t.Context(), base, message, "fix"); message != expected || err != nil {
			t.Errorf("got %q and the error %v, expected %q", message, err, expected)
		}
	}
}

var commitlintConfigs = map[string]string{
	".commitlintrc.json": extendsConventional,
	"package.json":       `{"commitlint": {"extends": ["@commitlint/config-angular"]}}`,
	".commitlintrc.yml": `
extends: ["@commitlint/config-conventional"]
rules:
  subject-case: [2, always, sentence-case]
  scope-empty: [2, always]
  body-empty: [2, never]
  body-max-length: [2, always, 300]
  signed-off-by: [2, always, "Signed-off-by:"]`,
	"commitlint.config.cjs": `
const extra = ['wip'];
module.exports = {
  extends: ['@commitlint/config-conventional'], // see https://commitlint.js.org
  rules: {
    // 'header-max-length': [2, 'always', 200],
    'header-max-length': [2, 'always', 50],
    'type-enum': [2, 'always', [
      'feature', /* a comment */ 'bugfix', // it's a list
      ...extra,
    ]],
    "scope-enum": [2, "always", ["api", "UI"]],
    'scope-empty': [2, 'never'],
    'subject-case': [2, 'always', 'lower-case'],
    'body-max-line-length': [2, 'always', 60],
  },
};`,
}

// lintScript reads a JSON object of messages by config file, and prints a verdict for each message.
const lintScript = `
import { readFileSync } from 'node:fs';
import lint from '@commitlint/lint';
import load from '@commitlint/load';
for (const [file, messages] of Object.entries(JSON.parse(readFileSync(0)))) {
  const { rules, parserPreset } = await load({}, { file });
  for (const message of messages) {
    const { errors } = await lint(message, rules, { parserOpts: parserPreset?.parserOpts });
    console.log(errors.length ? JSON.stringify([file, errors.map((e) => e.message), message]) : 'valid');
  }
}`

func TestCompose_SatisfiesRealCommitlint(t *testing.T) {
	testenv.SkipIfShort(t)
	node, dir := testenv.RequireProgram(t, "node"), t.TempDir()
	if err := os.Symlink(testenv.RequireSetting(t, "node_modules"), filepath.Join(dir, "node_modules")); err != nil {
		t.Fatal(err)
	}
	longLine := strings.Repeat("This fixes #4, says @writer. ", 12)
	drafts := []commitmsg.Draft{
		{Subject: "[Bug]: Cart total is wrong.", Body: longLine},
		{Subject: "API Returns 500", DefaultType: "docs", Body: "See https://example.com/" + strings.Repeat("path/", 40)},
		{Subject: "feat(Checkout)!: Pay by card", Body: strings.Repeat("合計が正しくない。", 30)},
		{Subject: "fix: #12 " + longLine, Body: "- a list\n# a heading\n---\nCloses #3"},
		{Subject: "chore(ui): 😀 " + strings.Repeat("😀", 60)},
		{Subject: "iOS shows `NaN`"},
		{Subject: "Update drover/1-cart with main", DefaultType: "chore"},
		{Subject: "Unfinished: ÜBER cart", DefaultType: "chore"},
	}
	messages := map[string][]string{}
	for name, content := range commitlintConfigs {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		composer, base := newComposer(t, config.Commit{Convention: config.ConventionAuto, SignOff: true}, name, content)
		for _, draft := range drafts {
			draft.Reference = "#1234"
			messages[name] = append(messages[name], compose(t, composer, base, draft))
		}
	}
	input, err := json.Marshal(messages)
	if err != nil {
		t.Fatal(err)
	}
	command := exec.CommandContext(t.Context(), node, "--input-type=module", "--eval", lintScript)
	command.Dir, command.Stdin = dir, bytes.NewReader(input)
	if output, err := command.CombinedOutput(); err != nil || string(output) != strings.Repeat("valid\n", len(drafts)*len(commitlintConfigs)) {
		t.Errorf("got the error %v and this output, expected every message to be valid:\n%s", err, strings.ReplaceAll(string(output), "valid\n", ""))
	}
}
