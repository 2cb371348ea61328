package git

import (
	"context"
	"errors"
	"net/url"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// MirrorConfig is the configuration that a mirror on another machine needs to handle this mirror's commits identically.
// It contains no credentials.
type MirrorConfig struct {
	Remote         string // base for relative submodule URLs, and the source of LFS objects
	ObjectFormat   string
	IgnoreRules    string `json:"Ignores"`
	ShallowCommits string `json:"Shallow"` // the commits whose parents the remote does not have
}

// Config returns the MirrorConfig of m.
func (m *Mirror) Config() MirrorConfig {
	config := MirrorConfig{Remote: m.checkout.Remote(), ObjectFormat: m.objectFormat(), IgnoreRules: m.checkout.readGlobalIgnoreRules()}
	if u, err := url.Parse(config.Remote); err == nil && u.User != nil {
		u.User = url.User(u.User.Username())
		if u.Scheme != "ssh" {
			u.User = nil
		}
		config.Remote = u.String()
	}
	shallow, _ := os.ReadFile(filepath.Join(m.git.dir, "shallow")) // absent unless the repository is shallow
	config.ShallowCommits = string(shallow)
	return config
}

// OpenMirrorWithConfig opens a mirror in dir with another machine's config and the current user's git settings. root is
// used as the checkout's root.
func OpenMirrorWithConfig(ctx context.Context, dir, root string, config MirrorConfig) (*Mirror, error) {
	settings, err := readSettings(ctx, runner{dir: "/", env: os.Environ()})
	if err != nil {
		return nil, err
	}
	ignoreFile := filepath.Join(root, ".git", "ignore")
	if err := errors.Join(os.MkdirAll(filepath.Dir(ignoreFile), 0o700), os.WriteFile(ignoreFile, []byte(config.IgnoreRules), 0o600)); err != nil {
		return nil, err
	}
	settings = append(settings, setting{"core.excludesfile", ignoreFile}, setting{"extensions.objectformat", config.ObjectFormat})
	m, err := OpenMirror(ctx, dir, Checkout{Root: root, Origin: config.Remote, settings: settings}, Credentials{})
	if err != nil || config.ShallowCommits == "" {
		return m, err
	}
	return m, renameio.WriteFile(filepath.Join(dir, "shallow"), []byte(config.ShallowCommits), 0o644)
}
