package jsonl

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/drover/drover/internal/agent"
)

// LogText is LogMessage, and also adds text to the transcript if the line does not show all of text.
func LogText(host agent.Host, text string) { LogAction(host, "", text) }

// LogAction logs verb and subject as one line, and adds subject to the transcript if the line does not show all of it.
func LogAction(host agent.Host, verb, subject string) {
	subject = strings.TrimSpace(subject)
	LogMessage(host, verb+" "+subject)
	if strings.Contains(subject, "\n") || len(verb)+len(subject) >= maxMessageLength {
		host.LogDetail(subject)
	}
}

// FormatArguments formats the JSON arguments of a tool call for the transcript, one per line. Strings are unescaped, so
// that secrets are detected. A string that equals loggedValue is omitted.
func FormatArguments(arguments json.RawMessage, loggedValue string) string {
	var fields map[string]json.RawMessage
	if json.Unmarshal(arguments, &fields) != nil {
		return string(arguments)
	}
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		var value string
		if json.Unmarshal(fields[name], &value) != nil {
			value = string(fields[name])
		}
		if value != loggedValue {
			text.WriteString(name + ": " + strings.TrimSuffix(value, "\n") + "\n")
		}
	}
	return text.String()
}
