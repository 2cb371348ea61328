package instructions

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/drover/drover/internal/agent"
)

// maxDenyRules limits the size of an agent's settings.
const maxDenyRules = 500

// addSettings adds the deny rules of a Claude Code settings file. The other keys could run programs or widen
// permissions.
func (s *Set) addSettings(file, text string) {
	var settings, permissions map[string]json.RawMessage
	var rules []string
	data, err := hujson.Standardize([]byte(text))
	if err == nil {
		err = json.Unmarshal(data, &settings)
	}
	if err == nil && settings["permissions"] != nil {
		err = json.Unmarshal(settings["permissions"], &permissions)
	}
	if err == nil && permissions["deny"] != nil {
		err = json.Unmarshal(permissions["deny"], &rules)
	}
	if err != nil {
		s.Warnings = append(s.Warnings, fmt.Sprintf("%s is invalid, so no deny rule in the file applies: %v", file, err))
		return
	}
	for _, text := range rules {
		switch rule, ok := agent.ParseDenyRule(text); {
		case !ok:
			s.skipFile(file, fmt.Sprintf("the deny rule %q does not have the form Tool or Tool(pattern)", text))
		case rule.Tool == "StructuredOutput":
			s.skipFile(file, fmt.Sprintf("the deny rule %q would prevent every result", text))
		case len(s.DenyRules) >= maxDenyRules:
			s.skipFile(file, fmt.Sprintf("the deny rules after the first %d exceed the limit", maxDenyRules))
		case !slices.Contains(s.DenyRules, rule):
			s.DenyRules = append(s.DenyRules, rule)
		}
	}
	ignored := slices.Collect(maps.Keys(settings))
	for key := range permissions {
		ignored = append(ignored, "permissions."+key)
	}
	ignored = slices.DeleteFunc(ignored, func(key string) bool { return key == "$schema" || key == "permissions" || key == "permissions.deny" })
	if slices.Sort(ignored); len(ignored) > 0 {
		s.skipFile(file, "only permissions.deny applies, and not "+strings.Join(ignored, ", "))
	}
}
