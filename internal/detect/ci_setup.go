package detect

import (
	"cmp"
	"slices"
	"strings"

	"github.com/drover/drover/internal/lazyregexp"
)

const goBinPreamble = `export PATH="$(go env GOPATH)/bin:$PATH"`

var (
	// toolInstallPattern matches a command that installs a Python program for the whole machine.
	toolInstallPattern = lazyregexp.Regexp(`(?:pipx|uv tool) install .*`)
	// managerInstallPattern matches a command that only installs a package manager, which the machine must provide.
	managerInstallPattern  = lazyregexp.Regexp(`\binstall( -\S+| pip)*( ["']?(uv|poetry|pipenv|pdm|pipx)([=<>~@]\S*)?["']?)+( -\S+| pip)*$`)
	pipInstallPattern      = lazyregexp.Regexp(`(?:uv |\S*python[\d.]* -m )?pip3? install(?: --quiet --disable-pip-version-check)?`)
	bundlerVariablePattern = lazyregexp.Regexp(`\bBUNDLE_(GEMFILE|WITH|WITHOUT)=('[^']*'|\S+)`)
	npmOptionPattern       = lazyregexp.Regexp(` --(legacy-peer-deps|force|allow-\S+)\b`)
)

// prepareCommands returns the setup that commands of job p need, and the commands with their preambles.
func (p *jobPlan) prepareCommands(t projectFS, commands []command) (setup, prepared []command) {
	prepared = slices.Clone(commands)
	for i, c := range prepared {
		for _, used := range c.listComponents() {
			if used.ecosystem == pythonEcosystem || used.ecosystem == "" && c.traits.has(needsVirtualEnv) {
				pythonSetup, activation := p.buildPythonSetup(t, c)
				setup, prepared[i].preamble = append(setup, pythonSetup...), activation
			} else {
				setup = append(setup, p.buildSetup(t, used, c)...)
			}
		}
		for _, install := range p.listInstalls(goEcosystem) {
			if containsAnyWord(c.programs, strings.Join(install.goTools, " ")) {
				setup, prepared[i].preamble = append(setup, install), goBinPreamble
			}
		}
	}
	return setup, prepared
}

func (p *jobPlan) listInstalls(e ecosystem) []command {
	return slices.DeleteFunc(slices.Clone(p.installs), func(c command) bool {
		// An install script whose programs are unknown is kept only where a virtual environment confines its effects.
		return !slices.Contains(c.ecosystems, e) && (e != pythonEcosystem || len(c.ecosystems) > 0) || managerInstallPattern().MatchString(c.text)
	})
}

// buildSetup returns the setup of a component that user runs in. The manifests' command is preferred to the job's,
// because it writes no lock file and installs nothing outside the workspace.
func (p *jobPlan) buildSetup(t projectFS, used component, user command) (setup []command) {
	installs := p.listInstalls(used.ecosystem)
	switch used.ecosystem {
	case "":
		// The task's programs are unknown, so it may need any manifest of its directory.
		for _, project := range detectProjects(t, used.directory) {
			setup = append(setup, project.newCommand(project.setup))
		}
		return setup
	case dotnetEcosystem, otherEcosystem:
		return installs
	case nodeEcosystem:
		for _, install := range installs {
			if found := findEnclosingProject(t, component{install.getTargetDirectory(), nodeEcosystem}); found.setup != "" {
				setup = append(setup, found.newCommand(found.setup+npmOptionPattern().FindString(install.text)))
			}
		}
		if setup != nil {
			return setup
		}
	case rubyEcosystem:
		if settings := bundlerVariablePattern().FindAllString(user.String(), -1); settings != nil {
			return []command{{text: bundlerSetup, directory: used.directory, exports: "export " + strings.Join(settings, " ")}}
		}
	}
	found := findEnclosingProject(t, used)
	return []command{found.newCommand(found.setup)}
}

// buildPythonSetup returns the job's Python installs, redirected into a virtual environment, and the preamble of user.
func (p *jobPlan) buildPythonSetup(t projectFS, user command) (setup []command, activation string) {
	installs := p.listInstalls(pythonEcosystem)
	found := findEnclosingProject(t, component{user.getDirectory(), pythonEcosystem})
	directory := cmp.Or(found.directory, user.getDirectory())
	usesEnvironment := func(c command) bool { return c.traits.has(needsVirtualEnv) }
	if usesEnvironment(user) || slices.ContainsFunc(installs, usesEnvironment) {
		activation = formatActivation(directory)
	}
	switch {
	case len(installs) == 0 && activation == "": // uv run and its equivalents install on first use
		return nil, ""
	case len(installs) == 0 && found.setup != "":
		return []command{found.newCommand(found.setup)}, activation
	case activation != "":
		setup = []command{{text: joinCommands(createVirtualEnv, ignoreVirtualEnv), directory: directory}}
	}
	for _, install := range installs {
		install.preamble = activation
		install.text = toolInstallPattern().ReplaceAllStringFunc(install.text, func(text string) string {
			return "pip install " + strings.Join(listToolPackages(strings.Fields(text)), " ")
		})
		setup = append(setup, install)
	}
	return setup, activation
}

// listToolPackages returns the packages of `pipx install` or `uv tool install`, including those of --with.
func listToolPackages(words []string) []string {
	arguments := slices.DeleteFunc(words[slices.Index(words, "install")+1:], func(word string) bool { return word == "--with" })
	for i, argument := range arguments {
		arguments[i] = strings.TrimSuffix(argument, "@latest")
	}
	return listOperands("uv", slices.DeleteFunc(arguments, func(word string) bool { return isListed(word, "--python-preference only-managed") }))
}

// shareUvEnvironment adapts the commands that follow a `uv sync` in the same directory. That environment already exists
// and has no pip, and another `uv sync` would remove the packages of the first.
func shareUvEnvironment(setup []command) (adapted []command) {
	firstSyncs := map[string]string{}
	for _, c := range setup {
		switch first, isSynced := firstSyncs[c.getDirectory()]; {
		case !isSynced && strings.Contains(c.text, "uv sync"):
			firstSyncs[c.getDirectory()] = c.text
		case isSynced && c.text != first:
			c.text = strings.TrimPrefix(strings.TrimPrefix(c.text, joinCommands(createVirtualEnv, ignoreVirtualEnv)), " && ")
			c.text = pipInstallPattern().ReplaceAllString(strings.Replace(c.text, "uv sync", "uv sync --inexact", 1), "uv pip install")
		}
		adapted = append(adapted, c)
	}
	return adapted
}
