package codex

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
)

// toStrictSchema converts a schema for OpenAI's strict mode, which rejects objects with optional or additional
// properties. It only restricts, so a value that matches the result also matches the original, in which null
// represents an omitted field.
func toStrictSchema(text []byte) ([]byte, error) {
	var s jsonschema.Schema
	if err := json.Unmarshal(text, &s); err != nil {
		return nil, err
	}
	s.Schema = ""
	restrictSchema(&s)
	return json.Marshal(&s)
}

func restrictSchema(s *jsonschema.Schema) {
	if s.Items != nil {
		restrictSchema(s.Items)
	}
	if s.Properties == nil {
		return
	}
	s.Required = slices.Sorted(maps.Keys(s.Properties))
	s.AdditionalProperties = &jsonschema.Schema{Not: &jsonschema.Schema{}} // encoded as false
	for _, property := range s.Properties {
		restrictSchema(property)
	}
}
