package secret

import (
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/zricethezav/gitleaks/v8/config"
	"github.com/zricethezav/gitleaks/v8/detect"
)

var ruleComparisonOptions = cmp.Options{
	cmp.Comparer(func(a, b *regexp.Regexp) bool { return a == b || a != nil && b != nil && a.String() == b.String() }),
	cmpopts.IgnoreUnexported(config.Rule{}, config.Allowlist{}), cmpopts.SortSlices(strings.Compare),
}

func TestRuleSet_CompilesSameRulesAsGitleaks(t *testing.T) {
	reference, err := detect.NewDetectorDefaultConfig()
	if err != nil {
		t.Fatal(err)
	}
	rules := newRuleSet()
	if count := len(rules.getDetector("Add a cart").Config.Rules); count > 5 {
		t.Errorf("got %d compiled rules for a text without keywords, expected at most 5", count)
	}
	if _, isCompiled := rules.getDetector("GHP_").Config.Rules["github-pat"]; !isCompiled {
		t.Error("got no rule github-pat for its keyword in upper case, expected the rule")
	}
	rules.getDetector(strings.Repeat(" ", maxPrefilterBytes))

	for id, expected := range reference.Config.Rules {
		if len(expected.RequiredRules) > 0 {
			t.Errorf("the rule %s requires other rules, which ruleSet does not compile with it", id)
		}
		expected.Allowlists = removePathExemptions(expected.Allowlists)
		if diff := cmp.Diff(expected, rules.detector.Config.Rules[id], ruleComparisonOptions); diff != "" {
			t.Errorf("the rule %s differs (-expected +got):\n%s", id, diff)
		}
	}

	if diff := cmp.Diff(removePathExemptions(reference.Config.Allowlists), rules.detector.Config.Allowlists, ruleComparisonOptions); diff != "" {
		t.Errorf("the global allowlists differ (-expected +got):\n%s", diff)
	}
	if diff := cmp.Diff(reference.Config.Keywords, rules.detector.Config.Keywords); diff != "" {
		t.Errorf("the keywords differ (-expected +got):\n%s", diff)
	}
}
