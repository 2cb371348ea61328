package registry

import (
	"strings"

	"github.com/goccy/go-yaml"

	"github.com/drover/drover/internal/lazyregexp"
)

var rubyGems = ecosystem{
	manifests:  []string{"Gemfile", "gems.rb", "*.gemspec"},
	programs:   []string{"bundle", "gem"},
	query:      "gem sources --list",
	parseQuery: findURLs,
	variables:  lazyregexp.Regexp(`^BUNDLE_MIRROR__`),
	settingsFiles: []*settingsFile{
		{sources: []string{"$BUNDLE_USER_CONFIG", "$HOME/.bundle/config"}, target: ".bundle/config", filter: filterBundlerConfig},
		{sources: []string{"$HOME/.gemrc"}, target: ".gemrc", filter: filterGemrc},
	},
	// Bundler reads the index of rubygems.org from a second host.
	defaultHosts: []string{"rubygems.org", "index.rubygems.org"},
	repositoryFiles: []repositoryFile{
		{[]string{"Gemfile", "gems.rb", "*.gemfile"}, newPatternParser(`(?m)^[^#\n]*\bsource\b[ (:=>]*["'][^"'\n]*`)},
		// The remote of a GIT section is a git host.
		{[]string{"Gemfile.lock", "gems.locked"}, newPatternParser(`(?m)^GEM\n(  remote: .*\n)+`)},
		{[]string{".bundle/config"}, func(text string) []string { return findURLs(filterBundlerConfig(text, nil)) }},
	},
}

// filterBundlerConfig keeps the mirrors. Their keys contain URLs in upper case, which findURLs does not match.
func filterBundlerConfig(text string, _ []string) string {
	var settings yaml.MapSlice
	if yaml.Unmarshal([]byte(text), &settings) != nil {
		return ""
	}
	var filtered string
	for _, setting := range settings {
		key, _ := setting.Key.(string)
		if value, isText := setting.Value.(string); isText && strings.HasPrefix(key, "BUNDLE_MIRROR__") && !strings.Contains(key, "@") {
			filtered += key + `: "` + sanitizeURL(value) + "\"\n" // Bundler's own parser does not accept a quoted key
		}
	}
	return filtered
}

func filterGemrc(text string, _ []string) (filtered string) {
	var settings struct {
		Sources []string `yaml:":sources"`
	}
	if yaml.Unmarshal([]byte(text), &settings) != nil || len(settings.Sources) == 0 {
		return ""
	}
	for _, source := range settings.Sources {
		filtered += "- " + sanitizeURL(source) + "\n"
	}
	return ":sources:\n" + filtered
}
