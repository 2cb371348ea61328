// Package schedulefile renders the files that make an external scheduler run drover pickup.
package schedulefile

import (
	"cmp"
	"embed"
	"encoding/xml"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"text/template"
	"time"
	"unicode"
	"unicode/utf8"

	"al.essio.dev/pkg/shellescape"
)

//go:embed templates
var templates embed.FS

// Spec describes the scheduled runs of drover pickup.
type Spec struct {
	Binary       string // absolute path of drover; the github kind builds its own binary
	Checkout     string // absolute path; the github kind makes its own checkout
	Path         string // PATH; a scheduler's default is too minimal for git, the agent and the checks
	StateDir     string // DROVER_STATE_DIR, if it is set
	Interval     time.Duration
	Repo         string   // owner/name; if empty, the checkout's directory name is used
	Flags        []string // further arguments of pickup
	Requirements          // used only by the github kind
}

// Kinds returns the schedulers that Render knows.
func Kinds() []string { return []string{"cron", "systemd", "launchd", "github"} }

// Render returns the schedule, under a comment that says how to install it.
func Render(kind string, s Spec) (string, error) {
	kind = strings.ToLower(kind)
	if !slices.Contains(Kinds(), kind) {
		return "", fmt.Errorf("unknown scheduler %q; use one of: %s", kind, strings.Join(Kinds(), ", "))
	}
	v := templateData{s}
	if err := cmp.Or(validateInterval(s.Interval), v.validateText(), v.validateForKind(kind)); err != nil {
		return "", err
	}
	t, err := template.New(kind).Funcs(template.FuncMap{
		"sh": shellescape.QuoteCommand, "unit": quoteSystemdWord, "xml": escapeXMLText, "join": strings.Join,
		"replace": func(old, replacement, s string) string { return strings.ReplaceAll(s, old, replacement) },
	}).ParseFS(templates, "templates/"+kind)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	if err := t.Execute(&out, v); err != nil {
		return "", err
	}
	return out.String(), nil
}

// validateInterval returns an error unless cron can repeat interval evenly. The restriction applies to all schedulers.
func validateInterval(interval time.Duration) error {
	divides := func(unit, period time.Duration) bool {
		return interval > 0 && interval%unit == 0 && period%interval == 0
	}
	if divides(time.Minute, time.Hour) || divides(time.Hour, 24*time.Hour) {
		return nil
	}
	return fmt.Errorf("cannot schedule a pass every %s: use minutes that divide an hour (such as 10m or 30m) or hours that divide a day (such as 2h or 24h)", interval)
}

// templateData is a Spec with what the templates derive from it.
type templateData struct{ Spec }

