package git

import (
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Suffixes of the url.<base>.* settings that rewrite addresses.
const (
	insteadOf     = ".insteadof"
	pushInsteadOf = ".pushinsteadof"
)

// getValues returns the values of a multi-valued setting. As in git, an empty value clears the list.
func (c Checkout) getValues(key string) (values []string) {
	for _, s := range c.settings {
		switch {
		case s.key != key:
		case s.value == "":
			values = nil
		default:
			values = append(values, s.value)
		}
	}
	return values
}

// findOrigin returns the URL that git fetches origin from: the first of its URLs, or "".
func (c Checkout) findOrigin() string {
	if urls := c.getValues("remote.origin.url"); len(urls) > 0 {
		return c.resolveRelativePath(urls[0])
	}
	return ""
}

// resolveRelativePath makes a relative path absolute, since git runs in the mirror and not in the checkout.
func (c Checkout) resolveRelativePath(address string) string {
	if _, isAlias := c.rewriteURL(address, insteadOf); isAlias || strings.Contains(address, ":") || filepath.IsAbs(address) {
		return address
	}
	return filepath.Join(c.Root, address)
}

// rewriteURL applies the rule of the given kind with the longest matching prefix, if there is one.
func (c Checkout) rewriteURL(address, kind string) (rewritten string, matched bool) {
	rewritten, longest := address, -1
	for _, s := range c.settings {
		name, isURLSetting := strings.CutPrefix(s.key, "url.")
		replacement, isRule := strings.CutSuffix(name, kind)
		if rest, matches := strings.CutPrefix(address, s.value); isURLSetting && isRule && matches && len(s.value) > longest {
			rewritten, longest = replacement+rest, len(s.value)
		}
	}
	return rewritten, longest >= 0
}

// listPushURLs returns the push targets that pushurl or pushInsteadOf give origin, before insteadOf is applied.
func (c Checkout) listPushURLs() []string {
	urls := c.getValues("remote.origin.pushurl")
	if rewritten, matched := c.rewriteURL(c.Origin, pushInsteadOf); len(urls) == 0 && matched && c.Origin != "" {
		urls = []string{rewritten}
	}
	for i, address := range urls {
		urls[i] = c.resolveRelativePath(address)
	}
	return urls
}

// selectPushURL returns the mirror's only pushurl, or "" if it needs none. Claims and merges must reach the repository
// that is fetched from, so a push URL for another repository is replaced by the fetch URL. A placeholder such as
// no_push is preserved, because its purpose is to make pushes fail.
func (c Checkout) selectPushURL() string {
	urls := c.listPushURLs()
	if index := slices.IndexFunc(urls, c.isFetchRepository); index >= 0 {
		return urls[index]
	}
	switch {
	case len(urls) == 0:
		return ""
	case slices.ContainsFunc(urls, c.canBeRepository):
		return c.Remote()
	}
	return urls[0]
}

// CountIgnoredRemotes returns how many of origin's URLs and push URLs name another repository than the fetch URL.
func (c Checkout) CountIgnoredRemotes() int {
	urls := c.listPushURLs()
	for _, address := range c.getValues("remote.origin.url") {
		urls = append(urls, c.resolveRelativePath(address))
	}
	slices.Sort(urls)
	return len(slices.DeleteFunc(slices.Compact(urls), c.isFetchRepository))
}

func (c Checkout) canBeRepository(address string) bool {
	location := c.parseLocation(address)
	if location.Host != "" {
		return true
	}
	info, err := os.Stat(address)
	return err == nil && info.IsDir() || location.Scheme != ""
}

// isFetchRepository reports whether address has the host and path of the fetch URL. Ports differ between protocols.
func (c Checkout) isFetchRepository(address string) bool {
	fetch, other := c.parseLocation(c.Remote()), c.parseLocation(address)
	return strings.EqualFold(fetch.Hostname(), other.Hostname()) && fetch.Path == other.Path && (fetch.Scheme != other.Scheme || fetch.Port() == other.Port())
}

// parseLocation applies insteadOf to a URL, an scp-style address or a path, and normalizes the repository's path.
func (c Checkout) parseLocation(address string) url.URL {
	address, _ = c.rewriteURL(address, insteadOf)
	if host, path, isSCP := strings.Cut(address, ":"); isSCP && !strings.Contains(host, "/") && !strings.HasPrefix(path, "//") {
		address = "ssh://" + host + "/" + path
	}
	location := url.URL{Path: address}
	if parsed, err := url.Parse(address); err == nil && parsed.Scheme != "" {
		location = *parsed
	}
	location.Path = filepath.Clean(location.Path)
	if location.Host != "" { // on disk, shop and shop.git can be two repositories
		location.Path = strings.TrimSuffix(location.Path, ".git")
	}
	return location
}
