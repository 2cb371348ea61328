package issue

import (
	"encoding/json"
	"errors"
	"slices"
	"testing"
)

func TestCompare_OrdersByPrefixThenNumber(t *testing.T) {
	expected := []Key{"", "2", "10", "ENG-9", "ENG-10", "OPS-1"}
	actual := slices.Clone(expected)
	slices.Reverse(actual)
	if slices.SortFunc(actual, Compare); !slices.Equal(actual, expected) {
		t.Errorf("got %q, expected %q", actual, expected)
	}
}

func TestKey_RoundTripsThroughJSONTextAndSQL(t *testing.T) {
	for key, expectedJSON := range map[Key]string{"": "0", "7": "7", "ENG-123": `"ENG-123"`} {
		var decoded, scanned Key
		data, _ := json.Marshal(key)
		value, _ := key.Value()
		err := errors.Join(json.Unmarshal(data, &decoded), scanned.Scan(value))
		parsed, isValid := Parse(key.String())
		if err != nil || string(data) != expectedJSON || decoded != key || scanned != key || parsed != key || !isValid {
			t.Errorf("%s: got the JSON %s and the keys %q (%v), expected %s", key, data, []Key{decoded, scanned, parsed}, err, expectedJSON)
		}
	}
}

func TestUnmarshalJSON_RejectsUnsafeKeys(t *testing.T) {
	for _, text := range []string{`"../1"`, `"1) { viewer }"`, `"ENG-1\n"`, `"007"`, `""`, `1.5`, `[1]`} {
		var key Key
		if err := json.Unmarshal([]byte(text), &key); err == nil {
			t.Errorf("%s: got the key %q, expected an error", text, key)
		}
	}
}
