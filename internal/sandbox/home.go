package sandbox

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/pelletier/go-toml/v2"
)

// gitIdentity is written to a file, because environment variables would override the identities that a project's
// tests configure.
const gitIdentity = "[user]\n\tname = drover\n\temail = drover@sandbox.invalid\n"

const miseConfig = ".config/mise/config.toml"

// populateHome adds a git identity and version manager files to home. An earlier command may have used the
// directory, so no file is replaced and no symlink is followed out of it.
func (h host) populateHome(home string) error {
	root, err := os.OpenRoot(home)
	if err != nil {
		return err
	}
	defer root.Close()
	if _, err := root.Lstat(".gitconfig"); err == nil {
		return nil
	}
	errs := []error{createFile(root, ".gitconfig", []byte(gitIdentity))}
	if h.home != "" {
		for _, tool := range homeTools {
			if target := filepath.Join(h.home, tool.path); exists(target) {
				errs = append(errs, root.MkdirAll(filepath.Dir(tool.path), 0o700), root.Symlink(target, tool.path))
			}
		}
		if tools, err := readMiseTools(filepath.Join(h.home, miseConfig)); err == nil {
			errs = append(errs, root.MkdirAll(filepath.Dir(miseConfig), 0o700), createFile(root, miseConfig, tools))
		}
	}
	for _, err := range errs {
		if err != nil && !errors.Is(err, os.ErrExist) {
			return err
		}
	}
	return nil
}

func createFile(root *os.Root, name string, content []byte) error {
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}

// readMiseTools returns only the [tools] table of the mise config at path. The other tables may contain tokens.
func readMiseTools(path string) ([]byte, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var config struct {
		Tools any `toml:"tools"`
	}
	if err := toml.Unmarshal(text, &config); err != nil {
		return nil, err
	}
	return toml.Marshal(config)
}
