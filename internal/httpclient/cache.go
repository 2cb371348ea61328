package httpclient

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// The cache holds at most 64 MB.
const (
	maxCacheEntries    = 64
	maxCachedBodyBytes = 1 << 20
)

// cache makes GET requests conditional. It always revalidates with the server, and replaces a 304 with the cached
// response.
type cache struct {
	next      http.RoundTripper
	mu        sync.Mutex
	responses *simplelru.LRU[cacheKey, cachedResponse]
}

// cacheKey holds the URL and the request headers that determine a response.
type cacheKey struct{ url, accept, authorization string }

type cachedResponse struct {
	header http.Header
	body   []byte
}

func newCache(next http.RoundTripper) *cache {
	responses, _ := simplelru.NewLRU[cacheKey, cachedResponse](maxCacheEntries, nil) // fails only for a size below 1
	return &cache{next: next, responses: responses}
}

func (c *cache) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Method != http.MethodGet || isStream(req.Context()) || req.Header.Get("If-None-Match") != "" || req.Header.Get("Range") != "" {
		return c.next.RoundTrip(req)
	}
	key := cacheKey{req.URL.String(), strings.Join(req.Header.Values("Accept"), ","), req.Header.Get("Authorization")}
	c.mu.Lock()
	cached, isCached := c.responses.Get(key)
	c.mu.Unlock()
	if isCached {
		req = req.Clone(req.Context())
		req.Header.Set("If-None-Match", cached.header.Get("Etag"))
	}
	resp, err := c.next.RoundTrip(req)
	switch {
	case err != nil:
		return nil, err
	case isCached && resp.StatusCode == http.StatusNotModified:
		resp.StatusCode, resp.Status = http.StatusOK, "200 OK"
		resp.Header, resp.ContentLength = cached.header.Clone(), int64(len(cached.body))
	case resp.StatusCode == http.StatusOK && resp.Header.Get("Etag") != "":
		cached.header = resp.Header.Clone()
		if cached.body, err = io.ReadAll(resp.Body); err != nil {
			return nil, err
		}
		if len(cached.body) <= maxCachedBodyBytes {
			c.mu.Lock()
			c.responses.Add(key, cached)
			c.mu.Unlock()
		}
	default:
		return resp, nil
	}
	resp.Body = io.NopCloser(bytes.NewReader(cached.body))
	return resp, nil
}
