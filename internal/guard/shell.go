package guard

import (
	"maps"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// unknownValue replaces an expansion whose value depends on the run.
	unknownValue = "\x01"
	// These bound what repeated expansion and cd commands accumulate.
	maxWordBytes, maxListValues, maxDirectories = 16 << 10, 256, 8
	// maxShellBytes bounds the parser's recursion.
	maxShellBytes = 256 << 10
)

// traceShell traces every command in source, whichever branch it is in.
func (t *tracer) traceShell(source string, s scope) {
	if len(source) <= maxShellBytes {
		if file, err := syntax.NewParser().Parse(strings.NewReader(source), ""); err == nil {
			t.traceStatements(file.Stmts, s, s.isCaptured)
			return
		}
	}
	t.traceMentions(source, s)
}

// traceStatements traces statements as a subshell. Only a sourced script changes the variables of s.
func (t *tracer) traceStatements(statements []*syntax.Stmt, s scope, isCaptured bool) {
	if !s.isSourced {
		s.variables = maps.Clone(s.variables)
	}
	s.isCaptured, s.isSourced = isCaptured, false
	walker := shellWalker{tracer: t, scope: s, initial: s.directories}
	for _, statement := range statements {
		syntax.Walk(statement, walker.visitNode)
	}
}

// shellWalker tracks the state of one shell process.
type shellWalker struct {
	*tracer
	scope
	// initial holds the working directories at the start, to which "cd -" and popd return.
	initial []string
}

func (w *shellWalker) visitNode(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.Subshell:
		w.traceStatements(node.Stmts, w.scope, w.isCaptured)
		return false
	case *syntax.CmdSubst:
		w.traceStatements(node.Stmts, w.scope, true)
		return false
	case *syntax.ProcSubst:
		w.traceStatements(node.Stmts, w.scope, true)
		return false
	case *syntax.BinaryCmd:
		return w.visitPipeline(node)
	case *syntax.Stmt:
		w.visitRedirects(node)
	case *syntax.FuncDecl:
		if node.Name != nil {
			w.functions[node.Name.Value] = true
		}
	case *syntax.WordIter:
		w.variables[node.Name.Value] = strings.Join(w.expandWords(node.Items), listSeparator)
	case *syntax.Assign:
		w.visitAssignment(node)
	case *syntax.CallExpr:
		for _, assignment := range node.Assigns { // Walk reaches them only after the call
			if assignment.Name != nil && assignment.Name.Value == "PATH" {
				w.visitAssignment(assignment)
			}
		}
		w.visitCall(w.expandWords(node.Args))
	}
	return true
}

func (w *shellWalker) visitAssignment(node *syntax.Assign) {
	if node.Name != nil && node.Value != nil {
		w.variables[node.Name.Value] = w.expandParts(node.Value.Parts)
	}
}

// listSeparator separates the values that a loop variable takes.
const listSeparator = "\x02"

func (w *shellWalker) visitPipeline(node *syntax.BinaryCmd) bool {
	if node.Op != syntax.Pipe && node.Op != syntax.PipeAll {
		return true
	}
	consumer := w.getProgram(node.Y)
	if arguments := w.getArguments(node.X); slices.Contains(shells, consumer) && len(arguments) > 1 && arguments[0] == "cat" {
		w.traceScripts(arguments[1], byShell, w.scope)
	}
	isCompared := slices.Contains([]string{"grep", "diff", "cmp", "jq", "wc"}, consumer)
	w.traceStatements([]*syntax.Stmt{node.X}, w.scope, w.isCaptured || isCompared)
	w.traceStatements([]*syntax.Stmt{node.Y}, w.scope, w.isCaptured)
	return false
}

