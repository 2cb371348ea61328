// Package memo is a bounded cache for the results of reads.
package memo

import (
	"fmt"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/singleflight"
)

// maxEntries bounds the memory use of a Cache.
const maxEntries = 4096

// Cache caches the results of reads by key. The zero value is ready to use, and is safe for concurrent use.
type Cache[K comparable, V any] struct {
	initOnce sync.Once
	values   *lru.Cache[K, V]
	reads    singleflight.Group
}

func (c *Cache[K, V]) getValues() *lru.Cache[K, V] {
	c.initOnce.Do(func() { c.values, _ = lru.New[K, V](maxEntries) }) // New fails only for a size below 1
	return c.values
}

// Put replaces the cached value for key.
func (c *Cache[K, V]) Put(key K, value V) { c.getValues().Add(key, value) }

// Get returns the cached value for key, or calls read. Concurrent callers share one read, and errors are not cached.
func (c *Cache[K, V]) Get(key K, read func() (V, error)) (V, error) {
	result, err, _ := c.reads.Do(fmt.Sprintf("%#v", key), func() (any, error) {
		if value, found := c.getValues().Get(key); found {
			return value, nil
		}
		value, err := read()
		if err == nil {
			c.getValues().ContainsOrAdd(key, value) // a value from Put during the read is newer
		}
		return value, err
	})
	value, _ := result.(V)
	return value, err
}
