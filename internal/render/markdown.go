package render

import (
	"slices"
	"strings"

	"github.com/drover/drover/internal/board/linkparser"
	"github.com/drover/drover/internal/textutil"
)

// JoinParagraphs joins the non-blank texts with blank lines.
func JoinParagraphs(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(t string) bool { return strings.TrimSpace(t) == "" }), "\n\n")
}

// FormatBlockquote quotes text as Markdown.
func FormatBlockquote(text string) string {
	return "> " + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n> ")
}

// ExtractVisibleText returns the part of markdown that the forge displays. Invisible characters are removed first,
// because they can split the opening delimiter of an HTML comment.
func ExtractVisibleText(markdown string) string {
	return linkparser.StripHidden(textutil.StripInvisible(textutil.NormalizeNewlines(markdown)))
}
