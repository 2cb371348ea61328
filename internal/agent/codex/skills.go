package codex

import (
	"slices"
	"strings"

	"github.com/drover/drover/internal/lazyregexp"
)

var skillMentionPattern = lazyregexp.Regexp(`\$([A-Za-z0-9_:-]+)`)

// formatDisabledSkills returns a line of config.toml that disables each skill that prompt may mention. For $name, Codex
// would add the workspace's version of that skill to the request, and it has no setting that disables all skills.
func formatDisabledSkills(prompt string) string {
	var entries []string
	for _, match := range skillMentionPattern().FindAllStringSubmatch(prompt, -1) {
		entries = append(entries, `{name = "`+match[1]+`", enabled = false}`)
	}
	slices.Sort(entries)
	return "skills.config = [" + strings.Join(slices.Compact(entries), ", ") + "]\n"
}
