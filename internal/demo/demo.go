// Package demo creates a small sample repository, and provides a fake agent for users who have no agent installed.
package demo

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/tools/txtar"

	"github.com/drover/drover/internal/config"
	"github.com/drover/drover/internal/git"
)

//go:embed shop.txtar
var shopArchive []byte

// FakeAgentCommand is the hidden command that runs drover as the fake agent.
const FakeAgentCommand = "demo-agent"

// CreateRepository creates the sample repository in dir, which must be new or empty. If agent is empty, the config
// selects the fake agent.
func CreateRepository(ctx context.Context, dir, agent string) error {
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return fmt.Errorf("%s is not empty: pass a new or empty directory to --dir", dir)
	}
	for _, file := range txtar.Parse(shopArchive).Files {
		if err := writeFile(filepath.Join(dir, file.Name), file.Data, 0o644); err != nil {
			return err
		}
	}
	if err := git.CreateRepository(ctx, dir, "Start the shop"); err != nil {
		return err
	}
	c := config.Default()
	c.Base, c.Forge.Kind, c.Agent.Kind = "main", config.ForgeLocal, agent
	c.Workspace.Checks = []string{"sh run-tests.sh"}
	if agent == "" {
		// Copy the binary, because `go run` deletes it and the repository must remain usable.
		copied := filepath.Join(dir, ".drover", "drover")
		if err := copyExecutable(copied); err != nil {
			return err
		}
		c.Agent.Kind, c.Agent.Command = config.AgentCommand, []string{".drover/drover", FakeAgentCommand}
	}
	return writeFile(config.FilePath(dir), config.Render(c), 0o644)
}

func writeFile(path string, data []byte, mode os.FileMode) error {
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, data, mode))
}

func copyExecutable(destination string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	binary, err := os.ReadFile(self)
	if err != nil {
		return err
	}
	return writeFile(destination, binary, 0o755)
}
