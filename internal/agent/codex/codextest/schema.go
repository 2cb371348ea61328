package codextest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// strictSchema holds the strict-mode keywords that result schemas use.
type strictSchema struct {
	Type                 json.RawMessage
	Description          string
	Enum                 []json.RawMessage
	Minimum, Maximum     float64
	Items                *strictSchema
	AnyOf                []*strictSchema // allowed below the root
	Properties           map[string]*strictSchema
	Required             []string
	AdditionalProperties *bool
}

// CheckSchema returns an error if the API's strict mode would reject the schema in text.
func CheckSchema(text []byte) error {
	var root strictSchema
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&root); err != nil {
		return fmt.Errorf("invalid schema: %w", err)
	}
	if string(root.Type) != `"object"` {
		return errors.New("invalid schema: the root must be an object")
	}
	return root.validate("root")
}

func (s *strictSchema) validate(path string) error {
	if s != nil && len(s.AnyOf) > 0 {
		var err error
		for _, alternative := range s.AnyOf {
			err = errors.Join(err, alternative.validate(path))
		}
		return err
	}
	if s == nil || s.Type == nil {
		return fmt.Errorf("invalid schema: %s has no type", path)
	}
	if bytes.Contains(s.Type, []byte(`"array"`)) {
		return s.Items.validate(path + "[]")
	}
	if !bytes.Contains(s.Type, []byte(`"object"`)) {
		return nil
	}
	if s.AdditionalProperties == nil || *s.AdditionalProperties {
		return fmt.Errorf("invalid schema: %s must set additionalProperties to false", path)
	}
	if !slices.Equal(slices.Sorted(slices.Values(s.Required)), slices.Sorted(maps.Keys(s.Properties))) {
		return fmt.Errorf("invalid schema: %s must require each of its properties", path)
	}
	var err error
	for name, property := range s.Properties {
		err = errors.Join(err, property.validate(path+"."+name))
	}
	return err
}
