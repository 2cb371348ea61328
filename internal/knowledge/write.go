package knowledge

import (
	"fmt"
	"strconv"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/token"

	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/lazyregexp"
)

var plainScalarPattern = lazyregexp.Regexp(`^\w[\w./-]*$`)

// FormatLearning returns the file content of a learning about s, with its front matter.
func FormatLearning(key issue.Key, s Subject, body string) (string, error) {
	frontMatterText, err := yaml.MarshalWithOptions(struct {
		Issue issue.Key `yaml:"issue"`
		Areas []string  `yaml:"areas,omitempty,flow"`
		Paths []string  `yaml:"paths,omitempty,flow"`
	}{key, s.Areas, s.Files}, yaml.CustomMarshaler(quoteScalar))
	return fmt.Sprintf("---\n%s---\n\n%s\n", frontMatterText, body), err
}

// quoteScalar quotes more strictly than the YAML library, which leaves some strings unquoted that it cannot parse
// inside a list.
func quoteScalar(word string) ([]byte, error) {
	if !plainScalarPattern().MatchString(word) || token.IsNeedQuoted(word) {
		word = strconv.Quote(word)
	}
	return []byte(word), nil
}
