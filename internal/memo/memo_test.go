package memo

import (
	"errors"
	"io"
	"sync/atomic"
	"testing"
	"testing/synctest"
)

// assertGet calls Get with a read that returns readValue, and checks that the result is expected.
func assertGet[K comparable](t *testing.T, cache *Cache[K, string], key K, readValue, expected string) {
	t.Helper()
	if actual, err := cache.Get(key, func() (string, error) { return readValue, nil }); actual != expected || err != nil {
		t.Errorf("Get(%v): got %q, %v, expected %q", key, actual, err, expected)
	}
}

func TestGet_CachesValuesByKey(t *testing.T) {
	var cache Cache[int, string]
	assertGet(t, &cache, 1, "first", "first")
	assertGet(t, &cache, 1, "second", "first")
	assertGet(t, &cache, 2, "second", "second")
}

func TestGet_DoesNotCacheErrors(t *testing.T) {
	var cache Cache[int, string]
	if _, err := cache.Get(1, func() (string, error) { return "partial", io.EOF }); !errors.Is(err, io.EOF) {
		t.Errorf("got the error %v, expected %v", err, io.EOF)
	}
	assertGet(t, &cache, 1, "complete", "complete")
}

func TestGet_EvictsLeastRecentlyUsedEntry(t *testing.T) {
	var cache Cache[int, string]
	for key := range maxEntries {
		cache.Put(key, "cached")
	}
	assertGet(t, &cache, 0, "reread", "cached")
	cache.Put(maxEntries, "cached")
	assertGet(t, &cache, 0, "reread", "cached")
	assertGet(t, &cache, 1, "reread", "reread")
}

func TestGet_SharesConcurrentReadsOfEqualKeysOnly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		type key struct{ prefix, suffix string }
		var cache Cache[key, key]
		var readCount atomic.Int32
		unblock := make(chan struct{})
		// The two distinct keys are equal when formatted with %v.
		for _, k := range []key{{"a b", "c"}, {"a b", "c"}, {"a", "b c"}} {
			go func() {
				actual, err := cache.Get(k, func() (key, error) {
					readCount.Add(1)
					<-unblock
					return k, nil
				})
				if actual != k || err != nil {
					t.Errorf("got %q, %v, expected %q", actual, err, k)
				}
			}()
		}
		synctest.Wait()
		if actual := readCount.Load(); actual != 2 {
			t.Errorf("got %d reads, expected 2", actual)
		}
		close(unblock)
	})
}

func TestPut_ReplacesCachedValue(t *testing.T) {
	var cache Cache[int, string]
	assertGet(t, &cache, 1, "old", "old")
	cache.Put(1, "new")
	assertGet(t, &cache, 1, "reread", "new")
}

func TestPut_TakesPrecedenceOverReadInProgress(t *testing.T) {
	var cache Cache[int, string]
	if _, err := cache.Get(1, func() (string, error) {
		cache.Put(1, "new")
		return "stale", nil
	}); err != nil {
		t.Fatal(err)
	}
	assertGet(t, &cache, 1, "reread", "new")
}
