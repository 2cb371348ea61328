package detect

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
)

// maxCommandCount is the maximum number of commands that are taken from CI for one job's checks, or for the linter.
const maxCommandCount = 12

// command is a shell command with the context that it needs.
type command struct {
	text      string
	directory string // relative to the repository's root; "" is the root
	// preamble holds the commands that prepare the shell, which run in the root before the change of directory.
	preamble string
	// exports is an export command for the variables that text expands, or "".
	exports string
	analysis
}

func (c command) getDirectory() string { return cmp.Or(c.directory, ".") }

// getTargetDirectory returns the directory of the package that c selects with an option, or else c's directory.
func (c command) getTargetDirectory() string {
	if c.getEcosystem() != nodeEcosystem {
		return c.getDirectory()
	}
	return path.Join(c.getDirectory(), findOptionValue(strings.Fields(c.text), nodeDirectoryOptions))
}

// getEcosystem returns the first ecosystem that c uses, or "".
func (c command) getEcosystem() ecosystem {
	if len(c.ecosystems) == 0 {
		return ""
	}
	return c.ecosystems[0]
}

// formatContext returns the commands that must precede c.text in the same shell.
func (c command) formatContext() string {
	if c.getDirectory() == "." {
		return joinCommands(c.preamble, c.exports)
	}
	return joinCommands(c.preamble, "cd "+shellescape.Quote(c.directory), c.exports)
}

func (c command) String() string { return joinCommands(c.formatContext(), c.text) }

// formatSequence joins commands into one, without duplicates. A subshell keeps each context from affecting later commands.
func formatSequence(commands []command) string {
	type group struct{ context, text string }
	var groups []group
	var seen []string
	for _, c := range commands {
		if c.text == "" || slices.Contains(seen, c.String()) {
			continue
		}
		seen = append(seen, c.String())
		if last := len(groups) - 1; last >= 0 && groups[last].context == c.formatContext() {
			groups[last].text = joinCommands(groups[last].text, c.text)
		} else {
			groups = append(groups, group{c.formatContext(), c.text})
		}
	}
	texts := make([]string, len(groups))
	for i, g := range groups {
		if texts[i] = joinCommands(g.context, g.text); g.context != "" && len(groups) > 1 {
			texts[i] = "(" + texts[i] + ")"
		}
	}
	return joinCommands(texts...)
}

// joinCommands joins the non-empty commands with " && ".
func joinCommands(commands ...string) string {
	return strings.Join(slices.DeleteFunc(commands, func(c string) bool { return c == "" }), " && ")
}

// formatActivation returns the command that activates the virtual environment of directory.
func formatActivation(directory string) string {
	return ". " + shellescape.Quote(path.Join(directory, ".venv/bin/activate"))
}
