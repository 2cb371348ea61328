package guard

import (
	"path"
	"slices"
	"strings"

	"github.com/drover/drover/internal/lazyregexp"
)

var (
	shells       = strings.Fields("sh bash zsh dash ksh ash")
	interpreters = strings.Fields("python pypy node nodejs tsx ts-node jiti zx ruby perl php pwsh lua")
	// wrappers run the command that follows their options.
	wrappers = strings.Fields(`exec env time timeout nice nohup command sudo xargs xvfb-run stdbuf npx pnpx bunx uvx corepack
		cross-env dotenv nyc c8 uv poetry pipenv pdm hatch bundle coverage`)
	// valueOptions are the options of wrappers and interpreters that take the next argument as their value.
	valueOptions = strings.Fields("-o +o -O -W -X -I --with --python --package --group --extra --reporter --signal --source --env-file")
	// settingsOptions name a file that configures a program or is loaded before its input.
	settingsOptions = strings.Fields("--config --config-file --configuration --rcfile --require --import --loader --experimental-loader --setup --bootstrap")
	// runnerSettings maps each program to the files that can redefine its behavior.
	runnerSettings = map[string][]string{
		"cargo":   {".cargo/config", ".cargo/config.toml", ".config/nextest.toml"},
		"mvn":     {".mvn/maven.config", ".mvn/jvm.config", ".mvn/extensions.xml"},
		"mvnw":    {".mvn/maven.config", ".mvn/jvm.config", ".mvn/extensions.xml"},
		"yarn":    {".yarnrc", ".yarnrc.yml"},
		"pnpm":    {".pnpmfile.cjs"},
		"bun":     {"bunfig.toml"},
		"python":  {"sitecustomize.py", "src/sitecustomize.py"},
		"gradlew": {"gradle/wrapper/gradle-wrapper.jar"},
	}
	versionSuffix = lazyregexp.Regexp(`[\d.]+$`)
	// wrapperOperand matches what may precede a wrapped command: an option, a variable, a duration or a subcommand.
	wrapperOperand = lazyregexp.Regexp(`^(?:[-+].*|\w+=.*|[\d.]+[smhd]?|run|exec)$`)
)

// traceArguments traces one simple command.
func (t *tracer) traceArguments(arguments []string, s scope) {
	if len(arguments) == 0 || !t.markVisited("command", arguments, s.directories, s.caller, s.isCaptured) {
		return
	}
	program, operands := path.Base(arguments[0]), arguments[1:]
	if name := versionSuffix().ReplaceAllString(program, ""); slices.Contains(interpreters, name) {
		program = name
	}
	if strings.Contains(arguments[0], "/") {
		t.traceScripts(arguments[0], byShebang, s)
	} else if !strings.Contains(arguments[0], unknownValue) {
		for _, directory := range strings.FieldsFunc(s.variables["PATH"], func(r rune) bool { return r == ':' }) {
			if directory != unknownValue {
				t.traceScripts(directory+"/"+arguments[0], byShebang, s)
			}
		}
	}
	t.traceSettings(program, operands, s)
	switch {
	case program == "command" && slices.Contains(operands, "-v"): // only a lookup
	case program == "eval", program == "trap":
		t.traceShell(strings.Join(operands, " "), s)
	case (program == "." || program == "source") && len(operands) > 0:
		t.traceScripts(operands[0], bySource, s)
	case slices.Contains(shells, program):
		t.traceShellProgram(operands, s)
	case slices.Contains(interpreters, program), program == unknownValue: // as in "$PYTHON check.py"
		t.traceInterpreter(program, operands, s)
	case slices.Contains(wrappers, program):
		t.traceWrapper(program, operands, s)
	case program == "make", program == "gmake":
		t.traceMake(operands, s)
	case program == "go":
		t.traceGoRun(operands, s)
		t.addGoWorkspace()
	case program == "deno" && len(operands) > 0 && operands[0] == "run":
		t.traceInterpreter(program, operands, s)
	default:
		t.tracePackageManager(program, operands, s)
		t.traceTaskRunner(program, operands, s)
		// An unknown program may be a wrapper, as in "flock x sh check.sh".
		index := slices.IndexFunc(operands, func(operand string) bool { return slices.Contains(slices.Concat(shells, interpreters), operand) })
		if index >= 0 && program != "echo" && program != "printf" {
			t.traceArguments(operands[index:], s)
		}
	}
}

// traceSettings traces the files that configure program.
func (t *tracer) traceSettings(program string, arguments []string, s scope) {
	options := settingsOptions
	for _, directory := range s.directories {
		t.addFiles(listAncestorPaths(directory, runnerSettings[program]...))
		if program == "npx" {
			t.addNpmSettings(directory)
		}
	}
	switch program {
	case "mypy", "pyright", "tox":
		for _, file := range s.resolvePaths(pyproject) {
			t.traceTaskFile(file, taskFile{keys: []string{"tool", program}})
		}
	case "pytest", "jest", "vitest", "playwright", "eslint", "golangci-lint", "phpunit":
		options = append([]string{"-c"}, options...)
	}
	for _, value := range getOptionValues(arguments, options...) {
		t.traceModule(value, s)
	}
}

