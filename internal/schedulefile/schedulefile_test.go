package schedulefile_test

import (
	"encoding/xml"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/adrg/xdg"
	"github.com/goccy/go-yaml"

	"github.com/drover/drover/internal/config"
	"github.com/drover/drover/internal/schedulefile"
	"github.com/drover/drover/internal/testenv"
)

// fakeDroverScript replaces drover: it prints its directory, selected variables and arguments, and exits with $STATUS.
const fakeDroverScript = "#!/bin/sh\nprintf '%s\\n' \"$PWD\" \"$PATH\" \"$DROVER_STATE_DIR\" \"$GH_TOKEN\" \"$@\"\nexit $STATUS\n"

func writeExecutable(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o755); err != nil {
		t.Fatal(err)
	}
	return path
}

// newSpecNeedingQuotes returns a Spec whose every path needs quoting.
func newSpecNeedingQuotes(t *testing.T) schedulefile.Spec {
	dir := filepath.Join(t.TempDir(), "100%h of $HOME & <more> -- é")
	return schedulefile.Spec{
		Binary:   writeExecutable(t, filepath.Join(dir, "drover"), fakeDroverScript),
		Checkout: filepath.Dir(writeExecutable(t, filepath.Join(dir, `it's "mine" `, "README"), "")),
		Path:     "/usr/bin:/bin:/a b/%n/$X",
		StateDir: "/state/`id`",
		Interval: 30 * time.Minute,
		Repo:     "Acme/my--shop.js",
		Flags:    []string{"--base", "it's $5 %i; #"},
	}
}

func mustRender(t *testing.T, kind string, s schedulefile.Spec) string {
	t.Helper()
	text, err := schedulefile.Render(kind, s)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

// runScheduledCommand runs argv with the fake drover exiting with status, checks the log, and reports whether argv
// succeeded.
func runScheduledCommand(t *testing.T, s schedulefile.Spec, status int, token string, argv ...string) bool {
	t.Helper()
	home := filepath.Join(t.TempDir(), "my home")
	if token != "" {
		writeExecutable(t, filepath.Join(home, ".config/drover/env"), "GH_TOKEN='"+token+"'\n")
	}
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env = []string{"HOME=" + home, "PATH=/usr/bin:/bin", "STATUS=" + strconv.Itoa(status)}
	out, err := cmd.CombinedOutput()
	log, _ := os.ReadFile(filepath.Join(home, ".local/state/drover-logs/drover-acme-my-shop-js.log"))
	expected := strings.Join(append([]string{s.Checkout, s.Path, s.StateDir, token, "pickup", "--auto"}, s.Flags...), "\n") + "\n"
	if string(log) != expected || len(out) > 0 {
		t.Errorf("got the output %q and the log\n%s\nexpected no output and the log\n%s", out, log, expected)
	}
	return err == nil
}

func TestRender_CronCommandRuns(t *testing.T) {
	s := newSpecNeedingQuotes(t)
	_, command, found := strings.Cut(mustRender(t, "cron", s), "\n*/30 * * * * ")
	if !found || strings.Count(command, "%") != strings.Count(command, `\%`) || strings.Count(command, "\n") != 1 {
		t.Fatalf("got %q, expected a command that cron reads completely", command)
	}
	command = strings.ReplaceAll(command, `\%`, "%")
	for status, expected := range map[int]bool{0: true, 1: false, 3: true} {
		if actual := runScheduledCommand(t, s, status, "made up", "sh", "-c", command); actual != expected {
			t.Errorf("exit code %d: got success %t, expected the opposite", status, actual)
		}
	}
	if !runScheduledCommand(t, s, 0, "", "sh", "-c", command) {
		t.Error("got a failure without an env file, expected success")
	}
}

func TestRender_PlistParsesAndRuns(t *testing.T) {
	s := newSpecNeedingQuotes(t)
	var plist struct {
		Argv     []string `xml:"dict>array>string"`
		Integers []int    `xml:"dict>integer"`
	}
	if err := xml.Unmarshal([]byte(mustRender(t, "launchd", s)), &plist); err != nil {
		t.Fatal(err)
	}
	if plist.Integers[0] != 1800 || !runScheduledCommand(t, s, 0, "made up", plist.Argv...) {
		t.Errorf("got %+v, expected a working command and an interval of 1800", plist)
	}
}

func TestRender_UnitsPassSystemdAnalyze(t *testing.T) {
	analyze := testenv.RequireProgram(t, "systemd-analyze")
	for _, interval := range []time.Duration{time.Minute, time.Hour, 24 * time.Hour} {
		s, dir := newSpecNeedingQuotes(t), t.TempDir()
		s.Interval = interval
		text := mustRender(t, "systemd", s)
		args := []string{"verify"}
		for _, file := range strings.Split(text, "\n# FILE: ")[1:] {
			name, unit, _ := strings.Cut(file, "\n")
			if err := os.WriteFile(filepath.Join(dir, name), []byte(unit), 0o644); err != nil {
				t.Fatal(err)
			}
			args = append(args, filepath.Join(dir, name))
		}
		// A setting that systemd ignores is only a warning, which names the unit.
		if out, err := exec.Command(analyze, args...).CombinedOutput(); err != nil || len(args) != 3 || strings.Contains(string(out), "drover-acme") {
			t.Errorf("%v: %v\n%s", args, err, out)
		}
		for _, expected := range []string{`"pickup" "--auto" "--base" "it's $$5 %%i; #"` + "\n", `Environment="PATH=/usr/bin:/bin:/a b/%%n/$X"`, "SuccessExitStatus=3"} {
			if !strings.Contains(text, expected) {
				t.Errorf("expected %s, got\n%s", expected, text)
			}
		}
	}
}

func TestWorkflow_PassesActionlint(t *testing.T) {
	actionlint := testenv.RequireProgram(t, "actionlint")
	for appID, interval := range []time.Duration{5 * time.Minute, 2 * time.Hour, 24 * time.Hour} {
		c := config.Default()
		c.Forge.AppID = appID
		cmd := exec.Command(actionlint, "-")
		cmd.Stdin = strings.NewReader(mustRender(t, "github", schedulefile.Spec{Interval: interval, Flags: []string{"--base", "a: b #"}, Requirements: schedulefile.DeriveRequirements(c)}))
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("%v\n%s", err, out)
		}
	}
}

