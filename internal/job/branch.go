package job

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/issue"
)

const maxSlugLength = 40

// BranchPattern is the template for job branch names, such as "drover/{issue}-{slug}".
type BranchPattern string

// GenerateName returns the branch name for a new attempt. Attempts after the first get a numeric suffix, which is
// incremented until isHandled returns false.
func (p BranchPattern) GenerateName(r *Record, isTaken func(branch string) bool) string {
	first := strings.NewReplacer("{issue}", r.Issue.String(), "{slug}", Slugify(r.Title)).Replace(string(p))
	for n := r.Attempt; ; n++ {
		name := first
		if n > 1 {
			name = fmt.Sprintf("%s-%d", first, n)
		}
		if !isTaken(name) {
			return name
		}
	}
}

// IsBranchNameTaken reports whether name is a key of branches or a parent directory of a key.
func IsBranchNameTaken(name string, branches map[string]string) bool {
	for branch := range branches {
		if strings.HasPrefix(branch+"/", name+"/") {
			return true
		}
	}
	return false
}

// FindParentBranch returns the branch that is a parent directory of name, so that git cannot create name, or "".
func FindParentBranch(name string, branches map[string]string) string {
	for index, character := range name {
		if character == '/' && branches[name[:index]] != "" {
			return name[:index]
		}
	}
	return ""
}

// NewMatcher returns a function that extracts the issue number from a branch name, or returns 0 if the name does not
// match p.
func (p BranchPattern) NewMatcher() func(branch string) issue.Key {
	parts := strings.NewReplacer(`\{issue\}`, `(\d+)`, `\{slug\}`, `[a-z0-9-]+?`).Replace(regexp.QuoteMeta(string(p)))
	re := regexp.MustCompile(`^` + parts + `(?:-\d+)?$`)
	return func(branch string) issue.Key {
		m := re.FindStringSubmatch(branch)
		if len(m) < 2 {
			return ""
		}
		number, _ := strconv.Atoi(m[1])
		return issue.FromNumber(number)
	}
}

// Slugify converts title to a string that is valid in a branch name or a file name.
func Slugify(title string) string {
	// Decomposing turns "é" into "e" and an accent, which is dropped.
	letters := strings.Map(func(r rune) rune {
		switch {
		case r >= 'a' && r <= 'z', r >= '0' && r <= '9':
			return r
		case r == '\'', r >= 0x300 && r < 0x370:
			return -1
		}
		return ' '
	}, norm.NFD.String(strings.ToLower(title)))
	s := strings.Join(strings.Fields(letters), "-")
	if len(s) > maxSlugLength {
		s = s[:maxSlugLength+1]
		s = s[:max(strings.LastIndex(s, "-"), maxSlugLength/2)]
	}
	if s = strings.Trim(s, "-"); s == "" {
		return "issue"
	}
	return s
}

// CountAttempts estimates the number of earlier jobs of an unclaimed issue from its pull requests and the remote's
// branches.
func (p BranchPattern) CountAttempts(unclaimed board.Issue, branches map[string]string) int {
	names := slices.Collect(maps.Keys(branches))
	for _, pr := range unclaimed.PullRequests {
		names = append(names, pr.Head)
	}
	issueOf := p.NewMatcher()
	names = slices.DeleteFunc(names, func(branch string) bool { return issueOf(branch) != unclaimed.Key })
	return len(slices.Compact(slices.Sorted(slices.Values(names))))
}
