package main

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// buildCommandSections returns the generated sections of commands.md: the command index and each command's help.
func buildCommandSections(root *cobra.Command) map[string]string {
	index, help := formatHeader("To", "Command", "Does"), ""
	var earlier []*cobra.Command
	for _, group := range root.Groups() {
		title := group.ID
		for _, cmd := range listGroupCommands(root, group) {
			index += formatRow(title, formatLink(cmd), cmd.Short)
			help += fmt.Sprintf("### `%s`\n\n```\ndrover %s\n```\n\n%s\n\n%s", cmd.Name(), cmd.Use, formatDescription(cmd), renderFlagTable(cmd, earlier))
			if cmd.Example != "" {
				help += "```sh\n" + formatExamples(cmd) + "\n```\n\n"
			}
			title, earlier = "", append(earlier, cmd)
		}
	}
	return map[string]string{"the list of commands": index, "each command": help}
}

func listGroupCommands(root *cobra.Command, group *cobra.Group) []*cobra.Command {
	return slices.DeleteFunc(slices.Clone(root.Commands()), func(cmd *cobra.Command) bool { return cmd.GroupID != group.ID })
}

func formatLink(cmd *cobra.Command) string { return fmt.Sprintf("[`%s`](#%[1]s)", cmd.Name()) }

// formatDescription converts the help text of cmd to Markdown. In help text, command lines are quoted, and flags and
// paths are not.
func formatDescription(cmd *cobra.Command) string {
	text := cmp.Or(cmd.Long, cmd.Short+".")
	text = regexp.MustCompile(`"(drover [^"]*)"`).ReplaceAllString(text, "`$1`")
	return addCodeSpans(text)
}

func addCodeSpans(text string) string {
	text = regexp.MustCompile(`\(([a-z_.]+ = \w+)\)`).ReplaceAllString(text, "(`$1`)")
	return regexp.MustCompile(`(^|[\s(])(--[a-z-]+|#\d+|\.drover/\S*\w|[A-Z]+_[A-Z_]+)`).ReplaceAllString(text, "$1`$2`")
}

func formatExamples(cmd *cobra.Command) string {
	return regexp.MustCompile(`(?m)^ +`).ReplaceAllString(cmd.Example, "")
}

// flagDoc is the documentation of one flag.
type flagDoc struct{ syntax, usage string }

func listFlags(cmd *cobra.Command) (all []flagDoc) {
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		if f.Hidden {
			return
		}
		value, usage := pflag.UnquoteUsage(f)
		syntax := "--" + f.Name
		switch {
		case value == "":
		case f.NoOptDefVal != "":
			syntax += "[=" + strings.ToUpper(value) + "]"
		default:
			syntax += " " + strings.ToUpper(value)
		}
		if f.Shorthand != "" {
			syntax = "-" + f.Shorthand + ", " + syntax
		}
		if !slices.Contains([]string{"", "0", "false"}, f.DefValue) {
			usage += ". Default: " + formatCode(f.DefValue)
		}
		all = append(all, flagDoc{syntax, capitalize(addCodeSpans(usage))})
	})
	return all
}

// renderFlagTable renders the flags of cmd as a table. If cmd has all the flags of an earlier command with at least
// minSharedFlags flags, it links to that command instead of repeating the flags.
func renderFlagTable(cmd *cobra.Command, earlier []*cobra.Command) (text string) {
	const minSharedFlags = 3
	flags := listFlags(cmd)
	for _, other := range earlier {
		shared := listFlags(other)
		rest := slices.DeleteFunc(slices.Clone(flags), func(o flagDoc) bool { return slices.Contains(shared, o) })
		if len(shared) >= minSharedFlags && len(rest) == len(flags)-len(shared) {
			text, flags = "It takes the flags of "+formatLink(other)+".\n\n", rest
		}
	}
	if len(flags) == 0 {
		return text
	}
	text += formatHeader("Flag", "Effect")
	for _, o := range flags {
		text += formatRow(formatCode(o.syntax), o.usage)
	}
	return text + "\n"
}