func TestWorkflow_PickupStepRuns(t *testing.T) {
	bash := testenv.RequireProgram(t, "bash")
	testenv.RequireProgram(t, "timeout")
	s := newSpecNeedingQuotes(t)
	steps := parseSteps(t, s)
	for status, expected := range map[int]bool{0: true, 1: false, 3: true} {
		cmd := exec.Command(bash, "-e", "-c", steps[len(steps)-2].Run)
		cmd.Env = []string{
			"HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH"), "RUNNER_TEMP=" + filepath.Dir(s.Binary),
			"GITHUB_SERVER_URL=https://example.invalid", "GH_TOKEN=made-up", "STATUS=" + strconv.Itoa(status),
		}
		out, err := cmd.CombinedOutput()
		if (err == nil) != expected || !strings.HasSuffix(string(out), "made-up\npickup\n--auto\n"+strings.Join(s.Flags, "\n")+"\n") {
			t.Errorf("status %d: %v\n%s", status, err, out)
		}
	}
}

func TestRender_FormatsInterval(t *testing.T) {
	for _, c := range []struct {
		kind     string
		interval time.Duration
		expected string
	}{
		{"cron", time.Hour, "\n0 */1 * * * "},
		{"Cron", 24 * time.Hour, "\n0 0 * * * "},
		{"github", 10 * time.Minute, `"7-59/10 * * * *"`},
		{"github", 6 * time.Hour, `"17 */6 * * *"`},
		{"systemd", 15 * time.Minute, "OnCalendar=*:0/15\n"},
		{"systemd", 6 * time.Hour, "OnCalendar=0/6:00\n"},
	} {
		if text := mustRender(t, c.kind, schedulefile.Spec{Binary: "/drover", Checkout: "/shop", Interval: c.interval}); !strings.Contains(text, c.expected) {
			t.Errorf("no %q in\n%s", c.expected, text)
		}
	}
}

