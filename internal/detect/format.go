package detect

import (
	"cmp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/drover/drover/internal/lazyregexp"
)

// formatTaskNames are the conventional names of tasks that format, in order of preference.
var formatTaskNames = []string{"format", "fmt", "format:write", "format:fix", "format-fix", "fmt:fix", "fix:format", "prettier", "prettier:write", "prettier:fix", "fix:prettier"}

// listFormatCommands returns the generators whose output CI verifies, and then one formatter for each component in use.
// It adds their setup to b.
func (b *workspaceBuilder) listFormatCommands() (commands []command) {
	var formatted, components []component
	for _, p := range b.plans {
		for _, c := range p.generators {
			if !isAuxiliaryDirectory(c.directory) && len(commands) < maxCommandCount {
				commands = append(commands, b.addSetup(p, []command{c})...)
			}
			if c.traits.has(formats) {
				formatted = append(formatted, c.listComponents()...)
			}
		}
	}
	for _, c := range slices.Concat(b.checks, b.linters) {
		components = appendMissing(components, c.listComponents()...)
	}
	for _, found := range b.projects {
		if len(b.checks) == 0 || slices.Contains(components, component{directory: found.directory}) {
			components = appendMissing(components, found.component)
		}
	}
	for _, c := range components {
		if slices.Contains(formatted, c) {
			continue
		}
		for _, formatter := range b.selectFormatters(c) {
			commands, formatted = append(commands, formatter), append(formatted, formatter.listComponents()...)
		}
	}
	return commands
}

// selectFormatters prefers the project's own task, then the rewriting form of a format check, then a config file.
func (b *workspaceBuilder) selectFormatters(c component) (commands []command) {
	if task := b.findFormatTask(c); task.text != "" {
		return []command{task}
	}
	calls := b.listRewritingForms(c)
	if calls == nil {
		calls = detectConfiguredFormatters(b.files.openSubdirectory(c.directory), c.ecosystem, formatSequence(slices.Concat(b.checks, b.linters)))
	}
	for _, arguments := range calls {
		commands = append(commands, project{component: c}.newCommand(b.formatToolCall(c, arguments)))
	}
	return commands
}

// findFormatTask returns a task that rewrites the files of c, or the zero value.
func (b *workspaceBuilder) findFormatTask(c component) command {
	var runners []string
	if c.ecosystem == nodeEcosystem {
		runners = append(runners, b.selectNodeTool(c)+" run")
	}
	// just may not be installed, unless the checks need it too.
	if slices.ContainsFunc(slices.Concat(b.checks, b.linters), func(used command) bool { return slices.Contains(strings.Fields(used.text), "just") }) {
		runners = append(runners, "just")
	}
	runners = append(runners, "make")
	z := b.enterDirectory(c.directory)
	for _, runner := range runners {
		for _, name := range formatTaskNames {
			task := command{text: runner + " " + name, directory: c.directory, analysis: z.analyzeScript(runner + " " + name)}
			// The programs of a Python task may not be installed, so formatToolCall is used for those.
			if task.traits.has(formats) && !task.traits.has(tests|publishes|needsHost|needsVirtualEnv|comparesTree) && slices.Contains(task.ecosystems, c.ecosystem) {
				return task
			}
		}
	}
	return command{}
}

func (b *workspaceBuilder) selectNodeTool(c component) string {
	return cmp.Or(getFirst(strings.Fields(findEnclosingProject(b.files, c).setup)), "npm")
}

// listRewritingForms returns the rewriting form of each format check that the checks, the linter or a task runs in c.
func (b *workspaceBuilder) listRewritingForms(c component) (forms [][]string) {
	var candidates []formatCommand
	z := b.enterDirectory(c.directory)
	for _, used := range slices.Concat(b.linters, b.checks) {
		if used.getDirectory() == c.directory {
			candidates = append(candidates, z.analyzeScript(used.text).formatCommands...)
		}
	}
	for _, name := range append([]string{"format:check", "check:format"}, formatTaskNames...) {
		candidates = append(candidates, z.analyzePackageScript(name).formatCommands...)
	}
	for _, candidate := range candidates {
		hasExpansion := strings.Contains(strings.Join(candidate.arguments, " "), "$")
		hasOperand := len(listOperands("", candidate.arguments)) > 1 || candidate.arguments[0] == "oxfmt" // the files may come from xargs
		isDuplicate := slices.ContainsFunc(forms, func(form []string) bool { return form[0] == candidate.arguments[0] })
		if candidate.ecosystem == c.ecosystem && !hasExpansion && hasOperand && !isDuplicate {
			forms = append(forms, candidate.arguments)
		}
	}
	return forms
}

// formatToolCall returns the command that runs a formatter with the project's dependencies. It adds the formatter to
// the setup if the project's dependencies may not include it.
func (b *workspaceBuilder) formatToolCall(c component, arguments []string) string {
	text, program := shellescape.QuoteCommand(arguments), arguments[0]
	files := b.files.openSubdirectory(c.directory)
	switch c.ecosystem {
	case nodeEcosystem:
		return map[string]string{"npm": "npx", "pnpm": "pnpm exec", "yarn": "yarn", "bun": "bunx"}[b.selectNodeTool(c)] + " " + text
	case goEcosystem:
		module := map[string]string{"gofumpt": "mvdan.cc/gofumpt", "goimports": "golang.org/x/tools/cmd/goimports"}[program]
		if module != "" {
			return "go run " + module + "@latest" + strings.TrimPrefix(text, program)
		}
	case pythonEcosystem:
		requirement := program + findPinnedVersion(files, program)
		if files.hasAnyFile("uv.lock") {
			return "uvx " + requirement + strings.TrimPrefix(text, program)
		}
		install := pipInstall + " " + requirement
		if !slices.ContainsFunc(b.setup, func(s command) bool { return s.getDirectory() == c.directory && createsVirtualEnv(s.text) }) {
			install = joinCommands(createVirtualEnv, ignoreVirtualEnv, install)
		}
		b.setup = append(b.setup, command{text: install, directory: c.directory})
		return ".venv/bin/" + text
	}
	return text
}

func createsVirtualEnv(text string) bool {
	return strings.Contains(text, ignoreVirtualEnv) || strings.Contains(text, "uv sync") || strings.Contains(text, "poetry install")
}

var (
	lockedVersionPattern = lazyregexp.Regexp(`(?m)^name = "([\w-]+)"\nversion = "([\d.]+)"`)
	hookVersionPattern   = lazyregexp.Regexp(`repo: \S*/(ruff|black|isort)\S*\s+rev: ["']?(?:\w{40}["']? +# frozen: )?v?(\d+\.[\d.]+)\b`)
)

// findPinnedVersion returns "==" and the version of a Python package in a lock file or the pre-commit config, or "".
func findPinnedVersion(t projectFS, name string) string {
	locked := lockedVersionPattern().FindAllStringSubmatch(t.readLimited(t.findFirstFile("uv.lock", "poetry.lock"), maxLockFileBytes), -1)
	for _, match := range append(locked, hookVersionPattern().FindAllStringSubmatch(t.readText(preCommitFile), -1)...) {
		if match[1] == name {
			return "==" + match[2]
		}
	}
	return ""
}