// visitRedirects traces the script that a shell reads from its standard input.
func (w *shellWalker) visitRedirects(statement *syntax.Stmt) {
	if len(statement.Redirs) == 0 || !slices.Contains(shells, w.getProgram(statement)) || len(w.getArguments(statement)) > 2 {
		return
	}
	for _, redirect := range statement.Redirs {
		if redirect.Hdoc != nil {
			w.traceArguments([]string{"sh", "-c", w.expandParts(redirect.Hdoc.Parts)}, w.scope)
		} else if redirect.Op == syntax.RdrIn {
			w.traceScripts(w.expandParts(redirect.Word.Parts), byShell, w.scope)
		}
	}
}

func (w *shellWalker) getArguments(statement *syntax.Stmt) []string {
	if call, isCall := statement.Cmd.(*syntax.CallExpr); isCall {
		return w.expandWords(call.Args)
	}
	return nil
}

func (w *shellWalker) getProgram(statement *syntax.Stmt) string {
	if arguments := w.getArguments(statement); len(arguments) > 0 {
		return path.Base(arguments[0])
	}
	return ""
}

func (w *shellWalker) visitCall(arguments []string) {
	if len(arguments) == 0 {
		return
	}
	if w.functions[arguments[0]] { // it may run its arguments, as in "retry ./check.sh"
		w.traceArguments(skipOptions(arguments[1:]), w.scope)
	}
	switch last := arguments[len(arguments)-1]; {
	case arguments[0] == "popd", arguments[0] == "cd" && last == "-":
		w.directories = w.initial
	case arguments[0] == "cd", arguments[0] == "pushd":
		var directories []string
		for value := range strings.SplitSeq(last, listSeparator) {
			directories = append(directories, w.resolvePaths(value)...)
		}
		if len(directories) > 0 {
			w.directories = directories[:min(len(directories), maxDirectories)]
		}
	default:
		// The first argument that holds a loop variable is traced with each of its values.
		index := max(0, slices.IndexFunc(arguments, func(argument string) bool { return strings.Contains(argument, listSeparator) }))
		for value := range strings.SplitSeq(arguments[index], listSeparator) {
			w.traceArguments(slices.Concat(arguments[:index], []string{value}, arguments[index+1:]), w.scope)
		}
	}
}

// expandWords returns the arguments that words produce. An unquoted variable is split at white space.
func (s scope) expandWords(words []*syntax.Word) (arguments []string) {
	for _, word := range words {
		value := s.expandParts(word.Parts)
		if _, isVariable := word.Parts[0].(*syntax.ParamExp); isVariable {
			arguments = append(arguments, strings.Fields(value)...)
		} else {
			arguments = append(arguments, value)
		}
	}
	return arguments
}

func (s scope) expandParts(parts []syntax.WordPart) string {
	values := []string{""}
	for _, part := range parts {
		var combined []string
		for suffix := range strings.SplitSeq(s.expandPart(part), listSeparator) {
			for _, prefix := range values {
				combined = append(combined, prefix+suffix)
			}
			if len(combined) > maxListValues {
				return unknownValue
			}
		}
		values = combined
	}
	if value := strings.Join(values, listSeparator); len(value) <= maxWordBytes {
		return value
	}
	return unknownValue
}

func (s scope) expandPart(part syntax.WordPart) string {
	switch part := part.(type) {
	case *syntax.Lit:
		return strings.NewReplacer(`\ `, " ", `\"`, `"`).Replace(part.Value)
	case *syntax.SglQuoted:
		return part.Value
	case *syntax.DblQuoted:
		return s.expandParts(part.Parts)
	case *syntax.ParamExp:
		hasDefault := part.Exp != nil && part.Exp.Word != nil &&
			slices.Contains([]syntax.ParExpOperator{syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull}, part.Exp.Op)
		if part.Param == nil || part.Exp != nil && !hasDefault {
			break
		}
		if value, isSet := s.variables[part.Param.Value]; isSet {
			return value
		} else if hasDefault {
			return s.expandParts(part.Exp.Word.Parts)
		}
	}
	return unknownValue
}
