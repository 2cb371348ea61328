package detect

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// parseShell returns the statements of a Bash script, or nil if the script is invalid.
func parseShell(script string) []*syntax.Stmt {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil
	}
	return file.Stmts
}

// isPOSIX reports whether sh can parse command.
func isPOSIX(command string) bool {
	file, err := syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).Parse(strings.NewReader(command), "")
	if err != nil {
		return false
	}
	for node := range syntax.Preorder(file) {
		if call, isCall := node.(*syntax.CallExpr); isCall && len(call.Args) > 0 && isListed(call.Args[0].Lit(), "[[ source") {
			return false
		}
	}
	return true
}

// formatShell prints node on one line.
func formatShell(node syntax.Node) string {
	var text strings.Builder
	_ = syntax.NewPrinter(syntax.SingleLine(true)).Print(&text, node) // a strings.Builder never fails
	return strings.TrimSpace(text.String())
}

// unquoteParts returns the text of a word without quotes. Expansions keep their source form.
func unquoteParts(parts []syntax.WordPart) (text string) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text += part.Value
		case *syntax.SglQuoted:
			text += part.Value
		case *syntax.DblQuoted:
			text += unquoteParts(part.Parts)
		default:
			text += formatShell(part)
		}
	}
	return text
}

// listArguments returns the unquoted words of a simple command, and nil for any other node.
func listArguments(node syntax.Node) (arguments []string) {
	if call, isCall := node.(*syntax.CallExpr); isCall {
		for _, word := range call.Args {
			arguments = append(arguments, unquoteParts(word.Parts))
		}
	}
	return arguments
}

// listVariableNames returns the variables that node expands without a default value.
func listVariableNames(root syntax.Node) (names []string) {
	for node := range syntax.Preorder(root) {
		if expansion, isExpansion := node.(*syntax.ParamExp); isExpansion && expansion.Param != nil && expansion.Exp == nil {
			names = append(names, expansion.Param.Value)
		}
	}
	return names
}

// splitAndList returns the operands of a list that is joined with &&.
func splitAndList(statement *syntax.Stmt) []*syntax.Stmt {
	if list, isBinary := statement.Cmd.(*syntax.BinaryCmd); isBinary && list.Op == syntax.AndStmt {
		return append(splitAndList(list.X), splitAndList(list.Y)...)
	}
	return []*syntax.Stmt{statement}
}
