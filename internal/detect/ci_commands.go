package detect

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"mvdan.cc/sh/v3/syntax"

	"github.com/drover/drover/internal/lazyregexp"
)

var (
	// ignoredVariablePattern matches the variables that configure the CI machine or the appearance of logs.
	ignoredVariablePattern = lazyregexp.Regexp(`(?i)COLOR|VERSION|TELEMETRY|NOLOGO|FIRST_TIME|CACHE|PROXY|REGISTRY|INDEX_URL|TOOLCHAIN|RETR(Y|IES)|BACKTRACE|INCREMENTAL|UNBUFFERED|_HOME$|_DIR$|` +
		`^(CI|OS|PATH|HOME|TERM|PYTHON|NOXFORCEPYTHON|GOPATH|GOBIN|GO111MODULE|MSRV|HUSKY|RUSTC_WRAPPER|JAVA_TOOL_OPTIONS|MAVEN_OPTS|UV_PYTHON.*|UV_SYSTEM_PYTHON|BUNDLE_(PATH|JOBS))$|^(GITHUB|GH|GIT|ACTIONS|RUNNER|DOCKER|PIP|TURBO|NX|SCCACHE|SONAR|CODECOV)_`)
	// toolVariablePattern matches the variables that affect a build or a test run.
	toolVariablePattern = lazyregexp.Regexp(`^(RUSTFLAGS|GOFLAGS|GOEXPERIMENT|GOWORK|NODE_OPTIONS|PYTHONPATH|MAVEN_ARGS|TOXENV|TZ|(NODE|RAILS|RACK|MIX|APP)_ENV)$|` +
		`^(CGO|BUNDLE|DJANGO|PYTEST|TEST|DATABASE|DB|POSTGRES|MYSQL|REDIS)_`)
	variableNamePattern = lazyregexp.Regexp(`^[A-Za-z_]\w*$`)
	// machineOptionPattern matches the options that upload a build scan, or that install outside the workspace.
	machineOptionPattern         = lazyregexp.Regexp(` --(scan|system|user|break-system-packages)( |$)`)
	uvVersionPattern             = lazyregexp.Regexp(`(\buvx?\b.*) (?:--python|-p)[ =]["']?(?:python)?3\.\d+["']?( |$)`)
	toxVersionPattern            = lazyregexp.Regexp(`((?:\btox\b.* -[ef][ =]?|TOXENV=)["']?(?:\w+-)?)(?:(?:py)?3\.?\d+\b|py\$\(echo [^)]*\))`)
	toxWithoutEnvironmentPattern = lazyregexp.Regexp(`(^| )tox( run| r| -v+| --colored yes| --skip-\S+)*$`)
)

// ciCommand is a statement of a CI job.
type ciCommand struct {
	command
	isUpstream bool
	// isUsable is false if the command depends on a secret or on a value that only the CI run has, or if sh cannot run it.
	isUsable bool
}

// listCommands returns the statements of job that precede its first publishing command.
func listCommands(z analyzer, job ciJob) (commands []ciCommand) {
	for _, step := range job.steps {
		for _, c := range step.listCommands(z, parseShell(step.script)) {
			if c.traits.has(publishes) && !step.isUpstream && slices.ContainsFunc(commands, func(earlier ciCommand) bool { return earlier.traits.has(tests) }) {
				return commands
			}
			commands = append(commands, c)
		}
	}
	return commands
}

// listCommands follows the changes of directory and of variables in statements, and returns the other statements.
func (s ciStep) listCommands(z analyzer, statements []*syntax.Stmt) (commands []ciCommand) {
	var directoryStack []string
	for _, list := range statements {
		for _, statement := range splitAndList(list) {
			arguments := listArguments(statement.Cmd)
			if subshell, isSubshell := statement.Cmd.(*syntax.Subshell); isSubshell {
				commands = append(commands, s.listCommands(z, subshell.Stmts)...)
			} else if assignments := listAssignments(statement); assignments != nil {
				for _, assignment := range assignments {
					s.env = s.env.withValue(assignment.Name.Value, s.expandVariables(unquoteParts(assignment.Value.Parts)))
				}
			} else if len(arguments) == 2 && isListed(arguments[0], "cd pushd") && arguments[1] != "-" {
				directoryStack, s.directory = append(directoryStack, s.directory), s.resolveDirectory(arguments[1])
			} else if last := len(directoryStack) - 1; last >= 0 && isListed(getFirst(arguments), "cd popd") {
				s.directory, directoryStack = directoryStack[last], directoryStack[:last]
			} else if statement = removeReporting(statement); statement != nil {
				commands = append(commands, s.newCommand(z, statement))
			}
		}
	}
	return commands
}

func (s ciStep) resolveDirectory(argument string) string {
	target := s.expandVariables(argument)
	if rest, isAbsolute := strings.CutPrefix(target, workspaceText); isAbsolute {
		return path.Join(".", rest)
	} else if strings.IndexAny(target, "/~") == 0 {
		return unknownText
	}
	return path.Join(s.directory, target)
}

