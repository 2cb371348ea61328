// Package lazyregexp defers the compilation of regular expressions, to reduce the startup time of every command. Each
// sandboxed command executes the drover binary again, so it pays that time too.
//
// Use Regexp for every package-level pattern. Use regexp.MustCompile only inside a function.
package lazyregexp

import (
	"regexp"
	"sync"
)

// Regexp returns a function that compiles pattern on its first call, and panics if pattern is invalid.
func Regexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
