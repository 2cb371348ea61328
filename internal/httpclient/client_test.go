package httpclient_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/httpclient"
)

// responder produces one scripted response. Responses are built in memory so that delays use synctest's clock.
type responder func(*http.Request) (*http.Response, error)

func newResponder(status int, body string, headers ...string) responder {
	return func(*http.Request) (*http.Response, error) {
		resp := &http.Response{StatusCode: status, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body))}
		for pair := range slices.Chunk(headers, 2) {
			resp.Header.Set(pair[0], pair[1])
		}
		return resp, nil
	}
}

func blockUntilCanceled(req *http.Request) (*http.Response, error) {
	<-req.Context().Done()
	return nil, req.Context().Err()
}

func respondWithTruncatedBody(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(iotest.ErrReader(io.ErrUnexpectedEOF))}, nil
}

// scriptedTransport calls its responders in order, and then responds with status 200 and the body "fine".
type scriptedTransport struct {
	responders    []responder
	requestBodies []string
	waits         []string
}

func (s *scriptedTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	body, _ := io.ReadAll(req.Body)
	s.requestBodies = append(s.requestBodies, string(body))
	if len(s.requestBodies) > len(s.responders) {
		return newResponder(200, "fine")(req)
	}
	return s.responders[len(s.requestBodies)-1](req)
}

func (s *scriptedTransport) newClient() *http.Client {
	return httpclient.NewClient(httpclient.Options{Base: s, OnWait: func(w httpclient.Wait) { s.waits = append(s.waits, w.String()) }})
}

const endpoint = "http://127.0.0.1/graphql"

func sendRequest(ctx context.Context, client *http.Client, method, url string) (string, error) {
	req, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader("query"))
	if err != nil {
		return "", err
	}
	resp, err := client.Do(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return fmt.Sprint(resp.StatusCode, " ", string(body)), err
}

func TestClient_RetriesReadsButNotWrites(t *testing.T) {
	exhaustedQuotaHeaders := []string{"Date", "Thu, 01 Jan 1970 00:16:00 GMT", "X-Ratelimit-Remaining", "0", "X-Ratelimit-Reset", "1000"}
	for name, c := range map[string]struct {
		first responder
		wait  string
	}{
		"502":                {newResponder(502, ""), "HTTP 502, waiting 1 s"},
		"hang":               {blockUntilCanceled, "no response, waiting 1 s"},
		"truncated response": {respondWithTruncatedBody, "no response, waiting 1 s"},
		"429":                {newResponder(429, "", "Retry-After", "7"), "rate limited, waiting 7 s"},
		"429 by date":        {newResponder(429, "", "Retry-After", "Sat, 01 Jan 2000 00:00:09 GMT"), "rate limited, waiting 9 s"},
		"403 spent":          {newResponder(403, "", exhaustedQuotaHeaders...), "rate limited, waiting 40 s"},
		"403 with a message": {newResponder(403, "a secondary rate limit", "X-Ratelimit-Reset", "4000000000"), "rate limited, waiting 60 s"},
		"200 with a message": {newResponder(200, `{"errors":[{"message":"You have exceeded a secondary rate limit."}]}`), "rate limited, waiting 60 s"},
		"200 too quickly":    {newResponder(200, `{"errors":[{"type":"UNPROCESSABLE","message":"was submitted too quickly"}]}`), "rate limited, waiting 60 s"},
		"200":                {newResponder(200, `{"errors":[{"type":"RATE_LIMITED"}]}`, exhaustedQuotaHeaders...), "rate limited, waiting 40 s"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := &scriptedTransport{responders: []responder{c.first}}
				actual, err := sendRequest(httpclient.AsRead(t.Context()), s.newClient(), "POST", endpoint)
				if actual != "200 fine" || !slices.Equal(s.requestBodies, []string{"query", "query"}) || !slices.Equal(s.waits, []string{c.wait}) {
					t.Errorf("read: got %q, %v; sent %q; waits %q", actual, err, s.requestBodies, s.waits)
				}
				for _, method := range []string{"POST", "PATCH", "PUT", "DELETE"} {
					s = &scriptedTransport{responders: []responder{c.first}}
					actual, err = sendRequest(t.Context(), s.newClient(), method, endpoint)
					if len(s.requestBodies) != 1 || actual != "502 " && !errors.Is(err, forge.ErrUnavailable) {
						t.Errorf("%s: got %q, %v after %d requests", method, actual, err, len(s.requestBodies))
					}
				}
			})
		})
	}
}

func TestClient_ReturnsNonRetryableResponsesUnchanged(t *testing.T) {
	const quoted = `{"data":{"title":"RATE_LIMITED","errors":"secondary rate limit"}}`
	for expected, first := range map[string]responder{"403 no": newResponder(403, "no"), "200 " + quoted: newResponder(200, quoted), "504 ": newResponder(504, "")} {
		s := &scriptedTransport{responders: []responder{first}}
		if actual, err := sendRequest(httpclient.AsLargeRead(t.Context()), s.newClient(), "POST", endpoint); actual != expected {
			t.Errorf("got %q, %v; expected %q", actual, err, expected)
		}
	}
}

func TestClient_StopsAfterMaxRetries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &scriptedTransport{responders: slices.Repeat([]responder{newResponder(503, "down")}, 9)}
		if actual, err := sendRequest(t.Context(), s.newClient(), "GET", endpoint); actual != "503 down" || len(s.requestBodies) != 4 {
			t.Errorf("got %q, %v after %d requests", actual, err, len(s.requestBodies))
		}
	})
}