// getOptionValues returns the values of the named options, given as "name value" or "name=value".
func getOptionValues(arguments []string, names ...string) (values []string) {
	for i, argument := range arguments {
		name, value, hasValue := strings.Cut(argument, "=")
		switch {
		case !slices.Contains(names, name):
		case hasValue:
			values = append(values, value)
		case i+1 < len(arguments):
			values = append(values, arguments[i+1])
		}
	}
	return values
}

// skipOptions returns arguments from the first operand on. moreValueOptions add to valueOptions.
func skipOptions(arguments []string, moreValueOptions ...string) []string {
	for len(arguments) > 0 && wrapperOperand().MatchString(arguments[0]) {
		if slices.Contains(slices.Concat(valueOptions, settingsOptions, moreValueOptions), arguments[0]) && len(arguments) > 1 {
			arguments = arguments[1:]
		}
		arguments = arguments[1:]
	}
	return arguments
}

// changeDirectory returns s with the working directory set by one of options, if arguments contain any.
func (s scope) changeDirectory(arguments []string, options ...string) scope {
	for _, value := range getOptionValues(arguments, options...) {
		s.directories = s.resolvePaths(value)
	}
	return s
}

func (t *tracer) traceShellProgram(arguments []string, s scope) {
	operands := skipOptions(arguments, "-eo", "-euo", "-euxo", "-exo")
	if index := slices.Index(arguments, "run"); index >= 0 && index < len(arguments)-len(operands) { // a script, not a subcommand
		operands = arguments[index:]
	}
	for i, option := range arguments[:len(arguments)-len(operands)] {
		if strings.HasPrefix(option, "-") && !strings.HasPrefix(option, "--") && strings.Contains(option, "c") && i+1 < len(arguments) {
			t.traceShell(arguments[i+1], s)
			return
		}
	}
	if len(operands) > 0 && !slices.Contains(arguments[:len(arguments)-len(operands)], "-n") { // -n only checks the syntax
		t.traceScripts(operands[0], byShell, s)
	}
}

func (t *tracer) traceWrapper(program string, arguments []string, s scope) {
	s = s.changeDirectory(arguments, "--directory", "--chdir")
	if program == "coverage" {
		t.traceInterpreter("python", arguments, s)
		return
	}
	operands := skipOptions(arguments, "-u", "-s", "-n", "-p", "--directory", "--chdir")
	if len(operands) > 0 && path.Ext(operands[0]) == ".py" {
		t.traceInterpreter("python", operands, s)
		return
	}
	t.traceTaskRunner(program, arguments, s)
	t.traceArguments(operands, s)
}

func (t *tracer) traceInterpreter(program string, arguments []string, s scope) {
	operands := skipOptions(arguments, "-r")
	options := arguments[:len(arguments)-len(operands)]
	for _, module := range getOptionValues(options, "-r") {
		t.traceModule(module, s)
	}
	hasOption := func(names ...string) bool {
		return slices.ContainsFunc(options, func(option string) bool { return slices.Contains(names, option) })
	}
	switch {
	case len(operands) == 0, hasOption("--test", "--check", "-l"): // the operands are tests, or are not run
	case hasOption("-c", "-e", "--eval", "-p"):
		t.traceMentions(operands[0], s)
	case hasOption("--run"):
		t.tracePackageManager("npm", operands, s)
	case hasOption("-m"): // a module in the working directory shadows an installed one
		module := strings.ReplaceAll(operands[0], ".", "/")
		for _, suffix := range []string{".py", "/__main__.py"} {
			t.traceScripts(module+suffix, byInterpreter, s)
		}
		t.traceArguments(operands, s)
	case program == unknownValue:
		t.traceMentions(operands[0], s)
	default:
		t.traceModule(operands[0], s)
	}
}

// traceModule traces a script whose name may lack its extension.
func (t *tracer) traceModule(name string, s scope) {
	t.traceScripts(name, byInterpreter, s)
	if path.Ext(name) == "" {
		for _, extension := range []string{".js", ".cjs", ".mjs", ".ts", ".rb", "/index.js"} {
			t.traceScripts(name+extension, byInterpreter, s)
		}
	}
}

// traceGoRun traces the tooling package or file that "go run" names.
func (t *tracer) traceGoRun(arguments []string, s scope) {
	if operands := skipOptions(arguments); len(operands) > 0 && arguments[0] == "run" {
		t.traceScripts(operands[0], byInterpreter, s)
		t.traceScripts(operands[0]+"/*.go", byInterpreter, s)
	}
}

// addGoWorkspace records the modules in go.work, without new and deleted ones.
func (t *tracer) addGoWorkspace() {
	if !t.markVisited("go.work") {
		return
	}
	for _, word := range slices.Sorted(strings.FieldsSeq(commentPattern().ReplaceAllString(t.tree.readFile("go.work"), ""))) {
		if module := path.Join(word, "go.mod"); t.diff.Base.hasFile(module) && t.diff.Head.hasFile(module) {
			t.addPart("go.work", module)
		}
	}
}
