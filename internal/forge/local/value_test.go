package local

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func generateRandomText(r *rand.Rand) string {
	parts := []string{"a", "é", "7", "null", "true", " ", " ", ",", ":", "-", ".", "/", "#", "[", "]", `"`, "'", `\`, "\n", "\n- ", "\n  - ", "\t", "&", "!", "(", "?", "\u2060"}
	var text strings.Builder
	for range 1 + r.IntN(6) {
		text.WriteString(parts[r.IntN(len(parts))])
	}
	return text.String()
}

func TestParseSimpleValue_MatchesYAMLParser(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		text := generateRandomText(r)
		for _, source := range []string{" " + text, " [" + text + "]", "\n- " + text} {
			items, isList, ok := parseSimpleValue(source)
			if !ok || strings.Contains(source, "\t") { // the library refuses some tabs between quotes, which YAML allows
				continue
			}
			if expected, expectedIsList, err := parseYAMLValue(source); err != nil || isList != expectedIsList || !slices.Equal(items, expected) {
				t.Fatalf("%q reads as %q, and in YAML as %q (%v)", source, items, expected, err)
			}
		}
	}
}

func TestQuoteScalar_RoundTrips(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 5_000 {
		text := generateRandomText(r)
		if items, _, err := parseYAMLValue(" [" + quoteScalar(text) + "]"); err != nil || !slices.Equal(items, []string{text}) {
			t.Fatalf("%q, written as %s, reads as %q (%v)", text, quoteScalar(text), items, err)
		}
	}
}
