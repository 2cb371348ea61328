package config

import (
	"strings"
	"time"
)

// Duration is a time.Duration that is written as text, such as "90s" or "1h30m".
type Duration struct{ time.Duration }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) (err error) {
	d.Duration, err = time.ParseDuration(normalizeName(string(text)))
	return err
}

// MarshalText implements encoding.TextMarshaler. It omits trailing zero units: "1h", not "1h0m0s".
func (d Duration) MarshalText() ([]byte, error) {
	return []byte(strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())), nil
}
