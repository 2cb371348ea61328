package instructions

import (
	"fmt"
	"strings"

	"github.com/drover/drover/internal/prompt"
	"github.com/drover/drover/internal/textutil"
)

// maxDescriptionLength is the length at which Claude Code truncates a skill's description.
const maxDescriptionLength = 1536

// FormatQuotation returns the text with which a prompt quotes d.
func (d Document) FormatQuotation() string {
	condition := ""
	if d.Mode == ByPath {
		condition = ", for " + d.FormatGlobs()
	}
	return fmt.Sprintf("From `%s`%s:\n\n%s", d.Path, condition, prompt.FormatCodeBlock("markdown", d.Body))
}

// FormatGlobs lists the globs of d.
func (d Document) FormatGlobs() string { return "`" + strings.Join(d.Globs, "`, `") + "`" }

// BuildUnconditionalSection returns the prompt section that is the same for all calls on a commit.
func (s Set) BuildUnconditionalSection() prompt.Section {
	text := quoteDocuments(s.Filter(Always))
	if len(s.DenyRules) > 0 {
		var rules []string
		for _, rule := range s.DenyRules {
			rules = append(rules, rule.String())
		}
		text += "The project denies agents these tools, commands and files. Do not use them by other means:\n\n" + prompt.FormatCodeBlock("text", strings.Join(rules, "\n"))
	}
	return prompt.Section{Title: "The project's instructions, which you must follow", Text: text}
}

// BuildMatchingSection returns the prompt section with the documents that apply to files.
func (s Set) BuildMatchingSection(files []string) prompt.Section {
	return prompt.Section{Title: "The project's instructions for the files of this task, which you must follow", Text: quoteDocuments(s.FindMatching(files))}
}

// quoteDocuments omits the documents past maxQuotedBytes, which PrepareCall then lists.
func quoteDocuments(documents []Document) string {
	var text strings.Builder
	totalBytes := 0
	for _, d := range documents {
		if totalBytes+len(d.Body) <= maxQuotedBytes {
			totalBytes += len(d.Body)
			text.WriteString(d.FormatQuotation() + "\n\n")
		}
	}
	return text.String()
}

// indexHeadings introduce the documents of each mode in the index.
var indexHeadings = []string{
	Oversized: "These files always apply, and are too long to quote. Read them first.",
	ByPath:    "Each of these files applies to the paths after its name. Read it before you work on such a path, unless you have been shown its text.",
	OnDemand:  "Read each of these rules whose description fits your task.",
	Skill:     "These are the project's skills. If a description fits your task, read that file and follow it. Its relative paths and ${CLAUDE_SKILL_DIR} refer to its directory.",
}

// formatIndex lists documents by mode. paths maps the Path of each document to the path at which the agent reads it.
func formatIndex(documents []Document, paths map[string]string) string {
	var text strings.Builder
	for mode, heading := range indexHeadings {
		for i, d := range (Set{Documents: documents}).Filter(Mode(mode)) {
			if i == 0 {
				text.WriteString("\n" + heading + "\n\n")
			}
			fmt.Fprintf(&text, "- `%s`", paths[d.Path])
			if d.Mode == ByPath {
				text.WriteString(": " + d.FormatGlobs())
			} else if d.Description != "" {
				text.WriteString(": " + textutil.TruncateLine(d.Description, maxDescriptionLength))
			}
			text.WriteString("\n")
		}
	}
	return textutil.StripInvisible(text.String())
}