func TestRateLimit_FailsWhileLongerThanMaxWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &scriptedTransport{responders: []responder{newResponder(403, "", "Retry-After", "600")}}
		client := s.newClient()
		for range 2 {
			_, err := sendRequest(t.Context(), client, "GET", endpoint)
			if !errors.Is(err, forge.ErrUnavailable) || !strings.Contains(err.Error(), "10m0s from now") || len(s.requestBodies) != 1 {
				t.Fatalf("got %v after %d requests", err, len(s.requestBodies))
			}
		}
		time.Sleep(9 * time.Minute)
		if actual, err := sendRequest(t.Context(), client, "POST", endpoint); actual != "200 fine" || !slices.Equal(s.waits, []string{"rate limited, waiting 60 s"}) {
			t.Errorf("got %q, %v after waits %q", actual, err, s.waits)
		}
	})
}

func TestRetryAfterOnSuccess_DelaysOnlyTheNextRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &scriptedTransport{responders: []responder{newResponder(200, "throttled", "Retry-After", "20")}}
		client, start := s.newClient(), time.Now()
		var results []string
		for range 3 {
			actual, err := sendRequest(t.Context(), client, "POST", endpoint)
			results = append(results, fmt.Sprint(actual, ", ", err, ", ", time.Since(start)))
		}
		expected := []string{"200 throttled, <nil>, 0s", "200 fine, <nil>, 20s", "200 fine, <nil>, 20s"}
		if !slices.Equal(results, expected) {
			t.Errorf("got %q, expected %q", results, expected)
		}
	})
}

func TestRateLimit_BacksOffExponentially(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limit := newResponder(403, "a secondary rate limit")
		s := &scriptedTransport{responders: []responder{limit, limit, limit, newResponder(200, ""), limit}}
		client := s.newClient()
		if _, err := sendRequest(t.Context(), client, "GET", endpoint); !errors.Is(err, forge.ErrRateLimited) || !strings.Contains(err.Error(), "4m0s from now") {
			t.Fatalf("got %v", err)
		}
		time.Sleep(4 * time.Minute)
		for range 2 {
			if _, err := sendRequest(t.Context(), client, "GET", endpoint); err != nil {
				t.Fatal(err)
			}
		}
		if expected := []string{"rate limited, waiting 60 s", "rate limited, waiting 120 s", "rate limited, waiting 60 s"}; !slices.Equal(s.waits, expected) {
			t.Errorf("got waits %q, expected %q", s.waits, expected)
		}
	})
}

func TestRateLimit_WaitStopsOnCancellation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		s := &scriptedTransport{responders: []responder{newResponder(429, "")}}
		if _, err := sendRequest(ctx, s.newClient(), "GET", endpoint); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
	})
}

func TestCache_SendsConditionalRequests(t *testing.T) {
	var conditions []string
	versions := []string{"a", "a", "b", "b"}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		version := versions[len(conditions)]
		conditions = append(conditions, r.Header.Get("If-None-Match"))
		w.Header().Set("Etag", `"`+version+`"`)
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(version))
	}))
	defer server.Close()
	client := httpclient.NewClient(httpclient.Options{})
	for _, version := range versions {
		if actual, err := sendRequest(t.Context(), client, "GET", server.URL); actual != "200 "+version {
			t.Errorf("got %q, %v; expected version %s", actual, err, version)
		}
	}
	if expected := []string{"", `"a"`, `"a"`, `"b"`}; !slices.Equal(conditions, expected) {
		t.Errorf("sent conditions %q, expected %q", conditions, expected)
	}
}

func TestRedirect_RejectsMethodChange(t *testing.T) {
	s := &scriptedTransport{responders: []responder{newResponder(301, "", "Location", "/elsewhere")}}
	if actual, err := sendRequest(t.Context(), s.newClient(), "POST", endpoint); err == nil || !strings.Contains(err.Error(), "has moved") {
		t.Errorf("got %q, %v", actual, err)
	}
}

func TestRedirect_RestrictsTargetsAndStripsToken(t *testing.T) {
	// Each route is a method, a URL and its redirects. expected lists each request's Authorization header, then any error.
	for route, expected := range map[string]string{
		"POST https://a.invalid /renamed":                                "token token",
		"GET http://a.invalid /renamed":                                  "token token",
		"GET http://a.invalid https://a.invalid":                         "token token",
		"GET https://a.invalid https://logs.a.invalid":                   "token none",
		"GET https://a.invalid https://a.invalid:8443":                   "token none",
		"GET https://a.invalid https://a.invalid:8443 https://a.invalid": "token none none",
		"GET http://127.0.0.1:1 http://127.0.0.1:2":                      "token none",
		"GET https://a.invalid http://a.invalid":                         "token not encrypted",
		"GET http://a.invalid http://b.invalid":                          "token not encrypted",
		"GET http://a.invalid https://a.invalid http://a.invalid":        "token token not encrypted",
		"POST https://a.invalid https://b.invalid":                       "token has moved",
	} {
		var actual []string
		s, steps := &scriptedTransport{}, strings.Fields(route)
		add := func(r responder) {
			s.responders = append(s.responders, func(req *http.Request) (*http.Response, error) {
				actual = append(actual, cmp.Or(req.Header.Get("Authorization"), "none"))
				return r(req)
			})
		}
		for _, location := range steps[2:] {
			add(newResponder(307, "", "Location", location))
		}
		add(newResponder(200, ""))
		req, _ := http.NewRequestWithContext(t.Context(), steps[0], steps[1], strings.NewReader("text"))
		req.Header.Set("Authorization", "token")
		if resp, err := s.newClient().Do(req); err != nil {
			actual = append(actual, regexp.MustCompile("not encrypted|has moved").FindString(err.Error()))
		} else {
			resp.Body.Close()
		}
		if strings.Join(actual, " ") != expected {
			t.Errorf("%s: got %q, expected %q", route, actual, expected)
		}
	}
}
