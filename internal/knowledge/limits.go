package knowledge

import (
	"fmt"

	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/token"
)

// The YAML library's memory use is quadratic in the nesting depth and doubles with each level of aliases.
const (
	maxFrontMatterBytes = 16 << 10
	maxTokens           = 1000
	maxAliases          = 16
)

// checkSize returns an error if source exceeds a limit. The caller prefixes the message with "the front matter".
func checkSize(source string) error {
	if len(source) > maxFrontMatterBytes {
		return fmt.Errorf("exceeds the limit of %d KiB: move long text into the body", maxFrontMatterBytes>>10)
	}
	tokens := lexer.Tokenize(source)
	if len(tokens) > maxTokens {
		return fmt.Errorf("exceeds the limit of %d YAML tokens: use fewer keys and values, and less nesting", maxTokens)
	}
	aliases := 0
	for _, t := range tokens {
		if t.Type == token.AliasType {
			aliases++
		}
	}
	if aliases > maxAliases {
		return fmt.Errorf("exceeds the limit of %d aliases: inline the values, and quote globs", maxAliases)
	}
	return nil
}
