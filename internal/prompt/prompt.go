// Package prompt defines the input and output of agents: each role's instructions, the sections around them, and the
// JSON schema of the role's result.
package prompt

import (
	"embed"
	"fmt"
	"os"
	"strings"

	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/textutil"
)

//go:embed prompts
var builtInFS embed.FS

func readBuiltIn(name string) string {
	text, err := builtInFS.ReadFile("prompts/" + name + ".md")
	if err != nil {
		panic(err)
	}
	return string(text)
}

// Set maps each role to its prompt.
type Set map[job.Role]string

// LoadSet reads the prompt of each role. getOverridePath returns the path of a custom prompt, or "" for the built-in
// one.
func LoadSet(getOverridePath func(job.Role) string) (Set, error) {
	prompts := Set{}
	for _, name := range job.Roles {
		path := getOverridePath(name)
		if path == "" {
			if prompts[name] = readBuiltIn(string(name)); name.ReportsFindings() && name != job.Reviewer {
				prompts[name] += "\n" + readBuiltIn("audit")
			}
			continue
		}
		data, err := readPrompt(path)
		if err != nil {
			return nil, fmt.Errorf("agent.roles.%s.prompt: %w", name, err)
		}
		if prompts[name] = textutil.Decode(data); strings.TrimSpace(prompts[name]) == "" {
			return nil, fmt.Errorf("agent.roles.%s.prompt: %s is empty: write the prompt, or remove the key", name, path)
		}
	}
	return prompts, nil
}

const maxPromptBytes = 256 << 10

func readPrompt(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxPromptBytes {
		return nil, fmt.Errorf("%s is not a text file of at most %d KiB: correct the path, or shorten the file", path, maxPromptBytes>>10)
	}
	return os.ReadFile(path)
}

// NewPlaybookSection returns the instructions for tasks of type t.
func NewPlaybookSection(t job.IssueType) Section {
	return Section{Title: fmt.Sprintf("Playbook: %s", t), Text: readBuiltIn("playbooks/" + string(t))}
}

// NewModesSection returns the researcher's instructions on the topics and depth of each of modes.
func NewModesSection(modes []job.ResearchMode) Section {
	var text strings.Builder
	for _, m := range modes {
		fmt.Fprintf(&text, "- %s: %s", m, readBuiltIn("modes/"+m.Name))
	}
	return Section{Title: "What to research", Text: text.String()}
}
