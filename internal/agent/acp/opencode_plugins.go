package acp

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strings"

	"github.com/drover/drover/internal/agent/internal/jsonl"
	"github.com/drover/drover/internal/agent/internal/sandboxfile"
)

// rejectPlugins returns an error if workspace contains OpenCode plugins, because OpenCode 1.19 loads them even when
// project settings and plugins are disabled.
func rejectPlugins(workspace string) error {
	// A letter of the key could be written as a \u escape.
	pluginKeyPattern := regexp.MustCompile(`"plugins?"|\\u00[67]`)
	files := os.DirFS(workspace)
	var found []string
	for _, pattern := range []string{".opencode/plugin/*.[jt]s", ".opencode/plugins/*.[jt]s"} {
		plugins, _ := fs.Glob(files, pattern) // only a bad pattern fails
		found = append(found, plugins...)
	}
	root, err := os.OpenRoot(workspace)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range []string{"opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"} {
		text, err := sandboxfile.Read(root, name, 1<<20)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("cannot determine whether the repository's %s lists plugins, which OpenCode would run: %w", name, err)
		}
		if pluginKeyPattern.Match(text) {
			found = append(found, name)
		}
	}
	if len(found) > 0 {
		return fmt.Errorf("OpenCode has no option to disable the repository's plugins (%s): remove the plugins, or set agent.kind to a different agent", jsonl.TruncateMessage(strings.Join(found, ", ")))
	}
	return nil
}
