package acp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/drover/drover/internal/agent/internal/jsonl"
)

// resultParser builds the prompts that request a result, and extracts the result from a message. A message is the
// only channel available to every agent in every role: a file needs write permission, and a tool needs MCP.
type resultParser struct {
	rawSchema json.RawMessage
	schema    *jsonschema.Resolved
}

func newResultParser(text json.RawMessage) (resultParser, error) {
	var schema jsonschema.Schema
	if err := json.Unmarshal(text, &schema); err != nil {
		return resultParser{}, fmt.Errorf("invalid result schema: %w", err)
	}
	resolved, err := schema.Resolve(nil)
	return resultParser{text, resolved}, err
}

func (f resultParser) buildInstructions() string {
	return "\n\n# The form of your result\n\nWhen the work is over, end your last message with your result: one JSON object " +
		"that fits this JSON Schema. Use no tool after it, and do not write it to a file.\n\n" + string(f.rawSchema) + "\n"
}

func (f resultParser) buildRetryPrompt(resultErr error) string {
	return "Your last message gave no usable result: " + resultErr.Error() + ". Do no more work. Reply with only the result, as one " +
		`JSON object that fits this JSON Schema. If the work is unfinished, say so in "status".` + "\n\n" + string(f.rawSchema) + "\n"
}

// extractResult returns the last JSON object in message that has a "status", and its validation error, if any.
func (f resultParser) extractResult(message string) (result json.RawMessage, resultErr error) {
	after := message
	for rest := message; ; {
		start := strings.IndexByte(rest, '{')
		if start < 0 {
			break
		}
		rest = rest[start:]
		var object map[string]json.RawMessage
		decoder := json.NewDecoder(strings.NewReader(rest))
		err := decoder.Decode(&object)
		if syntaxErr, ok := errors.AsType[*json.SyntaxError](err); ok {
			rest = rest[max(syntaxErr.Offset-1, 1):]
			continue
		}
		if err != nil {
			break
		}
		end := decoder.InputOffset()
		if status := object["status"]; status != nil && string(status) != "null" {
			result, after = json.RawMessage(rest[:end]), rest[end:]
		}
		rest = rest[end:]
	}
	switch {
	// An earlier example must not be used in place of a malformed result.
	case strings.Contains(after, `"status":`):
		return nil, errors.New("the reply's JSON is malformed")
	case result == nil:
		return nil, errors.New(`the reply contains no JSON object with a "status"`)
	}
	var value any // the validator accepts no other type
	if err := cmp.Or(json.Unmarshal(result, &value), f.schema.Validate(&value)); err != nil {
		return result, errors.New(jsonl.TruncateMessage(err.Error()))
	}
	return result, nil
}
