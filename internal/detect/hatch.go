package detect

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"strings"
)

// HatchBoard holds the board settings of a hatch3r manifest.
type HatchBoard struct {
	File          string `json:"-"` // "" if the project has no manifest
	DefaultBranch string
	ProjectNumber int
}

// ReadHatchBoard reads the hatch3r manifest of the project at the root of fsys. Later releases of hatch3r moved the
// manifest from .agents to .hatch3r, so .hatch3r takes precedence.
func ReadHatchBoard(fsys fs.FS) (HatchBoard, error) {
	t := projectFS{fsys}
	file := t.findFirstFile(".hatch3r/hatch.json", ".agents/hatch.json")
	if file == "" {
		return HatchBoard{}, nil
	}
	var manifest struct{ Board HatchBoard }
	if err := json.Unmarshal([]byte(t.readText(file)), &manifest); err != nil {
		return HatchBoard{}, fmt.Errorf("parse %s: %w", file, err)
	}
	board := manifest.Board
	if board.ProjectNumber < 0 {
		return HatchBoard{}, fmt.Errorf("board.projectNumber in %s is %d, but must be positive", file, board.ProjectNumber)
	}
	board.File, board.DefaultBranch = file, strings.TrimSpace(board.DefaultBranch)
	return board, nil
}
