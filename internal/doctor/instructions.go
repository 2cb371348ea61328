package doctor

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/drover/drover/internal/instructions"
	"github.com/drover/drover/internal/promptcontext"
	"github.com/drover/drover/internal/textutil"
)

// diagnoseInstructions lists the base branch's instruction files that calls get, and those that are skipped.
func (d *Doctor) diagnoseInstructions(ctx context.Context) (string, error) {
	base, tip, err := d.BaseResolver.FetchTip(ctx)
	if err != nil {
		return "", errNoBase
	}
	if err := promptcontext.ValidateRules(ctx, d.Mirror, tip); err != nil {
		return "", err
	}
	set, err := instructions.Load(ctx, d.Mirror, tip)
	set.Skipped = slices.DeleteFunc(set.Skipped, func(note instructions.Note) bool {
		return filepath.Join(d.Checkout.Root, note.Path) == d.Config.Agent.MCPConfig
	})
	return describeInstructions(set, base), err
}

func describeInstructions(set instructions.Set, base string) string {
	var lines []string
	alwaysBytes := 0
	for mode, label := range []string{
		instructions.Always: "always", instructions.Oversized: "always, but too long to quote", instructions.ByPath: "by path",
		instructions.OnDemand: "on demand", instructions.Skill: "skill",
	} {
		for _, document := range set.Filter(instructions.Mode(mode)) {
			line := label + ": " + document.Path
			switch document.Mode {
			case instructions.Always:
				alwaysBytes += len(document.Body)
			case instructions.ByPath:
				line += " (" + strings.Join(document.Globs, ", ") + ")"
			}
			lines = append(lines, line)
		}
	}
	for _, rule := range set.DenyRules {
		lines = append(lines, "denied: "+rule.String())
	}
	for _, note := range set.Skipped {
		lines = append(lines, "skipped: "+note.Path+": "+note.Reason)
	}
	for _, warning := range set.Warnings {
		lines = append(lines, "warning: "+warning)
	}
	for i, line := range lines {
		lines[i] = textutil.TruncateLine(line, 300)
	}
	summary := fmt.Sprintf("%s from %s, with %d KiB in every prompt", textutil.FormatCount(len(set.Documents), "file"), base, (alwaysBytes+1023)>>10)
	if len(set.Documents) == 0 {
		summary = base + " has no AGENTS.md, CLAUDE.md, rules or skills"
	}
	return strings.Join(append([]string{summary}, lines...), "\n")
}
