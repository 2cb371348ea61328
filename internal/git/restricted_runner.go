package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
)

// newRestrictedRunner returns a runner for the user's checkout with hooks, the file system monitor and all filters
// except Git LFS disabled. Each of these settings can name a tracked script, which an agent may have written.
func (c Checkout) newRestrictedRunner() runner {
	parameters := []string{
		os.Getenv("GIT_CONFIG_PARAMETERS"), formatConfigParameter("core.hooksPath", os.DevNull), formatConfigParameter("core.fsmonitor", "false"),
		formatConfigParameter("protocol.version", "2"), // which can fetch a commit that no ref names
	}
	for _, name := range c.listFilterDrivers() {
		for _, key := range []string{"clean", "smudge", "process", "required"} {
			parameters = append(parameters, formatConfigParameter("filter."+name+"."+key, "")) // an empty boolean is false
		}
	}
	for _, name := range c.listSubsections("hook") {
		parameters = append(parameters, formatConfigParameter("hook."+name+".enabled", "false"))
	}
	return c.newRunner().withEnv("GIT_OPTIONAL_LOCKS=0", "GIT_CONFIG_PARAMETERS="+strings.TrimSpace(strings.Join(parameters, " ")))
}

func (c Checkout) listFilterDrivers() []string {
	return slices.DeleteFunc(c.listSubsections("filter"), func(name string) bool { return name == "lfs" })
}

// listSubsections returns each NAME of the settings section.NAME.key.
func (c Checkout) listSubsections(section string) (names []string) {
	for _, s := range c.settings {
		rest, found := strings.CutPrefix(s.key, section+".")
		if index := strings.LastIndex(rest, "."); found && index > 0 && !slices.Contains(names, rest[:index]) {
			names = append(names, rest[:index])
		}
	}
	return names
}

// verifyNoCodeExecution fails if plan changes a git configuration file or a file that needs a disabled filter.
func (c Checkout) verifyNoCodeExecution(ctx context.Context, branch string, plan switchPlan) error {
	refuse := func(path, problem string) error {
		return fmt.Errorf("the branch changes %q, which %s, so drover does not switch to the branch: inspect `git diff HEAD %.12s`, then run `git switch -C %s %.12[3]s`",
			path, problem, plan.commit, shellescape.Quote(branch))
	}
	configFiles, err := c.listIncludedFiles(ctx)
	if err != nil {
		return err
	}
	for _, path := range plan.changed {
		if slices.ContainsFunc(append(configFiles, ".lfsconfig"), func(file string) bool { return strings.EqualFold(file, path) }) {
			return refuse(path, "git reads as configuration")
		}
	}
	drivers := c.listFilterDrivers()
	if len(drivers) == 0 || len(plan.changed) == 0 {
		return nil
	}
	filters, err := c.newRestrictedRunner().findFilters(ctx, plan.commit, plan.changed)
	for _, path := range plan.changed {
		if slices.Contains(drivers, filters[path]) && !slices.Contains(plan.deleted, path) {
			return refuse(path, "git would pass through your filter "+filters[path])
		}
	}
	return err
}

// listIncludedFiles returns the files that the user's git configuration includes, relative to the checkout.
func (c Checkout) listIncludedFiles(ctx context.Context) (paths []string, err error) {
	out, err := c.newRestrictedRunner().run(ctx, "config", "-z", "--show-origin", "--type=path", "--get-regexp", `^include(if\..*)?\.path$`)
	if hasExitCode(err, 1) {
		return nil, nil
	}
	for entry := range slices.Chunk(splitNUL(out), 2) { // the origin, then the key and the value
		_, path, _ := strings.Cut(entry[len(entry)-1], "\n")
		if !filepath.IsAbs(path) {
			path = filepath.Join(filepath.Dir(strings.TrimPrefix(entry[0], "file:")), path)
		}
		if relative, err := filepath.Rel(c.Root, path); err == nil {
			path = relative
		}
		paths = append(paths, path)
	}
	return paths, err
}
