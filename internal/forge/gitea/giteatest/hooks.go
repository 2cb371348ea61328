package giteatest

import (
	_ "embed"
	"errors"
	"os"
	"path/filepath"
	"strings"
)

//go:embed hook.sh
var hookScript string

// installFastHooks replaces the git hooks of repo with a script that does not start the Gitea binary, which dominates
// the cost of a push.
func (p *process) installFastHooks(repo string) error {
	hooks := filepath.Join(p.repositoryDir(repo), "hooks")
	script := []byte(strings.NewReplacer("{address}", strings.Replace(strings.TrimPrefix(p.url, "http://"), ":", "/", 1), "{token}", p.token).Replace(hookScript))
	return errors.Join(
		os.Remove(filepath.Join(hooks, "update")), // it only guards refs/pull/
		os.WriteFile(filepath.Join(hooks, "pre-receive"), script, 0o755),
		os.WriteFile(filepath.Join(hooks, "post-receive"), script, 0o755),
	)
}

func (p *process) repositoryDir(repo string) string {
	return filepath.Join(p.dir, "data", "gitea-repositories", Organization, repo+".git")
}
