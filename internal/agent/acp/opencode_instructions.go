package acp

import (
	"path"
	"slices"
	"strings"
)

// openCodeInstructionFiles are the files that OpenCode's read tool attaches from each subdirectory above the file that
// it reads. No setting disables that.
var openCodeInstructionFiles = []string{"agents.md", "claude.md", "context.md"}

// listUntrustedDirs returns the subdirectories in which one of changedFiles is such a file.
func listUntrustedDirs(changedFiles []string) (directories []string) {
	for _, file := range changedFiles {
		if directory := path.Dir(file); directory != "." && slices.Contains(openCodeInstructionFiles, strings.ToLower(path.Base(file))) {
			directories = append(directories, directory)
		}
	}
	return directories
}
