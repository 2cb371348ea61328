package detect

import (
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/drover/drover/internal/config"
)

// remote is a git remote on another machine, without its credentials.
type remote struct {
	host    string // lowercase, without a port
	baseURL string // the web URL of the host; empty if it cannot be derived from the remote
	path    []string
}

// parseRemote parses a git remote URL. It returns nil if address is empty or a local path.
func parseRemote(address string) (*remote, error) {
	address = strings.TrimSpace(address)
	if !strings.Contains(address, "://") {
		// As in git, a colon before any slash means the scp syntax user@host:path. A single letter before the colon is a Windows
		// drive.
		scp := regexp.MustCompile(`^(?:[^/@]*@)?(\[[^/\]]+\]|[^/:]{2,}):/?(.*)$`).FindStringSubmatch(address)
		if scp == nil {
			return nil, nil
		}
		address = "ssh://" + scp[1] + "/" + scp[2]
	}
	if strings.HasPrefix(address, "file://") {
		return nil, nil
	}
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" {
		// The error from url.Parse quotes address, which may contain a token.
		return nil, errors.New("cannot parse the URL of origin; set kind, url and repo under [forge] in .drover/config.toml")
	}

	r := &remote{host: strings.ToLower(u.Hostname()), path: splitPath(strings.TrimSuffix(strings.TrimRight(u.Path, "/"), ".git"))}
	isHTTP := u.Scheme == "https" || u.Scheme == "http"
	if service := resolveHostAlias(r.host, isHTTP); service != "" {
		r.host, r.baseURL = service, "https://"+service
	} else if isHTTP {
		r.baseURL = u.Scheme + "://" + strings.ToLower(u.Host)
	} else if strings.Contains(r.host, ".") { // a host without a dot is probably an alias in ~/.ssh/config
		r.baseURL = "https://" + r.host // the SSH port is unrelated to the HTTPS port
	}
	if r.host == "dev.azure.com" && !isHTTP && len(r.path) == 4 && r.path[0] == "v3" {
		r.path = []string{r.path[1], r.path[2], azureGitSegment, r.path[3]}
	}
	return r, nil
}

func splitPath(path string) []string {
	return strings.FieldsFunc(path, func(c rune) bool { return c == '/' })
}

// resolveHostAlias returns the canonical hostname of a hosted service, or "". It accepts the services' alternative
// hostnames and the conventional SSH alias for a second account, such as github.com-work.
func resolveHostAlias(host string, isHTTP bool) string {
	if alias := regexp.MustCompile(`^(.+\.com)[-_][\w-]+$`).FindStringSubmatch(host); alias != nil && !isHTTP {
		host = alias[1]
	}
	return map[string]string{
		"github.com": "github.com", "www.github.com": "github.com", "ssh.github.com": "github.com",
		"gitlab.com": "gitlab.com", "www.gitlab.com": "gitlab.com", "altssh.gitlab.com": "gitlab.com",
		"dev.azure.com": "dev.azure.com", "ssh.dev.azure.com": "dev.azure.com", "vs-ssh.visualstudio.com": "dev.azure.com",
	}[host]
}

// azureGitSegment is the path segment before the repository name in Azure DevOps URLs. No other forge uses it.
const azureGitSegment = "_git"

// splitURLAndRepo splits r into the forge's base URL and the repository path, by the conventions of kind. configuredURL
// is forge.url, or "".
func (r remote) splitURLAndRepo(kind, configuredURL string) (address, repo string) {
	path := r.path
	prefixLength := len(path) - 2 // the number of path segments in the base URL
	switch i := slices.Index(path, azureGitSegment); {
	case kind == config.ForgeGitLab: // groups can be nested, so only configuredURL can identify a path prefix
		prefixLength = 0
		if u, err := url.Parse(configuredURL); err == nil {
			if basePath := splitPath(u.Path); len(basePath) < len(path) && slices.Equal(basePath, path[:len(basePath)]) {
				prefixLength = len(basePath)
			}
		}
	case kind != config.ForgeAzure:
	case i < 0 || i == len(path)-1:
		return "", ""
	default:
		name := path[len(path)-1]
		// The URL may omit the project if the repository has the same name.
		if path = slices.Clone(path[:i]); len(path) <= r.countAzureCollectionSegments() {
			path = append(path, name)
		}
		path, prefixLength = append(path, name), len(path)-1
	}
	if len(path)-prefixLength >= 2 && prefixLength >= 0 {
		repo = strings.Join(path[prefixLength:], "/")
	}
	if r.baseURL != "" {
		address = strings.TrimRight(r.baseURL+"/"+(&url.URL{Path: strings.Join(path[:max(prefixLength, 0)], "/")}).EscapedPath(), "/")
	}
	return address, repo
}

// countAzureCollectionSegments returns the number of path segments that name the organization or the collection.
func (r remote) countAzureCollectionSegments() int {
	switch first := strings.ToLower(r.path[0]); {
	case strings.HasSuffix(r.host, ".visualstudio.com") && first != "defaultcollection":
		return 0
	case first == "tfs" && r.host != "dev.azure.com":
		return 2
	}
	return 1
}
