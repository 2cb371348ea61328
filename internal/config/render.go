package config

import (
	"bytes"
	"fmt"
	"strings"
)

// maxInlineArrayLength is the length above which each check gets a line.
const maxInlineArrayLength = 80

// Render returns the minimal config file that init writes: the detected settings, without any limits.
func Render(c Config) []byte {
	var b bytes.Buffer
	b.WriteString("# drover's settings for this repository. Every key is described in drover's docs/configuration.md.\n\n")
	var table string
	beginTable := func(name string) {
		table = name + "."
		fmt.Fprintf(&b, "\n[%s]\n", name)
	}
	writeKey := func(key, value string) {
		if value == `""` || value == "[]" || value == "0" {
			return
		}
		description := Describe(table + key)
		if len(description.Choices) > 0 {
			description.Summary += ": " + strings.Join(description.Choices, ", ")
		}
		fmt.Fprintf(&b, "%-40s # %s\n", key+" = "+value, description.Summary)
	}
	writeKey("base", quoteString(c.Base))

	beginTable("forge")
	if c.Forge.Kind != ForgeLocal {
		b.WriteString("# Tokens come from the environment, never from this file.\n")
	}
	writeKey("kind", quoteString(c.Forge.Kind))
	writeKey("url", quoteString(c.Forge.URL))
	writeKey("repo", quoteString(c.Forge.Repo))
	writeKey("project", fmt.Sprint(c.Forge.Project))

	beginTable("labels")
	writeKey("scheme", quoteString(c.Labels.Scheme))
	writeKey("ready", quoteString(c.Labels.Ready))
	writeKey("in_progress", quoteString(c.Labels.InProgress))
	writeKey("in_review", quoteString(c.Labels.InReview))
	writeKey("needs_human", quoteString(c.Labels.NeedsHuman))

	if c.Agent.Kind != "" {
		beginTable("agent")
	}
	writeKey("kind", quoteString(c.Agent.Kind))
	writeKey("command", formatArray(c.Agent.Command))

	beginTable("workspace")
	writeKey("setup", quoteString(c.Workspace.Setup))
	writeKey("setup_inputs", formatArray(c.Workspace.SetupInputs))
	writeKey("format", quoteString(c.Workspace.Format))
	checks := formatArray(c.Workspace.Checks)
	if len(checks) > maxInlineArrayLength && len(c.Workspace.Checks) > 1 {
		checks = "[\n"
		for _, check := range c.Workspace.Checks {
			checks += "  " + quoteString(check) + ",\n"
		}
		checks += "]"
	}
	writeKey("checks", checks)
	if len(c.Workspace.Checks) == 0 {
		b.WriteString("# No checks were found. Name the commands that must pass before a pull request is ready:\n# checks = [\"make test\"]\n")
	}
	writeKey("lint", quoteString(c.Workspace.Lint))
	writeKey("copy", formatArray(c.Workspace.Copy))
	return b.Bytes()
}

// quoteString formats s as a TOML basic string. The TOML encoder would use single quotes, unlike the examples in the
// docs.
func quoteString(s string) string {
	var b strings.Builder
	for _, r := range s {
		switch {
		case r == '"' || r == '\\':
			b.WriteString(`\` + string(r))
		case r < ' ' || r == 0x7f:
			fmt.Fprintf(&b, `\u%04X`, r)
		default:
			b.WriteRune(r)
		}
	}
	return `"` + b.String() + `"`
}

func formatArray(items []string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = quoteString(item)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
