package app

import (
	"slices"
	"strings"
	"testing"
)

func TestExtractSecrets_ReturnsOnlyCredentials(t *testing.T) {
	for entry, expected := range map[string][]string{
		"NPM_TOKEN=lowercase":                               {"lowercase"},
		"ACME=m4deUpValue":                                  {"m4deUpValue"},
		"PIP_INDEX_URL=https://me:p%2Fw@a.test/simple":      {"p%2Fw", "p/w"},
		"GIT_CONFIG_KEY_0=url.https://t0k@a.test.insteadOf": {"t0k"},
		"GIT_CONFIG_VALUE_0=https://a.test/":                nil,
		"NODE_ENV=production":                               nil,
		"NODE_OPTIONS=--max-old-space-size=4096":            nil,
		"GOPRIVATE=*.a.test,b.test/Acme":                    nil,
		"KEY_DIRECTORY=" + t.TempDir():                      nil,
	} {
		name, value, _ := strings.Cut(entry, "=")
		if actual := slices.Compact(extractSecrets(name, value)); !slices.Equal(actual, expected) {
			t.Errorf("%s: got %q, expected %q", entry, actual, expected)
		}
	}
}
