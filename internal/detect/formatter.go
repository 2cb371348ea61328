package detect

import (
	"slices"
	"strings"
)

// formatter describes the options with which a program checks or rewrites files. Each list is space-separated.
type formatter struct {
	ecosystem             ecosystem
	programs, subcommands string
	// checkOptions select checking. They include the options that only affect the report.
	checkOptions string
	// writeOptions select rewriting, and the first is the one to add. If there are none, rewriting is the default.
	writeOptions string
}

var formatters = []formatter{
	{nodeEcosystem, "prettier", "", "--check -c --list-different -l", "--write -w"},
	{nodeEcosystem, "oxfmt", "", "--check --list-different", ""},
	{nodeEcosystem, "biome", "format check ci", "--error-on-warnings", "--write --fix --apply"},
	{nodeEcosystem, "dprint", "fmt check", "check", ""},
	{goEcosystem, "gofmt gofumpt goimports", "", "-l -d", "-w"},
	{goEcosystem, "go golangci-lint", "fmt", "--diff -d", ""},
	{cargoEcosystem, "cargo", "fmt", "--check", ""},
	{pythonEcosystem, "ruff", "format", "--check --diff", ""},
	{pythonEcosystem, "black isort", "", "--check --check-only --diff --color -c", ""},
	{dotnetEcosystem, "dotnet", "format", "--verify-no-changes --check", ""},
	{dotnetEcosystem, "dotnet", "csharpier", "check --check", ""},
	{rubyEcosystem, "rubocop", "", "", "-a -A -x --autocorrect --autocorrect-all --auto-correct --fix-layout"},
	{rubyEcosystem, "standardrb", "", "", "--fix"},
	{otherEcosystem, "mix", "format", "--check-formatted", ""},
	{otherEcosystem, "deno", "fmt", "--check", ""},
}

func findFormatter(program, subcommand string) *formatter {
	for i, f := range formatters {
		if isListed(program, f.programs) && (f.subcommands == "" || isListed(subcommand, f.subcommands)) {
			return &formatters[i]
		}
	}
	return nil
}

// classifyCall returns whether a call checks or rewrites files, and the rewriting form of a check.
func (f *formatter) classifyCall(program string, arguments []string) analysis {
	result := analysis{ecosystems: []ecosystem{f.ecosystem}}
	if f.ecosystem == pythonEcosystem {
		result.traits = needsVirtualEnv
	}
	if containsAnyWord(arguments, f.writeOptions) || f.writeOptions == "" && !containsAnyWord(arguments, f.checkOptions) {
		result.traits |= formats
		return result
	}
	result.traits |= lints
	result.linters = []string{program + " " + f.subcommands}
	// The manifests give the commands of the remaining ecosystems, whose checks also run linters or take subcommands.
	if !isListed(program, "prettier oxfmt gofmt gofumpt goimports cargo ruff black isort mix deno") && !slices.Contains(arguments, "format") {
		return result
	}
	rewriting := slices.DeleteFunc(slices.Clone(arguments), func(argument string) bool { return isListed(argument, f.checkOptions) })
	if len(rewriting) > 0 && rewriting[len(rewriting)-1] == "--" {
		rewriting = rewriting[:len(rewriting)-1]
	}
	if f.writeOptions != "" {
		rewriting = slices.Insert(rewriting, min(len(f.subcommands), 1), strings.Fields(f.writeOptions)[0])
	}
	if len(rewriting) > 0 || program == "oxfmt" {
		result.formatCommands = []formatCommand{{f.ecosystem, append([]string{program}, rewriting...)}}
	}
	return result
}
