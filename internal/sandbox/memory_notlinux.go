//go:build !linux

package sandbox

import "errors"

func findRunCgroups() string { return "" }

func limitMemory(string, int, int64) (remove func(), err error) {
	return func() {}, errors.ErrUnsupported
}
