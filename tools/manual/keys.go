package main

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"strings"

	"github.com/drover/drover/internal/config"
)

// buildKeySections returns a Markdown table for each config table that directly contains settings.
func buildKeySections(table config.Key) map[string]string {
	sections, rows := map[string]string{}, ""
	for _, key := range table.Keys {
		if len(key.Keys) > 0 {
			maps.Copy(sections, buildKeySections(key))
			continue
		}
		rows += formatRow(formatCode(strings.Replace(key.Name(), config.AnyName, "NAME", 1)), formatDefault(key), formatKeyDescription(key.Description, true))
	}
	if len(table.Names) > 0 {
		rows += "\nThe names are " + joinChoices(table.Names, "and") + ".\n"
	}
	if rows != "" {
		sections[cmp.Or(table.Path, "the top level")] = formatHeader("Key", "Default", "Meaning") + rows
	}
	return sections
}

// formatKeyDescription formats d as sentences. withChoices is false for the JSON Schema, because editors list the
// choices from the enum.
func formatKeyDescription(d config.Description, withChoices bool) string {
	text := capitalize(d.Summary)
	if withChoices && len(d.Choices) > 0 {
		text += ": " + joinChoices(d.Choices, "or")
	}
	return strings.TrimSpace(text + ". " + d.Details)
}

func joinChoices(words []string, conjunction string) string {
	last := len(words) - 1
	return formatCode(strings.Join(words[:last], "`, `")) + " " + conjunction + " " + formatCode(words[last])
}

func formatDefault(key config.Key) string {
	if value := marshalDefault(key); value != nil {
		return formatCode(string(value))
	}
	return cmp.Or(key.UnsetBehavior, "none")
}

// marshalDefault returns the default of key as JSON, which for these values is also valid TOML. It returns nil if key
// has no default.
func marshalDefault(key config.Key) json.RawMessage {
	value := reflect.ValueOf(key.Default)
	switch {
	case key.UnsetBehavior != "":
		return nil
	case value.Kind() == reflect.Slice && value.Len() == 0:
		return json.RawMessage("[]")
	case value.Kind() != reflect.Bool && value.IsZero():
		return nil
	}
	text, _ := json.Marshal(key.Default) // marshaling strings, numbers and durations cannot fail
	return text
}