func TestRender_RejectsInvalidSpec(t *testing.T) {
	for _, c := range []struct {
		kind, expected string
		change         func(*schedulefile.Spec)
	}{
		{"at", "use one of: cron, systemd, launchd, github", func(*schedulefile.Spec) {}},
		{"cron", "divide an hour", func(s *schedulefile.Spec) { s.Interval = 0 }},
		{"cron", "divide an hour", func(s *schedulefile.Spec) { s.Interval = 30 * time.Second }},
		{"cron", "divide an hour", func(s *schedulefile.Spec) { s.Interval = 45 * time.Minute }},
		{"systemd", "divide a day", func(s *schedulefile.Spec) { s.Interval = 90 * time.Minute }},
		{"github", "at most every 5m", func(s *schedulefile.Spec) { s.Interval = time.Minute }},
		{"github", "would evaluate", func(s *schedulefile.Spec) { s.Flags = []string{"${{ x }}"} }},
		{"launchd", "control character", func(s *schedulefile.Spec) { s.Checkout = "/a\nb" }},
		{"cron", "absolute paths", func(s *schedulefile.Spec) { s.Binary = "drover" }},
		{"cron", "shorter PATH", func(s *schedulefile.Spec) { s.Path = strings.Repeat("/bin:", 200) }},
		{"systemd", "contains a quote", func(s *schedulefile.Spec) { s.Binary = "/it's/drover" }},
	} {
		s := schedulefile.Spec{Binary: "/drover", Checkout: "/shop", Interval: time.Hour}
		c.change(&s)
		if _, err := schedulefile.Render(c.kind, s); err == nil || !strings.Contains(err.Error(), c.expected) {
			t.Errorf("%s %+v: got %v, expected %q", c.kind, s, err, c.expected)
		}
	}
}

func TestWorkflow_IncludesRequiredPackagesAndSecrets(t *testing.T) {
	c := config.Default()
	c.Agent.Kind, c.Agent.Env = config.AgentCodex, []string{"NPM_TOKEN"}
	c.Agent.Fallback = config.Fallback{Kind: config.AgentACP, Command: []string{"npx", "@google/gemini-cli", "--acp"}}
	check := func(absent string, substrings ...string) {
		t.Helper()
		text := mustRender(t, "github", schedulefile.Spec{Interval: time.Hour, Requirements: schedulefile.DeriveRequirements(c)})
		if err := yaml.Unmarshal([]byte(text), new(any)); err != nil || strings.Contains(text, absent) {
			t.Errorf("got %v, expected no error and no %s in\n%s", err, absent, text)
		}
		for _, expected := range substrings {
			if !strings.Contains(text, expected) {
				t.Errorf("expected %s, got\n%s", expected, text)
			}
		}
	}
	check("ANTHROPIC", "--global @openai/codex @google/gemini-cli\n", "secrets.CODEX_API_KEY", "secrets.GEMINI_API_KEY", "secrets.NPM_TOKEN")
	c.Fleet.Address = "temporal.example.com:7233"
	check("npm install", "secrets.DROVER_FLEET_SECRET", "self-hosted")
}

type workflowStep struct {
	Name, Run, If string
	With          struct{ Key string }
}

// parseSteps returns the steps of the rendered workflow.
func parseSteps(t *testing.T, s schedulefile.Spec) []workflowStep {
	t.Helper()
	var workflow struct {
		Jobs map[string]struct{ Steps []workflowStep }
	}
	if err := yaml.Unmarshal([]byte(mustRender(t, "github", s)), &workflow); err != nil {
		t.Fatal(err)
	}
	return workflow.Jobs["pickup"].Steps
}

func TestWorkflow_BuildsOnlyUncachedCommit(t *testing.T) {
	steps := parseSteps(t, schedulefile.Spec{Interval: time.Hour})
	index := slices.IndexFunc(steps, func(s workflowStep) bool { return strings.Contains(s.Run, "go build") })
	if restore, build := steps[index-1], steps[index]; !strings.Contains(restore.With.Key, "outputs.commit") || !strings.Contains(build.If, "cache-hit != 'true'") {
		t.Errorf("got the steps %+v and %+v, expected a cache by commit and a conditional build", restore, build)
	}
}

func TestWorkflow_ConfiguresApp(t *testing.T) {
	spec := schedulefile.Spec{Interval: time.Hour, Requirements: schedulefile.Requirements{AppID: 7}}
	if text := mustRender(t, "github", spec); strings.Contains(text, "DROVER_TOKEN") {
		t.Errorf("got a workflow that needs a token, expected it to use the App:\n%s", text)
	}
	home := t.TempDir()
	t.Cleanup(xdg.Reload)
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", filepath.Join(home, ".config"))
	t.Setenv("KEY", "made-up\nkey")
	xdg.Reload()
	steps := parseSteps(t, spec)
	script := steps[slices.IndexFunc(steps, func(s workflowStep) bool { return s.Name == "Configure the App" })].Run
	if out, err := exec.Command("sh", "-ec", script).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	c, err := config.Load(t.TempDir())
	if key, _ := os.ReadFile(c.Forge.PrivateKeyFile); err != nil || c.Forge.AppID != 7 || string(key) != "made-up\nkey\n" {
		t.Errorf("got %+v, the key %q and %v", c.Forge, key, err)
	}
}
