package linkparser

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/drover/drover/internal/issue"
)

// Ref identifies an issue or a pull request. Repo is empty for the current repository, and lower case for any other.
type Ref struct {
	Repo string    `json:"repo,omitempty"`
	Key  issue.Key `json:"number"`
}

// String formats the reference as "#12" or "acme/api#12".
func (r Ref) String() string { return r.Repo + "#" + r.Key.String() }

// RepositoryContext identifies the repository that contains a body. Both fields are empty on a local board.
type RepositoryContext struct {
	Repo string // "acme/shop"
	URL  string // "https://github.com/acme/shop"
}

// ParseRef parses s as exactly one reference: 7, #7, GH-7, acme/api#7, or the URL of an issue or pull request. For a
// URL on another host, Repo starts with that host.
func ParseRef(s string, repository RepositoryContext) (Ref, bool) {
	s = strings.ToLower(strings.TrimSpace(s))
	if isURL(s) {
		return parseURL(s, repository)
	}
	repo, digits, found := strings.Cut(s, "#")
	switch {
	case !found:
		return newRef("", strings.TrimPrefix(s, "gh-"))
	case repo == "" || repo == "ab" || strings.EqualFold(repo, repository.Repo): // AB#7 is Azure Boards' spelling
		return newRef("", digits)
	case isRepo(repo):
		return newRef(repo, digits)
	}
	return Ref{}, false
}

func isURL(lower string) bool {
	return strings.HasPrefix(lower, "https://") || strings.HasPrefix(lower, "http://")
}

func newRef(repo, digits string) (Ref, bool) {
	n, err := strconv.ParseUint(digits, 10, 31)
	if err != nil || n == 0 {
		return Ref{}, false
	}
	return Ref{Repo: repo, Key: issue.FromNumber(int(n))}, true
}

func isRepo(lower string) bool {
	for part := range strings.SplitSeq(lower, "/") {
		if strings.Trim(part, ".") == "" || strings.Trim(part, "abcdefghijklmnopqrstuvwxyz0123456789._-") != "" {
			return false
		}
	}
	return strings.Contains(lower, "/")
}

// issuePaths lists the URL segments between a repository and an issue number. GitLab's merge requests and Azure's pull
// requests are omitted: they are numbered separately from issues, so their number would identify an unrelated issue.
var issuePaths = []string{"issues", "pull", "pulls", "work_items", "edit"}

func parseURL(lower string, repository RepositoryContext) (Ref, bool) {
	parts := splitURL(lower)
	// Azure's boards, backlogs and sprints name the work item that is open on them in the query.
	if u, err := url.Parse(lower); err == nil && u.Query().Has("workitem") {
		if page := slices.IndexFunc(parts, func(part string) bool { return strings.HasPrefix(part, "_") }); page > 0 {
			parts = append(parts[:page], "_workitems", "edit", u.Query().Get("workitem"))
		}
	}
	for i := len(parts) - 2; i >= 3; i-- {
		ref, ok := newRef("", parts[i+1])
		if !ok || !slices.Contains(issuePaths, parts[i]) || parts[i] == "edit" && parts[i-1] != "_workitems" {
			continue
		}
		if parts[i-1] == "-" || parts[i-1] == "_workitems" {
			i--
		}
		ref.Repo = shortenRepoName(strings.Join(parts[:i], "/"), repository)
		return ref, true
	}
	return Ref{}, false
}

// splitURL splits a URL into its host and the segments of its path.
func splitURL(lower string) []string {
	u, err := url.Parse(lower)
	if err != nil || u.Host == "" {
		return nil
	}
	return strings.Split(strings.TrimPrefix(u.Host, "www.")+strings.TrimRight(u.Path, "/"), "/")
}

// shortenRepoName removes from host/owner/name the prefix that repository implies.
func shortenRepoName(repo string, repository RepositoryContext) string {
	own := strings.Join(splitURL(strings.ToLower(repository.URL)), "/")
	project, _, _ := strings.Cut(own, "/_git/") // Azure's work items belong to the project
	if repo == project {
		return ""
	}
	if forge, ok := strings.CutSuffix(own, "/"+strings.ToLower(repository.Repo)); ok {
		return strings.TrimPrefix(repo, forge+"/")
	}
	return repo
}

// resolveLink resolves a relative target such as ../issues/7 against the URL of an issue page.
func resolveLink(target string, repository RepositoryContext) string {
	if !strings.HasPrefix(target, "/") && !strings.HasPrefix(target, ".") {
		return target
	}
	page, err := url.Parse(repository.URL + "/issues/0")
	if err == nil {
		page, err = page.Parse(target)
	}
	if err != nil {
		return target
	}
	return page.String()
}