// listAssignments returns the assignments of a statement that only sets or exports variables.
func listAssignments(statement *syntax.Stmt) (assignments []*syntax.Assign) {
	if declaration, isDeclaration := statement.Cmd.(*syntax.DeclClause); isDeclaration {
		assignments = declaration.Args
	} else if call, isCall := statement.Cmd.(*syntax.CallExpr); isCall && len(call.Args) == 0 {
		assignments = call.Assigns
	}
	return slices.DeleteFunc(slices.Clone(assignments), func(a *syntax.Assign) bool { return a.Name == nil || a.Value == nil })
}

func (s ciStep) expandVariables(text string) string {
	if strings.Contains(text, "$(") || strings.Contains(text, "`") {
		return unknownText
	}
	return os.Expand(text, func(name string) string {
		if value, found := s.env.getValue(name); found {
			return value
		} else if reference := "${" + name + "}"; reference == workspaceText || reference == secretText {
			return reference
		}
		return unknownText
	})
}

// removeReporting returns the part of statement that decides its result, without a filter of its output or an error
// message. It returns nil if a failure is ignored, or if the statement runs in the background.
func removeReporting(statement *syntax.Stmt) *syntax.Stmt {
	binary, isBinary := statement.Cmd.(*syntax.BinaryCmd)
	switch {
	case statement.Background:
		return nil
	case isBinary && binary.Op == syntax.OrStmt && strings.Contains(formatShell(binary.Y), "exit 1"):
		return removeReporting(binary.X)
	case isBinary && binary.Op == syntax.OrStmt:
		return nil
	case isBinary && isListed(normalizeProgram(getFirst(listArguments(binary.Y.Cmd))), "tee go-junit-report tparse gotestfmt xcpretty"):
		return removeReporting(binary.X) // sh has no pipefail, so the filter would hide a failure
	}
	return statement
}

func (s ciStep) newCommand(z analyzer, statement *syntax.Stmt) ciCommand {
	c := ciCommand{isUpstream: s.isUpstream, isUsable: !s.env.hasRequiredSecret() && fs.ValidPath(s.directory) && z.files.isDirectory(s.directory)}
	c.directory, c.analysis = s.directory, z.enterDirectory(s.directory).analyzeNode(statement)
	c.text = machineOptionPattern().ReplaceAllString(formatShell(statement), "$2")
	referenced := listVariableNames(statement)
	if s.directory == "." {
		c.text = strings.NewReplacer(workspaceText, "${PWD}", "$GITHUB_WORKSPACE", "${PWD}").Replace(c.text)
		referenced = slices.DeleteFunc(referenced, func(name string) bool { return name == "GITHUB_WORKSPACE" })
	}
	referenced = slices.DeleteFunc(referenced, func(name string) bool { return isListed(name, "HOME PATH PWD CI") })
	for _, name := range referenced {
		value, found := s.env.getValue(name)
		c.isUsable = c.isUsable && found && !strings.Contains(value, "${")
	}
	var assignments []string
	for _, v := range s.env {
		if variableNamePattern().MatchString(v.name) && (v.isRelevant() || slices.Contains(referenced, v.name)) {
			assignments = append(assignments, v.name+"="+shellescape.Quote(v.value))
		}
	}
	_, isSimple := statement.Cmd.(*syntax.CallExpr)
	if joined := strings.Join(assignments, " "); isSimple && len(referenced) == 0 && !statement.Negated {
		c.text = strings.TrimSpace(joined + " " + c.text)
	} else if joined != "" {
		c.exports = "export " + joined
	}
	c.text = selectDefaultInterpreter(c.text)
	c.traits |= classifyPreparation(listArguments(statement.Cmd))
	c.isUsable = c.isUsable && isPOSIX(c.text) && !strings.Contains(c.text, "\n") && (isSimple || slices.Contains([]traits{lints, installs}, c.traits&^needsVirtualEnv))
	return c
}

// selectDefaultInterpreter makes a tox or uv command use the Python on PATH. CI selects one version per job, and this machine
// may not have that version.
func selectDefaultInterpreter(text string) string {
	text = uvVersionPattern().ReplaceAllString(text, "$1$2")
	if toxWithoutEnvironmentPattern().MatchString(text) && !strings.Contains(text, "TOXENV=") && !strings.Contains(text, " install ") {
		return text + " -e py"
	}
	return toxVersionPattern().ReplaceAllString(text, "${1}py")
}

// isRelevant reports whether a command that does not expand v may still read v, and whether the value is valid outside CI.
func (v variable) isRelevant() bool {
	isPortable := v.value != "" && !strings.ContainsAny(v.value, "$\n") && !strings.ContainsAny(v.value[:1], "/~")
	return isPortable && !ignoredVariablePattern().MatchString(v.name) && (!v.isGlobal || toolVariablePattern().MatchString(v.name))
}

// classifyPreparation returns prepares for a command that only copies or creates files inside the workspace.
func classifyPreparation(arguments []string) traits {
	isOutside := func(argument string) bool {
		return strings.IndexAny(argument, "/~$") == 0 || strings.Contains(argument, "..")
	}
	if isListed(getFirst(arguments), "cp mkdir chmod") && !slices.ContainsFunc(arguments, isOutside) {
		return prepares
	}
	return 0
}