func (v templateData) validateText() error {
	for _, text := range append([]string{v.Binary, v.Checkout, v.Path, v.StateDir}, v.Flags...) {
		// Cron implementations treat backslashes differently, and all of these formats end an entry at a line break.
		if strings.ContainsFunc(text, unicode.IsControl) || strings.Contains(text, `\`) || !utf8.ValidString(text) {
			return fmt.Errorf("%q cannot be used in a schedule: the value contains a backslash, a control character or invalid UTF-8", text)
		}
	}
	return nil
}

func (v templateData) validateForKind(kind string) error {
	// maxCronCommand is where Vixie cron and its descendants stop reading a command.
	const maxCronCommand = 998
	switch {
	case kind == "github" && v.Interval < 5*time.Minute:
		return errors.New("a GitHub Actions schedule runs at most every 5m")
	case kind == "github" && strings.Contains(strings.Join(v.Flags, " "), "${{"):
		return errors.New("a flag contains ${{, which GitHub Actions would evaluate")
	case kind == "github":
		return nil
	case !filepath.IsAbs(v.Binary) || !filepath.IsAbs(v.Checkout) || v.StateDir != "" && !filepath.IsAbs(v.StateDir):
		return errors.New("a schedule needs absolute paths for drover, the checkout and the state directory")
	case kind == "systemd" && strings.ContainsAny(v.Binary, `"'`):
		return fmt.Errorf("systemd cannot start %s, whose path contains a quote; install drover in another directory", v.Binary)
	case kind == "cron" && len(v.CronCommand()) > maxCronCommand:
		return fmt.Errorf("the command would be longer than the %d bytes that cron reads; run `drover schedule` with a shorter PATH", maxCronCommand)
	}
	return nil
}

// Name is safe as the name of a file, a unit and a launchd job.
func (v templateData) Name() string {
	name := "drover-" + strings.ToLower(cmp.Or(v.Repo, filepath.Base(v.Checkout)))
	return strings.TrimRight(regexp.MustCompile(`[^a-z0-9]+`).ReplaceAllString(name, "-"), "-")
}

// EnvFile returns the path of the file with the tokens, relative to the home directory.
func (templateData) EnvFile() string { return ".config/drover/env" }

// LogFile returns the log path for schedulers that do not store output, relative to the home directory.
func (v templateData) LogFile() string { return ".local/state/drover-logs/" + v.Name() + ".log" }

// StopSeconds returns the grace period after SIGTERM in which drover can save its state.
func (templateData) StopSeconds() int { return 120 }

// Args are drover's arguments.
func (v templateData) Args() []string { return append([]string{"pickup", "--auto"}, v.Flags...) }

// Env returns the non-secret environment variables as NAME=value.
func (v templateData) Env() (env []string) {
	if v.Path != "" {
		env = append(env, "PATH="+v.Path)
	}
	if v.StateDir != "" {
		env = append(env, "DROVER_STATE_DIR="+v.StateDir)
	}
	return env
}

// Script returns a shell command that runs one cycle. It execs drover, so that drover receives the scheduler's
// signals.
func (v templateData) Script() string {
	log, envFile := `"$HOME/`+v.LogFile()+`"`, `"$HOME/`+v.EnvFile()+`"`
	steps := []string{`mkdir -p "$HOME/` + filepath.Dir(v.LogFile()) + `"`, "exec >>" + log + " 2>&1"}
	if env := v.Env(); len(env) > 0 {
		steps = append(steps, "export "+shellescape.QuoteCommand(env))
	}
	return strings.Join(append(steps,
		"set -a", fmt.Sprintf("if [ -e %s ]; then . %[1]s; fi", envFile),
		"cd "+shellescape.QuoteCommand([]string{v.Checkout}),
		"exec "+shellescape.QuoteCommand(append([]string{v.Binary}, v.Args()...)),
	), " && ")
}

// CronCommand is Script for a crontab, where a bare % ends the command.
func (v templateData) CronCommand() string {
	return "(" + strings.ReplaceAll(v.Script(), "%", `\%`) + ") || [ $? -eq 3 ]"
}

// Cron is the interval as cron's five fields, starting at the given minute.
func (v templateData) Cron(minute int) string {
	minutes, hours := int(v.Interval.Minutes()), int(v.Interval.Hours())
	switch {
	case hours == 0 && minute%minutes == 0:
		return fmt.Sprintf("*/%d * * * *", minutes)
	case hours == 0:
		return fmt.Sprintf("%d-59/%d * * * *", minute%minutes, minutes)
	case hours == 24:
		return fmt.Sprintf("%d 0 * * *", minute)
	}
	return fmt.Sprintf("%d */%d * * *", minute, hours)
}

// Calendar is the interval as systemd's OnCalendar.
func (v templateData) Calendar() string {
	switch hours := int(v.Interval.Hours()); hours {
	case 0:
		return fmt.Sprintf("*:0/%d", int(v.Interval.Minutes()))
	case 24:
		return "daily"
	default:
		return fmt.Sprintf("0/%d:00", hours)
	}
}

// Seconds is the interval as launchd's StartInterval.
func (v templateData) Seconds() int { return int(v.Interval.Seconds()) }

// quoteSystemdWord quotes word for a systemd unit. $ is not escaped, because only ExecStart's arguments expand it.
func quoteSystemdWord(word string) string {
	return `"` + strings.NewReplacer(`"`, `\"`, "%", "%%").Replace(word) + `"`
}

func escapeXMLText(text string) (string, error) {
	var b strings.Builder
	err := xml.EscapeText(&b, []byte(text))
	// Quotes need no escaping in element content, and escaped quotes make the script hard to read.
	return strings.NewReplacer("&#34;", `"`, "&#39;", "'").Replace(b.String()), err
}
