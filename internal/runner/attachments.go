package runner

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/prompt"
)

// attachmentsDir is the directory in the agent's home that holds the files of Spec.Attachments.
const attachmentsDir = "attachments"

// addAttachments writes the files of spec.Attachments into the agent's home, where they cannot be committed, and returns
// spec.Prompt with their paths.
func (s *session) addAttachments(ctx context.Context, spec Spec) (string, error) {
	if spec.Attachments == "" {
		return spec.Prompt, nil
	}
	dir := filepath.Join(s.home, attachmentsDir)
	if err := os.Mkdir(dir, 0o700); err != nil {
		return "", err
	}
	var paths []string
	err := git.ReadFiles(ctx, s.localRunner.Mirror, spec.Attachments, nil, func(name string, content io.Reader) error {
		data, err := io.ReadAll(content)
		path := filepath.Join(dir, filepath.Base(name))
		paths = append(paths, path)
		return cmp.Or(err, os.WriteFile(path, data, 0o600))
	})
	if err != nil {
		return "", fmt.Errorf("copy the issue's attachments to %s: %w", dir, err)
	}
	return spec.Prompt + "\n# Attachments\n\nThe issue's attachments are in these files. Open each one that bears on your task.\n\n" + prompt.FormatCodeBlock("text", strings.Join(paths, "\n")) + "\n", nil
}
