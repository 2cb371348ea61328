package prompt

import (
	"fmt"
	"strings"

	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/textutil"
)

// Section is one part of a prompt. A section with empty Text is omitted.
type Section struct {
	Title string
	Text  string
}

// Content is the input from which the prompt of one call is rendered.
type Content struct {
	// Shared is the same for all of a job's calls. It comes first, so that a
	// provider's prompt cache can serve it.
	Shared []Section
	Role   job.Role
	// Specific holds the sections that apply only to this call.
	Specific []Section
}

// Render returns the prompt text for b, with invisible characters removed.
func (p Set) Render(b Content) string {
	var out strings.Builder
	out.WriteString(readBuiltIn("ground-rules"))
	write := func(sections ...Section) {
		for _, s := range sections {
			if text := strings.TrimSpace(s.Text); text != "" {
				fmt.Fprintf(&out, "\n# %s\n\n%s\n", s.Title, text)
			}
		}
	}
	write(b.Shared...)
	write(Section{"Your role: " + string(b.Role), p[b.Role]})
	write(b.Specific...)
	return textutil.StripInvisible(out.String())
}

// FormatCodeBlock wraps untrusted text in a Markdown code fence that is longer than any backtick run in text.
func FormatCodeBlock(language, text string) string {
	if text = strings.Trim(textutil.StripInvisible(text), "\n"); text == "" {
		return ""
	}
	longest, run := 2, 0
	for _, r := range text {
		if run++; r != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + language + "\n" + text + "\n" + fence
}

// UnfinishedNotice returns the text appended to the prompt of a call that continues an earlier call's changeset.
func UnfinishedNotice() string { return "\n" + readBuiltIn("unfinished") }
