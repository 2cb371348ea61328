package modelproxy

import (
	"bytes"
	"encoding/json"
)

// decodeList decodes a JSON list, or a single value as a list of one. Fields and elements that do not fit T stay zero.
func decodeList[T any](data []byte) []T {
	values := make([]T, 1)
	if bytes.HasPrefix(data, []byte("[")) {
		_ = json.Unmarshal(data, &values)
	} else {
		_ = json.Unmarshal(data, &values[0])
	}
	return values
}

// decodeString returns "" for a value that is missing or is not a string.
func decodeString(value json.RawMessage) (text string) {
	_ = json.Unmarshal(value, &text)
	return text
}
