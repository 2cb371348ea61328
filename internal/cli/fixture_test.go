package cli_test

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/drover/drover/internal/forge/azure/azuretest"
	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/forge/github/githubtest"
	"github.com/drover/drover/internal/forge/gitlab/gitlabtest"
	"github.com/drover/drover/internal/forge/local/localtest"
	"github.com/drover/drover/internal/notify/notifytest"
	"github.com/drover/drover/internal/testenv"
)

// fixture is the state of one script: a repository on a test forge, its config and the notification servers.
type fixture struct {
	t          testing.TB
	script     *testscript.TestScript
	testForge  forgetest.TestForge
	configPath string
	settings   map[string]string
	webhook    *notifytest.Webhook
	mailbox    *notifytest.Mailbox
}

type fixtureKey struct{}

// setUpFixture installs testenv.FakeAgentScript in $WORK/agent, where a script's archive puts the scripts of its roles.
func setUpFixture(env *testscript.Env) error {
	homeDir, agentDir := filepath.Join(env.WorkDir, "home"), filepath.Join(env.WorkDir, "agent")
	env.Setenv("HOME", homeDir)
	env.Setenv("XDG_CONFIG_HOME", filepath.Join(homeDir, ".config"))
	env.Setenv("DROVER_STATE_DIR", filepath.Join(env.WorkDir, "state"))
	env.Setenv("GOGC", "400") // the processes are short-lived, so garbage collection would only cost CPU time
	env.Values[fixtureKey{}] = &fixture{t: env.T().(testing.TB)}
	return errors.Join(os.Mkdir(homeDir, 0o700), writeFile(filepath.Join(agentDir, "agent.sh"), testenv.FakeAgentScript))
}

func writeFile(path, content string) error {
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), testenv.WriteExecutable(path, []byte(content)))
}

var gitHubOptions = map[string]githubtest.Option{
	"project":        githubtest.WithProject(),
	"missing-column": githubtest.WithProject("Todo", "Done"),
	"missing-scope":  githubtest.WithScopes("gist"),
	"read-only":      githubtest.WithPermission("READ"),
}

// startForge implements `start-forge KIND [OPTION...]`, where each OPTION is a key of gitHubOptions. It creates a
// repository with one commit and a config for the scripted agent, and changes to its checkout.
func (f *fixture) startForge(args []string) {
	switch args[0] {
	case "local":
		f.testForge = localtest.NewTestForge(f.t)
	case "github":
		var options []githubtest.Option
		for _, name := range args[1:] {
			options = append(options, gitHubOptions[name])
		}
		f.testForge = githubtest.NewServer(f.t, options...)
	case "gitlab":
		f.testForge = gitlabtest.NewServer(f.t, gitlabtest.Premium)
	case "azure":
		f.testForge = azuretest.NewServer(f.t)
	default:
		f.script.Fatalf("unknown forge %q", args[0])
	}
	for _, entry := range f.testForge.Env() {
		name, value, _ := strings.Cut(entry, "=")
		f.script.Setenv(name, value)
	}
	f.script.Check(f.script.Chdir(f.testForge.CheckoutDir()))
	f.testForge.RunGit("commit", "--quiet", "--allow-empty", "--message", "Start")
	f.testForge.RunGit("push", "--quiet", "origin", "main")

	agentDir := filepath.Join(f.script.Getenv("WORK"), "agent")
	f.configPath = f.script.MkAbs(".drover/config.toml")
	f.settings = map[string]string{
		"agent.kind": `"command"`, "agent.command": fmt.Sprintf("[%q]", filepath.Join(agentDir, "agent.sh")),
		"sandbox.writable": fmt.Sprintf("[%q]", agentDir), "pickup.settle": `"0s"`,
		// These specialists would make two of the five calls of a plain job.
		"agent.roles.test-writer.enabled": "false", "agent.roles.security-auditor.enabled": "false",
	}
	f.writeConfig()
}

// setConfig implements `set-config KEY [VALUE]`, which sets KEY to a TOML value, or removes it.
func (f *fixture) setConfig(args []string) {
	if len(args) == 1 {
		delete(f.settings, args[0])
	} else {
		f.settings[args[0]] = args[1]
	}
	f.writeConfig()
}

