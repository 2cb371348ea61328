package registry

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/drover/drover/internal/sandbox"
)

// settingsFile is a user configuration file that lists registries. Runs cannot read it, because it may also contain
// credentials.
type settingsFile struct {
	// sources are its possible paths, with environment variables. The first that exists is used.
	sources []string
	// target is the copy's path in a run's home directory, or in its cache directory if inCache is set.
	target  string
	inCache bool
	// filter returns the registry settings in text, or "". It keeps no literal credential, and keeps
	// a reference to a variable only if env, a list of NAME=value entries, defines it.
	filter func(text string, env []string) string
}

func readUserSettings() map[*settingsFile]string {
	texts := map[*settingsFile]string{}
	for _, e := range ecosystems {
		for _, file := range e.settingsFiles {
			for _, source := range file.sources {
				if content, err := os.ReadFile(expandPath(source)); err == nil {
					texts[file] = normalizeText(content)
					break
				}
			}
		}
	}
	return texts
}

// expandPath replaces the variables in path. It returns "" if one is not set.
func expandPath(path string) string {
	complete := true
	path = os.Expand(path, func(name string) string {
		complete = complete && os.Getenv(name) != ""
		return os.Getenv(name)
	})
	if !complete {
		return ""
	}
	return path
}

// listUserURLs returns the registry URLs in the user's variables and settings files.
func (r *Resolver) listUserURLs(e *ecosystem) (urls []string) {
	for _, entry := range slices.Concat(r.options.Sandbox.ListInheritedEnv(), r.options.SetupEnv) {
		if name, value, _ := strings.Cut(entry, "="); e.variables != nil && e.variables().MatchString(name) {
			urls = append(urls, findURLs(value)...)
		}
	}
	for _, file := range e.settingsFiles {
		if text, found := r.userSettings()[file]; found {
			urls = append(urls, findURLs(file.filter(text, nil))...)
		}
	}
	return urls
}

// WriteSettings writes the user's registry settings where the tools that command runs will read them.
func (r *Resolver) WriteSettings(command sandbox.Command) error {
	env := slices.Concat(r.options.Sandbox.ListInheritedEnv(), command.Env)
	for file, text := range r.userSettings() {
		directory := command.Home
		if file.inCache {
			directory = command.Cache
		}
		if content := file.filter(text, env); content != "" && directory != "" {
			if err := replaceFile(directory, file.target, content); err != nil {
				return fmt.Errorf("write the registry settings %s: %w", filepath.Join(directory, file.target), err)
			}
		}
	}
	return nil
}

// replaceFile follows no symlink out of directory, which an earlier command may have written to.
func replaceFile(directory, name, content string) error {
	mkdirErr := os.MkdirAll(directory, 0o700)
	root, err := os.OpenRoot(directory)
	if err != nil {
		return cmp.Or(mkdirErr, err)
	}
	defer root.Close()
	if err := errors.Join(root.MkdirAll(filepath.Dir(name), 0o700), root.RemoveAll(name)); err != nil {
		return err
	}
	return root.WriteFile(name, []byte(content), 0o600)
}

// isDefinedReference reports whether value is exactly prefix, the name of a variable in env, and "}".
func isDefinedReference(value, prefix string, env []string) bool {
	return slices.ContainsFunc(env, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return value == prefix+name+"}"
	})
}

// sanitizeURL removes the parts of a URL that may hold a credential: user information and the query.
func sanitizeURL(text string) string {
	text, _, _ = strings.Cut(sandbox.RemoveUserInfo(text), "?")
	return text
}
