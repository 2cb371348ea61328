// Package detect infers settings from a repository: its forge, its label scheme and its check commands. It makes no
// network requests.
package detect

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/cli/go-gh/v2/pkg/auth"

	"github.com/drover/drover/internal/config"
)

// bitbucket is detected only to report that it is unsupported.
const bitbucket = "Bitbucket"

const forgeSectionHint = "under [forge] in .drover/config.toml"

// Forge fills the empty fields of configured from remoteURL, the URL of origin. remoteURL is empty if there is no
// remote.
func Forge(remoteURL string, configured config.Forge) (config.Forge, error) {
	f := configured
	f.URL = upgradeToHTTPS(strings.TrimRight(f.URL, "/"))
	if f.Kind == config.ForgeLocal {
		return config.Forge{Kind: config.ForgeLocal}, nil
	}
	if f.Kind != "" && f.URL != "" && f.Repo != "" {
		return f, nil
	}
	origin, err := parseRemote(remoteURL)
	if err != nil {
		return config.Forge{}, err
	}
	if origin == nil {
		if f.Kind == "" && f.URL == "" {
			return config.Forge{Kind: config.ForgeLocal}, nil
		}
		origin = &remote{baseURL: map[string]string{config.ForgeGitHub: "https://github.com", config.ForgeGitLab: "https://gitlab.com"}[f.Kind]}
	}
	if f, err = fillForgeDefaults(f, *origin); err != nil {
		return config.Forge{}, err
	}
	return f, nil
}

func fillForgeDefaults(f config.Forge, origin remote) (_ config.Forge, err error) {
	if f.Kind == "" && slices.Contains(origin.path, azureGitSegment) {
		f.Kind = config.ForgeAzure
	}
	if f.Kind == "" {
		host := origin.host
		if baseURL, err := url.Parse(f.URL); err == nil && baseURL.Host != "" {
			host = strings.ToLower(baseURL.Hostname())
		}
		if f.Kind, err = inferForgeKind(host); err != nil {
			return f, err
		}
		if f.Kind == config.ForgeGitHub && f.URL == "" && wouldReceivePublicGitHubToken(host) {
			return f, fmt.Errorf(`%s is identified as a GitHub server only by its host name, so it does not get GH_TOKEN or GITHUB_TOKEN; set GH_ENTERPRISE_TOKEN, or kind = "github" %s`, host, forgeSectionHint)
		}
	}
	baseURL, repo := origin.splitURLAndRepo(f.Kind, f.URL)
	f.URL, f.Repo = cmp.Or(f.URL, upgradeToHTTPS(baseURL)), cmp.Or(f.Repo, repo)
	switch service := lookupHostedService(origin.host); {
	case service != "" && service != f.Kind:
		return f, fmt.Errorf("the settings name a %s forge, but origin is on %s; correct kind %s, or set all of kind, url and repo in that section", f.Kind, origin.host, forgeSectionHint)
	case f.URL == "":
		return f, fmt.Errorf(`cannot derive the forge's URL from origin; set url = "https://git.example.com" %s`, forgeSectionHint)
	case f.Repo == "":
		return f, fmt.Errorf(`cannot derive the repository's owner and name from origin; set repo = "acme/shop" %s`, forgeSectionHint)
	}
	return f, nil
}

func inferForgeKind(host string) (string, error) {
	switch kind := cmp.Or(lookupHostedService(host), inferKindFromHostname(host), inferKindFromToken()); kind {
	case "":
		return "", fmt.Errorf(`cannot detect the forge kind of host %s; set kind = "github", "gitlab", "azure", "gitea" (also for Forgejo) or "local" %s`, host, forgeSectionHint)
	case bitbucket:
		return "", fmt.Errorf(`%s is detected as %s, which drover does not support; set kind = "local" %s to keep issues in files`, host, kind, forgeSectionHint)
	default:
		return kind, nil
	}
}

// lookupHostedService returns the forge kind if host belongs to a known hosted service, or "".
func lookupHostedService(host string) string {
	isInDomain := func(domain string) bool { return strings.HasSuffix("."+host, "."+domain) }
	switch {
	case isInDomain("github.com"), isInDomain("ghe.com"):
		return config.ForgeGitHub
	case isInDomain("codeberg.org"), isInDomain("gitea.com"):
		return config.ForgeGitea
	case isInDomain("gitlab.com"):
		return config.ForgeGitLab
	case isInDomain("dev.azure.com"), isInDomain("visualstudio.com"):
		return config.ForgeAzure
	case isInDomain("bitbucket.org"):
		return bitbucket
	}
	return ""
}

// upgradeToHTTPS changes the scheme of address from http to https for hosted services, which all support HTTPS.
// Self-hosted URLs are unchanged.
func upgradeToHTTPS(address string) string {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" || lookupHostedService(strings.ToLower(u.Hostname())) == "" {
		return address
	}
	u.Scheme, u.Host = "https", u.Hostname()
	return u.String()
}

// wouldReceivePublicGitHubToken reports whether the only token available for host is GH_TOKEN or GITHUB_TOKEN, which is
// probably for github.com. A hostname such as github.example.com does not prove that the host is trusted.
func wouldReceivePublicGitHubToken(host string) bool {
	if lookupHostedService(host) != "" || os.Getenv("GH_TOKEN")+os.Getenv("GITHUB_TOKEN") == "" || readEnterpriseToken() != "" {
		return false
	}
	// Trust the hosts that gh is logged in to, and the server of the current GitHub Actions run.
	return !slices.ContainsFunc(append(auth.KnownHosts(), strings.TrimPrefix(os.Getenv("GITHUB_SERVER_URL"), "https://")), func(known string) bool {
		return strings.EqualFold((&url.URL{Host: known}).Hostname(), host)
	})
}

func readEnterpriseToken() string {
	return cmp.Or(os.Getenv("GH_ENTERPRISE_TOKEN"), os.Getenv("GITHUB_ENTERPRISE_TOKEN"))
}

// inferKindFromHostname returns the forge kind named by the first DNS label of host, or "".
func inferKindFromHostname(host string) string {
	switch name, _, _ := strings.Cut(host, "."); name {
	case "github":
		return config.ForgeGitHub
	case "gitea", "forgejo":
		return config.ForgeGitea
	case "gitlab":
		return config.ForgeGitLab
	case "bitbucket":
		return bitbucket
	}
	return ""
}

// inferKindFromToken returns the forge kind if the environment has a token for exactly one kind, or "". GH_TOKEN is
// ignored: it is for github.com, and is set on many machines that also use other forges. Azure DevOps is detected by its
// URL path instead.
func inferKindFromToken() string {
	var kinds []string
	for kind, token := range map[string]string{
		config.ForgeGitea:  os.Getenv("GITEA_TOKEN"),
		config.ForgeGitLab: os.Getenv("GITLAB_TOKEN"),
		config.ForgeGitHub: readEnterpriseToken(),
	} {
		if token != "" {
			kinds = append(kinds, kind)
		}
	}
	if len(kinds) != 1 {
		return ""
	}
	return kinds[0]
}
