package githubtest

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/http/httptest"
	"slices"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
)

// addRequiredFields gives a JSON reply the fields that its published schema requires and that the handler left out.
func addRequiredFields(operation *openapi3.Operation, recorder *httptest.ResponseRecorder) error {
	response := operation.Responses.Status(recorder.Code)
	if response == nil || response.Value.Content.Get("application/json") == nil {
		return nil
	}
	var value any
	decoder := json.NewDecoder(bytes.NewReader(recorder.Body.Bytes()))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		return err
	}
	fillValue(response.Value.Content.Get("application/json").Schema.Value, value)
	recorder.Body.Reset()
	return json.NewEncoder(recorder.Body).Encode(value)
}

func fillValue(schema *openapi3.Schema, value any) {
	// Of several alternatives, the first that declares all fields of value applies.
	if object, isObject := value.(restObject); isObject && len(schema.AnyOf) > 0 {
		schema = schema.AnyOf[max(slices.IndexFunc(schema.AnyOf, func(alternative *openapi3.SchemaRef) bool {
			return !slices.ContainsFunc(slices.Collect(maps.Keys(object)), func(name string) bool { return alternative.Value.Properties[name] == nil })
		}), 0)].Value
	}
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			fillValue(schema.Items.Value, item)
		}
	case restObject:
		for _, name := range schema.Required {
			if _, isSet := v[name]; !isSet {
				v[name] = makeZeroValue(schema.Properties[name].Value)
			}
		}
		for name, field := range v {
			if property := schema.Properties[name]; property != nil {
				fillValue(property.Value, field)
			}
		}
	}
}

func makeZeroValue(schema *openapi3.Schema) any {
	switch {
	case schema.Nullable:
		return nil
	case len(schema.Enum) > 0:
		return schema.Enum[0]
	case schema.Format == "date-time":
		return formatTimestamp(time.Unix(0, 0))
	}
	return map[string]any{"string": "", "integer": 0, "boolean": false, "array": []any{}, "object": restObject{}}[schema.Type.Slice()[0]]
}
