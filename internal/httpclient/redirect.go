package httpclient

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
)

// checkRedirect restricts the token and all writes to the configured host. Only a GET, such as a log download, may be
// redirected to another host.
func checkRedirect(next *http.Request, via []*http.Request) error {
	first, last := via[0], via[len(via)-1]
	// net/http would forward the token to a subdomain and to another port.
	isOtherHost := func(r *http.Request) bool { return r.URL.Host != first.URL.Host }
	// Omit the query, which may contain a signature.
	target := url.URL{Scheme: next.URL.Scheme, Host: next.URL.Host, Path: next.URL.Path}
	switch {
	case len(via) >= 10:
		return errors.New("stopped after 10 redirects")
	case next.URL.Scheme != "https" && (last.URL.Scheme == "https" || isOtherHost(next) && !IsLoopback(next.URL)):
		return fmt.Errorf("the forge redirects to %s, which is not encrypted: configure the forge's server to use https", &target)
	// net/http follows some redirects with a GET, whose success would be mistaken for the success of the write.
	case next.Method != first.Method, isOtherHost(next) && next.Method != http.MethodGet:
		return fmt.Errorf("the forge has moved to %s: correct forge.url in the config", &target)
	case isOtherHost(next), slices.ContainsFunc(via, isOtherHost):
		next.Header.Del("Authorization")
	}
	return nil
}

// IsLoopback reports whether an address is on this machine.
func IsLoopback(u *url.URL) bool {
	return u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()
}
