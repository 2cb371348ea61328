package config

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/adrg/xdg"
)

// resolvePaths makes paths absolute, because calls run in a workspace, where the
// same relative path would name a file that an agent can edit.
func (c *Config) resolvePaths(checkout string) {
	resolveCommand(checkout, c.Agent.Command)
	resolveCommand(checkout, c.Agent.Fallback.Command)
	for _, path := range []*string{&c.Agent.MCPConfig, &c.Forge.CAFile, &c.Forge.PrivateKeyFile, &c.Fleet.CAFile, &c.Fleet.CertFile, &c.Fleet.KeyFile} {
		if *path != "" {
			*path = resolvePath(checkout, *path)
		}
	}
	for name, role := range c.Agent.Roles {
		resolveCommand(checkout, role.Command)
		if role.Prompt != "" {
			role.Prompt = resolvePath(checkout, role.Prompt)
		}
		c.Agent.Roles[name] = role
	}
	for i, path := range c.Sandbox.Writable {
		c.Sandbox.Writable[i] = expandHome(path)
	}
}

func resolveCommand(checkout string, argv []string) {
	for i, arg := range argv {
		if path := resolvePath(checkout, arg); isFile(path) {
			argv[i] = path
		}
	}
}

func resolvePath(checkout, path string) string {
	if path = expandHome(path); filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(checkout, path)
}

func expandHome(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(xdg.Home, rest)
	}
	return path
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// isInside reports whether path, or the file that it links to, is in directory. path need not exist.
func isInside(directory, path string) bool {
	contains := func(directory, path string) bool {
		relative, err := filepath.Rel(directory, path)
		return err == nil && filepath.IsLocal(relative)
	}
	realDirectory, _ := filepath.EvalSymlinks(directory)
	realPath, err := filepath.EvalSymlinks(path)
	return contains(directory, path) || err == nil && contains(realDirectory, realPath)
}
