package detect

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/drover/drover/internal/lazyregexp"
)

var (
	interpolationPattern   = lazyregexp.Regexp(`(?s)\$\{\{(.*?)\}\}`)
	expressionTokenPattern = lazyregexp.Regexp(`'(?:[^']|'')*'|[\w.*-]+|[=!<>]=|&&|\|\||\S`)
)

// maxExpressionTokens limits the recursion of expressionParser.
const maxExpressionTokens = 500

// expressionContext resolves a property path of a workflow expression, such as matrix.os.
type expressionContext func(path []string) string

// interpolate replaces each ${{ expression }} in text with its value.
func (c expressionContext) interpolate(text string) string {
	return interpolationPattern().ReplaceAllStringFunc(text, func(match string) string { return c.evaluate(match[3 : len(match)-2]) })
}

// isFalse reports whether an `if` condition is certainly false.
func (c expressionContext) isFalse(condition string) bool {
	if strings.TrimSpace(condition) == "" {
		return false
	}
	return isFalsy(c.evaluate(interpolationPattern().ReplaceAllString(condition, "($1)")))
}

// evaluate returns the value of expression as text, with "" for null. The value contains unknownText or secretText if
// it depends on a value that only the CI run has.
func (c expressionContext) evaluate(expression string) string {
	p := expressionParser{context: c, tokens: expressionTokenPattern().FindAllString(expression, maxExpressionTokens)}
	if value := p.parseOr(); len(p.tokens) == 0 {
		return value
	}
	if strings.Contains(expression, "secrets") {
		return secretText
	}
	return unknownText
}

func isFalsy(value string) bool { return value == "" || value == "false" || value == "0" }

func isUndetermined(value string) bool {
	return strings.Contains(value, unknownText) || strings.Contains(value, secretText)
}

// expressionParser evaluates while it parses, by recursive descent.
type expressionParser struct {
	context expressionContext
	tokens  []string
}

func (p *expressionParser) acceptToken(token string) bool {
	if len(p.tokens) == 0 || p.tokens[0] != token {
		return false
	}
	p.tokens = p.tokens[1:]
	return true
}

func (p *expressionParser) parseOr() string {
	left := p.parseAnd()
	for p.acceptToken("||") {
		if right := p.parseAnd(); isFalsy(left) {
			left = right
		}
	}
	return left
}

func (p *expressionParser) parseAnd() string {
	left := p.parseComparison()
	for p.acceptToken("&&") {
		if right := p.parseComparison(); !isFalsy(left) && (isFalsy(right) || !isUndetermined(left)) {
			left = right
		}
	}
	return left
}

func (p *expressionParser) parseComparison() string {
	left := p.parseOperand()
	for _, operator := range []string{"==", "!=", "<=", ">=", "<", ">"} {
		if p.acceptToken(operator) {
			return compareValues(left, operator, p.parseOperand())
		}
	}
	return left
}

func compareValues(left, operator, right string) string {
	if isUndetermined(left + right) {
		return unknownText
	}
	order := cmp.Compare(strings.ToLower(left), strings.ToLower(right))
	leftNumber, leftErr := strconv.ParseFloat(left, 64)
	rightNumber, rightErr := strconv.ParseFloat(right, 64)
	if leftErr == nil && rightErr == nil && strings.ContainsAny(operator, "<>") {
		order = cmp.Compare(leftNumber, rightNumber)
	} else if isFalsy(left) && isFalsy(right) {
		order = 0
	}
	return strconv.FormatBool(map[string]bool{"==": order == 0, "!=": order != 0, "<=": order <= 0, ">=": order >= 0, "<": order < 0, ">": order > 0}[operator])
}

func (p *expressionParser) parseOperand() string {
	if len(p.tokens) == 0 {
		return unknownText
	}
	token := p.tokens[0]
	p.tokens = p.tokens[1:]
	switch {
	case token == "!":
		return compareValues(p.parseOperand(), "==", "false")
	case token == "(":
		value := p.parseOr()
		p.acceptToken(")")
		return value
	case len(token) > 1 && token[0] == '\'':
		return strings.ReplaceAll(token[1:len(token)-1], "''", "'")
	case token == "null":
		return ""
	case token == "true", token == "false", token[0] >= '0' && token[0] <= '9':
		return token
	case p.acceptToken("("):
		var arguments []string
		for len(p.tokens) > 0 && !p.acceptToken(")") {
			arguments = append(arguments, p.parseOr())
			p.acceptToken(",")
		}
		return callFunction(strings.ToLower(token), arguments)
	}
	return p.context(strings.Split(token, "."))
}

func callFunction(name string, arguments []string) string {
	predicates := map[string]func(string, string) bool{"contains": strings.Contains, "startswith": strings.HasPrefix, "endswith": strings.HasSuffix}
	switch {
	case name == "success", name == "always":
		return "true"
	case name == "failure", name == "cancelled":
		return "false"
	case name == "format" && len(arguments) > 0:
		text := arguments[0]
		for i, argument := range arguments[1:] {
			text = strings.ReplaceAll(text, "{"+strconv.Itoa(i)+"}", argument)
		}
		return text
	case name == "fromjson" && len(arguments) == 1:
		return arguments[0]
	case predicates[name] != nil && len(arguments) == 2 && !isUndetermined(arguments[0]+arguments[1]):
		return strconv.FormatBool(predicates[name](strings.ToLower(arguments[0]), strings.ToLower(arguments[1])))
	}
	return unknownText
}
