package secret

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
	"github.com/zricethezav/gitleaks/v8/config"
	"github.com/zricethezav/gitleaks/v8/detect"
)

// maxPrefilterBytes is the total size of the texts after which all rules are compiled. Beyond it, searching each text
// for the keywords of the pending rules would cost more than compiling those rules.
const maxPrefilterBytes = 256 << 10

// ruleSet compiles each gitleaks rule when a text first contains one of its keywords, without which gitleaks does not
// apply the rule. Compiling all rules takes longer than most commands.
type ruleSet struct {
	mu            sync.Mutex
	pending       config.ViperConfig // only its Rules are set
	detector      *detect.Detector   // replaced, never modified, because searches use it without mu
	searchedBytes int
}

var loadDefaultRules = sync.OnceValue(newRuleSet)

// Preload parses the rules now, so that the first search does not wait for them.
func Preload() { loadDefaultRules() }

func newRuleSet() *ruleSet {
	var definitions config.ViperConfig
	if err := toml.Unmarshal([]byte(config.DefaultConfig), &definitions); err != nil {
		panic("parse the built-in secret rules: " + err.Error())
	}
	s := &ruleSet{pending: config.ViperConfig{Rules: definitions.Rules}}
	definitions.Rules = nil
	s.detector = newDetector(compileRules(definitions))
	return s
}

// getDetector returns a detector that has every rule that can match text.
func (s *ruleSet) getDetector(text string) *detect.Detector {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.pending.Rules) == 0 {
		return s.detector
	}
	required := s.takeRequiredRules(text)
	if len(required.Rules) == 0 {
		return s.detector
	}
	merged := compileRules(required)
	maps.Copy(merged.Rules, s.detector.Config.Rules)
	maps.Copy(merged.Keywords, s.detector.Config.Keywords)
	merged.Allowlists = s.detector.Config.Allowlists
	s.detector = newDetector(merged)
	return s.detector
}

// takeRequiredRules removes the rules that can match text from s.pending, and returns them.
func (s *ruleSet) takeRequiredRules(text string) (required config.ViperConfig) {
	if s.searchedBytes += len(text); s.searchedBytes > maxPrefilterBytes {
		required, s.pending = s.pending, config.ViperConfig{}
		return required
	}
	text = strings.ToLower(text)
	isInText := func(keyword string) bool { return strings.Contains(text, strings.ToLower(keyword)) }
	remaining := s.pending.Rules[:0]
	for _, rule := range s.pending.Rules {
		if len(rule.Keywords) == 0 || slices.ContainsFunc(rule.Keywords, isInText) {
			required.Rules = append(required.Rules, rule)
		} else {
			remaining = append(remaining, rule)
		}
	}
	s.pending.Rules = remaining
	return required
}

// compileRules compiles definitions without their exemptions by path, because the paths come from agents.
func compileRules(definitions config.ViperConfig) config.Config {
	compiled, err := definitions.Translate()
	if err != nil {
		panic("compile the built-in secret rules: " + err.Error())
	}
	compiled.Allowlists = removePathExemptions(compiled.Allowlists)
	for id, rule := range compiled.Rules {
		rule.Allowlists = removePathExemptions(rule.Allowlists)
		compiled.Rules[id] = rule
	}
	return compiled
}

func newDetector(rules config.Config) *detect.Detector {
	d := detect.NewDetector(rules)
	d.IgnoreGitleaksAllow = true // the text comes from agents, so it may not exempt itself
	return d
}

// removePathExemptions keeps only the parts of allowlists that do not depend on a file's path.
func removePathExemptions(allowlists []*config.Allowlist) []*config.Allowlist {
	var filtered []*config.Allowlist
	for _, list := range allowlists {
		if len(list.Paths) == 0 {
			filtered = append(filtered, list)
			continue
		}
		// Validate compiles the paths into a private field, so a new value is needed. It rejects an empty allowlist.
		byContent := &config.Allowlist{RegexTarget: list.RegexTarget, Regexes: list.Regexes, StopWords: list.StopWords}
		if list.MatchCondition == config.AllowlistMatchOr && byContent.Validate() == nil {
			filtered = append(filtered, byContent)
		}
	}
	return filtered
}
