package detect

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/drover/drover/internal/config"
)

// Commands is the result of InspectProject.
type Commands struct {
	Workspace config.Workspace
	// Sources names the CI jobs from which the checks were taken. It is empty if the manifests gave all checks.
	Sources []string
	// Warnings describes what the commands need and the config does not provide.
	Warnings []string
}

// Workspace returns the commands that set up, format, check and lint the project at the root of fsys.
func Workspace(fsys fs.FS) config.Workspace { return InspectProject(fsys).Workspace }

// InspectProject takes the commands from the project's CI configuration where that determines them, and otherwise from
// the manifests. A project in several languages gets the commands of each. It executes nothing.
func InspectProject(fsys fs.FS) (result Commands) {
	b := workspaceBuilder{analyzer: newAnalyzer(projectFS{fsys})}
	b.plans, b.projects = planJobs(b.analyzer), findProjects(b.analyzer)
	for _, p := range selectTestJobs(b.plans, slices.ContainsFunc(b.projects, project.hasChecks)) {
		b.addChecks(p, p.checks)
		if len(p.services) > 0 {
			result.Warnings = append(result.Warnings, fmt.Sprintf("%s uses services (%s). If the checks need those services, define each in [services].", p.formatSource(), strings.Join(p.services, ", ")))
		}
	}
	added := b.addManifestChecks()
	b.addSeparateBuilds()
	b.addLinters(added)

	w := &result.Workspace
	w.Format = formatSequence(b.listFormatCommands())
	w.Setup, w.Lint = formatSequence(shareUvEnvironment(b.setup)), formatSequence(b.linters)
	for _, c := range b.checks {
		w.Checks = appendMissing(w.Checks, c.String())
	}
	w.SetupInputs = inferSetupInputs(b.files, w.Setup)
	if strings.Contains(strings.Join(w.Checks, " "), "gradlew") {
		result.Warnings = append(result.Warnings, "the Gradle wrapper downloads Gradle from GitHub. Run `drover doctor`, and add the hosts that it lists to sandbox.allow_hosts.")
	}
	result.Sources = b.sources
	return result
}

// workspaceBuilder collects the commands of a repository.
type workspaceBuilder struct {
	analyzer
	plans                  []*jobPlan
	projects               []project
	setup, checks, linters []command
	sources                []string
}

func (b *workspaceBuilder) addChecks(p *jobPlan, commands []command) {
	b.checks = append(b.checks, b.addSetup(p, commands)...)
	b.sources = appendMissing(b.sources, p.formatSource())
}

// addSetup adds the setup that commands of job p need, and returns the commands with their preambles.
func (b *workspaceBuilder) addSetup(p *jobPlan, commands []command) []command {
	setup, prepared := p.prepareCommands(b.files, commands)
	b.setup = append(b.setup, setup...)
	return prepared
}

// isUsed reports whether a check runs in c.
func (b *workspaceBuilder) isUsed(c component) bool {
	return slices.ContainsFunc(b.checks, func(check command) bool { return slices.Contains(check.listComponents(), c) })
}

// addManifestChecks adds the checks of the projects that CI tests with an unreadable command, or of all projects if CI
// gave no test. It returns those projects.
func (b *workspaceBuilder) addManifestChecks() (added []project) {
	hasCITests := len(b.checks) > 0
	for _, found := range b.projects {
		isUnreadable := slices.ContainsFunc(b.plans, func(p *jobPlan) bool { return slices.Contains(p.unreadable, found.component) })
		if hasCITests && (!isUnreadable || b.isUsed(found.component)) {
			continue
		}
		added, b.setup = append(added, found), append(b.setup, found.newCommand(found.setup))
		for _, check := range found.checks {
			b.checks = append(b.checks, found.newCommand(check))
		}
	}
	return added
}

// addSeparateBuilds adds the Node builds of a job without tests, unless a check builds that component. The tests of
// other ecosystems compile the code themselves.
func (b *workspaceBuilder) addSeparateBuilds() {
	for _, p := range b.plans {
		missing := slices.DeleteFunc(slices.Clone(p.checks), func(c command) bool {
			return c.traits.has(tests) || !c.traits.has(builds) || c.getEcosystem() != nodeEcosystem || isAuxiliaryDirectory(c.getTargetDirectory()) ||
				slices.ContainsFunc(b.checks, func(check command) bool { return check.traits.has(builds) && check.getDirectory() == c.getDirectory() })
		})
		if len(missing) > 0 && p.score > 0 && len(p.components) == 0 {
			later := b.checks
			b.checks = nil
			b.addChecks(p, missing)
			b.checks = append(b.checks, later...)
		}
	}
}

// addLinters adds each linter that CI runs, once. If CI runs none, it adds the linters of the projects that have checks.
func (b *workspaceBuilder) addLinters(added []project) {
	var seen []string
	for _, p := range b.plans {
		seenBefore := slices.Clone(seen) // one job may run a linter in several configurations
		for _, lint := range p.lints {
			keys := make([]string, len(lint.linters))
			for i, linter := range lint.linters {
				keys[i] = lint.getTargetDirectory() + " " + linter
			}
			isNew := slices.ContainsFunc(keys, func(key string) bool { return !slices.Contains(seenBefore, key) })
			isInstalled := !lint.traits.has(needsVirtualEnv) || len(p.listInstalls(pythonEcosystem)) > 0
			if isNew && isInstalled && !isAuxiliaryDirectory(lint.getTargetDirectory()) && len(b.linters) < maxCommandCount {
				seen, b.linters = append(seen, keys...), append(b.linters, b.addSetup(p, append(slices.Clone(lint.prerequisites), lint.command))...)
			}
		}
	}
	if len(b.linters) > 0 {
		return
	}
	for _, found := range b.projects {
		isAdded := slices.ContainsFunc(added, func(other project) bool { return other.component == found.component })
		isLintedByChecks := slices.ContainsFunc(b.checks, func(c command) bool {
			return c.traits.has(lints) && slices.Contains(c.listComponents(), found.component)
		})
		if isAdded || b.isUsed(found.component) && !isLintedByChecks && found.ecosystem != pythonEcosystem {
			b.linters = append(b.linters, found.newCommand(found.lint))
		}
	}
}
