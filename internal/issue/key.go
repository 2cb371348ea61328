package issue

import (
	"cmp"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/drover/drover/internal/lazyregexp"
)

// Key identifies an issue in its tracker, as in "7" or "ENG-123". The empty Key means no issue. Order keys with
// Compare, and never with <.
//
// In text, JSON and SQL a numeric key is a number and the empty Key is 0, so that step IDs, stored records and documented
// output are the same as for integers.
type Key string

// FromNumber returns the key of the issue that its tracker numbers n, or the empty Key if n is 0.
func FromNumber(n int) Key {
	if n == 0 {
		return ""
	}
	return Key(strconv.Itoa(n))
}

// FromNumbers applies FromNumber to each of numbers.
func FromNumbers(numbers []int) (keys []Key) {
	for _, n := range numbers {
		keys = append(keys, FromNumber(n))
	}
	return keys
}

// ToNumbers applies Key.Number to each of keys.
func ToNumbers(keys []Key) (numbers []int) {
	for _, key := range keys {
		numbers = append(numbers, key.Number())
	}
	return numbers
}

var keyPattern = lazyregexp.Regexp(`^([A-Z][A-Z0-9_]*-)?(0|[1-9]\d{0,17})$`)

// Parse parses the result of Key.String. A key that it accepts is safe in a ref name, a path and a URL.
func Parse(text string) (key Key, isValid bool) {
	if isValid = keyPattern().MatchString(text); !isValid || text == "0" {
		return "", isValid
	}
	return Key(text), true
}

// Number returns the value of a numeric key. For any other key it returns 0, which is no issue's number.
func (k Key) Number() int {
	n, _ := k.parseNumber()
	return n
}

func (k Key) parseNumber() (n int, isNumeric bool) {
	if n, err := strconv.Atoi(k.String()); err == nil && FromNumber(n) == k {
		return n, true
	}
	return 0, false
}

func (k Key) String() string { return cmp.Or(string(k), "0") }

// Compare orders keys by their prefix, and then by the value of their trailing digits.
func Compare(a, b Key) int {
	prefixA, prefixB := a.trimDigits(), b.trimDigits()
	return cmp.Or(cmp.Compare(prefixA, prefixB), cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
}

func (k Key) trimDigits() Key {
	for k != "" && '0' <= k[len(k)-1] && k[len(k)-1] <= '9' {
		k = k[:len(k)-1]
	}
	return k
}

// MarshalJSON implements json.Marshaler.
func (k Key) MarshalJSON() ([]byte, error) {
	if _, isNumeric := k.parseNumber(); isNumeric {
		return []byte(k.String()), nil
	}
	return json.Marshal(string(k))
}

// UnmarshalJSON accepts an integer, or a string that Parse accepts. Anyone who can push can write a claim.
func (k *Key) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		var n int
		err := json.Unmarshal(data, &n)
		*k = FromNumber(n)
		return err
	}
	var text string
	if err := json.Unmarshal(data, &text); err != nil {
		return err
	}
	return k.setText(text)
}

func (k *Key) setText(text string) error {
	key, isValid := Parse(text)
	if *k = key; !isValid {
		return fmt.Errorf("%.40q is not the key of an issue", text)
	}
	return nil
}

// Value implements driver.Valuer.
func (k Key) Value() (driver.Value, error) {
	if n, isNumeric := k.parseNumber(); isNumeric {
		return int64(n), nil
	}
	return string(k), nil
}

// Scan implements sql.Scanner.
func (k *Key) Scan(value any) error {
	switch value := value.(type) {
	case int64:
		*k = FromNumber(int(value))
	case string:
		return k.setText(value)
	default:
		return fmt.Errorf("scan an issue key: got %T, expected an integer or text", value)
	}
	return nil
}
