package gitlabtest

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"
)

var (
	quickActionPattern  = regexp.MustCompile(`(?i)^/(close|reopen|merge|label|assign|approve)(?: .*)?$`)
	issueMentionPattern = regexp.MustCompile(`(?:^|[^\w/])#(\d+)\b`)
	// closingPattern accepts more closing keywords than other forges do, each followed by a list of issues.
	closingPattern     = regexp.MustCompile(`(?i)\b(?:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)|implement(?:s|ed|ing)?):? +(?:(?:issues? +)?#\d+ *,? *(?:and +)?)+`)
	draftPrefixPattern = regexp.MustCompile(`(?i)^(?:draft:|\[draft\]|\(draft\))`)
)

// extractQuickActions splits text into the remaining text and the quick actions outside fenced code blocks.
func extractQuickActions(text string) (rest string, commands []string) {
	var remaining strings.Builder
	fenced := false
	for line := range strings.Lines(strings.ReplaceAll(text, "\r", "")) {
		fenced = fenced != strings.HasPrefix(line, "```")
		if bare := strings.TrimSuffix(line, "\n"); !fenced && quickActionPattern.MatchString(bare) {
			commands = append(commands, bare)
		} else {
			remaining.WriteString(line)
		}
	}
	return strings.TrimRight(remaining.String(), " \t\n"), commands
}

func (s *Server) runQuickActions(it *issuable, by string, commands []string) {
	if s.settings.Roles[by] < sdk.ReporterPermissions && by != it.author {
		return
	}
	for _, line := range commands {
		s.executedQuickActions = append(s.executedQuickActions, line)
		switch name, argument, _ := strings.Cut(line, " "); strings.ToLower(name) {
		case "/close":
			it.setState("closed")
		case "/reopen":
			it.setState("opened")
		case "/label":
			s.updateLabels(it, by, []string{strings.Trim(argument, `~" `)}, nil)
		case "/merge":
			if it.mergeRequestData != nil && s.computeMergeStatus(it) == "mergeable" {
				s.performMerge(it, sdk.AcceptMergeRequestOptions{})
			}
		}
	}
}

// QuickActions lists the lines that have run as quick actions.
func (s *Server) QuickActions() []string {
	defer s.lock()()
	return slices.Clone(s.executedQuickActions)
}

func (s *Server) findMentionedIssues(text string) []*issuable {
	var issues []*issuable
	for _, match := range issueMentionPattern.FindAllStringSubmatch(text, -1) {
		if number, _ := strconv.Atoi(match[1]); findByNumber(s.issues, number) != nil {
			issues = append(issues, findByNumber(s.issues, number))
		}
	}
	return issues
}

func (s *Server) findClosedIssues(text string) []*issuable {
	return s.findMentionedIssues(strings.Join(closingPattern.FindAllString(text, -1), " "))
}

// addCrossReferences adds a system note to each issue that the item's description mentions, and records the issues
// that a merge request will close.
func (s *Server) addCrossReferences(it *issuable, by string) {
	body := "mentioned in issue " + it.reference()
	if it.mergeRequestData != nil {
		body = "mentioned in merge request " + it.reference()
		if it.closes = nil; it.base == defaultBranch {
			it.closes = s.findClosedIssues(it.title + "\n" + it.body)
		}
	}
	for _, issue := range s.findMentionedIssues(it.body) {
		if !slices.ContainsFunc(issue.notes, func(n *note) bool { return n.body == body }) {
			s.addSystemNote(issue, by, "cross_reference", body)
		}
	}
}
