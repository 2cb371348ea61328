package jsonl

import (
	"io"
	"io/fs"
	"os"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/agent/internal/sandboxfile"
)

// maxOpenFiles prevents a program from exhausting drover's file descriptors.
const maxOpenFiles = 128

// Tailer reads the events that a program appends to files in its home directory. The agent's commands can also write
// to these files, so Handle must not let an event undo an earlier event.
type Tailer[E any] struct {
	Home     string
	Patterns []string // globs relative to Home
	Handle   func(*E)

	files map[string]*tailedFile[E]
}

type tailedFile[E any] struct {
	*os.File
	lines Decoder[E]
}

// ReadAppended calls Handle for each event appended since the last call. Unreadable files are skipped.
func (j *Tailer[E]) ReadAppended() {
	for _, pattern := range j.Patterns {
		names, _ := fs.Glob(os.DirFS(j.Home), pattern) // only a bad pattern fails
		for _, name := range names {
			if j.files[name] == nil && len(j.files) < maxOpenFiles {
				j.openFile(name)
			}
		}
	}
	for _, f := range j.files {
		_, _ = io.CopyN(&f.lines, f.File, agent.MaxLineBytes)
	}
}

func (j *Tailer[E]) openFile(name string) {
	home, err := os.OpenRoot(j.Home)
	if err != nil {
		return
	}
	defer home.Close()
	f, err := sandboxfile.Open(home, name)
	if err != nil {
		return
	}
	if j.files == nil {
		j.files = map[string]*tailedFile[E]{}
	}
	j.files[name] = &tailedFile[E]{f, Decoder[E]{Handle: j.Handle, HandleText: func(string) {}}}
}

// Close closes the files.
func (j *Tailer[E]) Close() {
	for _, f := range j.files {
		_ = f.Close() // the file is read-only
	}
}
