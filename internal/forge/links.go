package forge

import (
	"net/url"
	"slices"
	"strings"
)

// ExtractServerPath returns the unescaped path of link below serverURL, with a leading slash, or "" if link is
// elsewhere. A link without a host is relative to serverURL, and may omit the sub-path of serverURL.
func ExtractServerPath(serverURL, link string) string {
	server, serverErr := url.Parse(serverURL)
	target, err := url.Parse(link)
	if serverErr != nil || err != nil || target.User != nil {
		return ""
	}
	path := "/" + strings.TrimPrefix(target.Path, "/")
	hasSubPath := len(path) > len(server.Path) && strings.EqualFold(path[:len(server.Path)+1], server.Path+"/")
	switch isRelative := target.Scheme == "" && target.Host == ""; {
	case !isRelative && (!hasSubPath || !strings.EqualFold(target.Host, server.Host) || !slices.Contains([]string{"", "http", "https"}, target.Scheme)):
		return ""
	case hasSubPath:
		return path[len(server.Path):]
	}
	return path
}

// TrimRepoPrefix returns path without its leading "/repo", which it compares case-insensitively.
func TrimRepoPrefix(path, repo string) string {
	if prefix := "/" + repo + "/"; len(path) > len(prefix) && strings.EqualFold(path[:len(prefix)], prefix) {
		return path[len(prefix)-1:]
	}
	return path
}