func (f *fixture) writeConfig() {
	var text string
	for _, key := range slices.Sorted(maps.Keys(f.settings)) {
		text += key + " = " + f.settings[key] + "\n"
	}
	f.script.Check(writeFile(f.configPath, text+f.testForge.Config()))
}

// moveConfigToUserDir implements `use-user-config`, which leaves the checkout without a config of its own.
func (f *fixture) moveConfigToUserDir([]string) {
	f.script.Check(os.Remove(f.configPath))
	f.configPath = filepath.Join(f.script.Getenv("XDG_CONFIG_HOME"), "drover", "config.toml")
	f.writeConfig()
}

// addIssue implements `add-issue TITLE [BODY [LABEL]]`. LABEL defaults to the ready label. The arguments may contain
// Go escape sequences.
func (f *fixture) addIssue(args []string) {
	fields := []string{"", "", "ready-for-agent"}
	for i, arg := range args {
		var err error
		fields[i], err = strconv.Unquote(`"` + arg + `"`)
		f.script.Check(err)
	}
	f.testForge.AddIssue(forgetest.Writer, fields[0], fields[1], fields[2])
}

// runGit implements `git ARG...`, which runs in the checkout with a writer's credentials.
func (f *fixture) runGit(args []string) { fmt.Fprintln(f.script.Stdout(), f.testForge.RunGit(args...)) }

// commitFiles implements `commit-files DIRECTORY`, which copies the directory's content to the checkout and pushes it
// to main.
func (f *fixture) commitFiles(args []string) {
	f.script.Check(os.CopyFS(f.testForge.CheckoutDir(), os.DirFS(f.script.MkAbs(args[0]))))
	f.testForge.RunGit("add", "--all")
	f.testForge.RunGit("reset", "--quiet", "--", ".drover")
	f.testForge.RunGit("commit", "--quiet", "--message", "Add files")
	f.testForge.RunGit("push", "--quiet", "origin", "main")
}

// mergePullRequest implements `merge-pr NUMBER`, a merge by a user.
func (f *fixture) mergePullRequest(args []string) {
	number, err := strconv.Atoi(args[0])
	f.script.Check(err)
	f.testForge.MergePullRequest(number)
}

// listRequests implements `list-requests`, which prints "read PATH" or "write PATH" for each request to the fake
// GitHub since the previous call.
func (f *fixture) listRequests([]string) {
	server, stdout := f.testForge.(*githubtest.Server), f.script.Stdout()
	for _, request := range server.Requests() {
		kind := "read"
		if githubtest.IsWrite(request) {
			kind = "write"
		}
		fmt.Fprintln(stdout, kind, request.Path)
	}
	server.ResetRequests()
}

// startWebhook implements `start-webhook STATUS`, which sets notify.webhook to a server that responds with STATUS.
func (f *fixture) startWebhook(args []string) {
	status, err := strconv.Atoi(args[0])
	f.script.Check(err)
	f.webhook = notifytest.StartWebhook(f.t, status)
	f.setConfig([]string{"notify.webhook", strconv.Quote(f.webhook.URL)})
}

// listPosts implements `list-posts`, which prints "post: TEXT" for each post since the previous call.
func (f *fixture) listPosts([]string) {
	for stdout := f.script.Stdout(); len(f.webhook.Posts) > 0; {
		fmt.Fprintln(stdout, "post:", <-f.webhook.Posts)
	}
}

// startMailpit implements `start-mailpit`, which sets notify.smtp and notify.email, and $SMTP_ADDRESS to the server's
// host and port.
func (f *fixture) startMailpit([]string) {
	f.mailbox = notifytest.StartMailpit(f.t)
	f.script.Setenv("SMTP_ADDRESS", strings.TrimPrefix(f.mailbox.URL, "smtp://"))
	f.settings["notify.smtp"], f.settings["notify.email"] = strconv.Quote(f.mailbox.URL), `"me@example.com"`
	f.writeConfig()
}

// listMails implements `list-mails`, which prints "RECIPIENTS: SUBJECT" for each mail, oldest first.
func (f *fixture) listMails([]string) {
	stdout := f.script.Stdout()
	for _, mail := range f.mailbox.Messages() {
		fmt.Fprintf(stdout, "%s: %s\n", strings.Join(mail.To, ", "), mail.Subject)
	}
}
