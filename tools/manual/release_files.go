package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"strings"

	"github.com/cpuguy83/go-md2man/v2/md2man"
	"github.com/spf13/cobra"

	"github.com/drover/drover/internal/cli"
)

// generateReleaseFiles returns the shell completions and the man pages.
func generateReleaseFiles() (fileSet, error) {
	root := cli.NewCommandTree()
	var bash, zsh, fish bytes.Buffer
	err := errors.Join(root.GenBashCompletionV2(&bash, true), root.GenZshCompletion(&zsh), root.GenFishCompletion(&fish, true))
	generated := fileSet{"completions/drover.bash": bash.Bytes(), "completions/_drover": zsh.Bytes(), "completions/drover.fish": fish.Bytes()}
	for name, page := range renderManPages(root) {
		var compressed bytes.Buffer
		gzipWriter := gzip.NewWriter(&compressed)
		_, writeErr := gzipWriter.Write(md2man.Render([]byte(page)))
		err = errors.Join(err, writeErr, gzipWriter.Close())
		generated["man/"+name+".1.gz"] = compressed.Bytes()
	}
	return generated, err
}

// renderManPages returns a page for drover and one for each command, in Markdown.
// cobra's own pages would show an unset flag as "--parallel=0".
func renderManPages(root *cobra.Command) map[string]string {
	pages, list := map[string]string{}, "# COMMANDS\n"
	for _, group := range root.Groups() {
		list += "### " + group.ID + "\n"
		for _, cmd := range listGroupCommands(root, group) {
			name := "drover-" + cmd.Name()
			list += fmt.Sprintf("**%s**(1)\n: %s\n\n", name, cmd.Short)
			pages[name] = renderManPage(name, cmd, "# SEE ALSO\n**drover**(1)\n")
		}
	}
	root.InitDefaultVersionFlag()
	root.Use += " COMMAND"
	pages["drover"] = renderManPage("drover", root, list+"# SEE ALSO\nThe full manual is in */usr/share/doc/drover*, or beside the program in an archive.\n")
	return pages
}

func renderManPage(name string, cmd *cobra.Command, footer string) string {
	page := fmt.Sprintf("%% \"%s\" \"1\" \"\" \"drover\" \"drover manual\"\n# NAME\n%s \\- %s\n\n# SYNOPSIS\n`%s`\n\n# DESCRIPTION\n%s\n\n",
		strings.ToUpper(name), name, cmd.Short, cmd.UseLine(), formatDescription(cmd))
	if all := listFlags(cmd); len(all) > 0 {
		page += "# OPTIONS\n"
		for _, o := range all {
			page += fmt.Sprintf("`%s`\n: %s\n\n", o.syntax, o.usage)
		}
	}
	if cmd.Example != "" {
		page += "# EXAMPLES\n```\n" + formatExamples(cmd) + "\n```\n\n"
	}
	return page + footer
}
