// Package render formats the comments and pull request bodies that drover writes, and recognizes them when they are read
// back. It does no I/O.
package render

import (
	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/sanitize"
)

// Renderer formats the texts that depend on the machine or on the code host.
type Renderer struct {
	Redactor          sanitize.Redactor
	PullRequestPrefix board.PullRequestPrefix
}
