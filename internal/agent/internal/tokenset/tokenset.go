// Package tokenset records the tokens of a login, which remain secret after a refresh has replaced them.
package tokenset

import (
	"slices"
	"sync"
)

// Set is a set of tokens. It is safe for concurrent use.
type Set struct {
	mu     sync.Mutex
	tokens []string
}

// Add adds the non-empty tokens to the set.
func (t *Set) Add(tokens ...string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, token := range tokens {
		if token != "" && !slices.Contains(t.tokens, token) {
			t.tokens = append(t.tokens, token)
		}
	}
}

// All returns every token that was added.
func (t *Set) All() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.tokens)
}
