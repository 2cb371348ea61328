// Command manual generates documentation from drover's commands and config keys. Run it at the root of the repository.
//
//	go run ./tools/manual             the references and the schema, in docs/
//	go run ./tools/manual -into DIR   the man pages and completions, for a release
package main

import (
	"errors"
	"flag"
	"log"
	"os"
	"path/filepath"
)

const regenerateCommand = "go run ./tools/manual"

// fileSet maps relative file paths to file contents.
type fileSet map[string][]byte

func main() {
	outputDir := flag.String("into", "", "write the man pages and completions into this `directory`")
	flag.Parse()
	log.SetFlags(0)
	if err := run(*outputDir); err != nil {
		log.Fatal(err)
	}
}

func run(outputDir string) error {
	if outputDir != "" {
		generated, err := generateReleaseFiles()
		return errors.Join(err, generated.writeToDir(outputDir))
	}
	generated, err := generateReferences(os.DirFS("docs"))
	return errors.Join(err, generated.writeToDir("docs"))
}

func (f fileSet) writeToDir(dir string) error {
	for name, content := range f {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, content, 0o644); err != nil {
			return err
		}
	}
	return nil
}
