package codex

import (
	"fmt"
	"strings"

	"github.com/drover/drover/internal/agent"
)

// formatDenyRules returns an execution policy for those of rules that deny a command prefix. Codex cannot express the
// other rules.
func formatDenyRules(rules []agent.DenyRule) []byte {
	var policy []byte
	for _, rule := range rules {
		words := strings.Fields(strings.TrimSuffix(rule.GetCommandPattern(), "*"))
		if rule.Tool != agent.ToolBash || len(words) == 0 || strings.ContainsAny(strings.Join(words, ""), "*\"'\\") {
			continue
		}
		policy = fmt.Appendf(policy, "prefix_rule(pattern=[\"%s\"], decision=\"forbidden\", justification=\"the repository's permissions.deny forbids this command\")\n", strings.Join(words, `", "`))
	}
	return policy
}
