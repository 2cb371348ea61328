package githubtest

import (
	"cmp"
	"maps"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	maxBodyLength      = 65_536
	maxLabelNameLength = 50
)

func (s *Server) buildMutationRoot(login string) object {
	m := mutations{s, login}
	root := object{typeName: "Mutation", fields: fields{}}
	for name, run := range map[string]func(arguments) (fields, *graphQLError){
		"addComment":                      m.addComment,
		"addLabelsToLabelable":            m.newLabelMutation((*item).addLabel),
		"removeLabelsFromLabelable":       m.newLabelMutation((*item).removeLabel),
		"createLabel":                     m.createLabel,
		"createIssue":                     m.createIssue,
		"updateIssue":                     m.updateIssue,
		"closeIssue":                      m.closeIssue,
		"createPullRequest":               m.createPullRequest,
		"updatePullRequest":               m.newPullRequestMutation(m.updatePullRequest),
		"closePullRequest":                m.newPullRequestMutation(m.closePullRequest),
		"convertPullRequestToDraft":       m.newPullRequestMutation(m.setDraft(true)),
		"markPullRequestReadyForReview":   m.newPullRequestMutation(m.setDraft(false)),
		"mergePullRequest":                m.newPullRequestMutation(m.mergePullRequest),
		"enqueuePullRequest":              m.newPullRequestMutation(m.enqueue),
		"dequeuePullRequest":              m.dequeue,
		"addPullRequestReviewThreadReply": m.replyInThread,
		"addProjectV2ItemById":            m.addProjectItem,
		"updateProjectV2ItemFieldValue":   m.setColumn,
	} {
		root.fields[name] = func(a arguments) any {
			input := a.getObject("input")
			if !s.canPush(login) {
				return newGraphQLError("FORBIDDEN", "%s does not have the correct permissions to execute `%s`", login, name)
			}
			if utf8.RuneCountInString(input.getString("body")) > maxBodyLength {
				return newUnprocessableError("Body is too long (maximum is %d characters)", maxBodyLength)
			}
			result, gqlErr := run(input)
			if gqlErr != nil {
				return gqlErr
			}
			payload := object{typeName: strings.ToUpper(name[:1]) + name[1:] + "Payload", fields: fields{"clientMutationId": input["clientMutationId"]}}
			maps.Copy(payload.fields, result)
			return payload
		}
	}
	return root
}

// mutations resolves GraphQL mutations for one login. Each resolver takes the mutation's input and returns its
// payload.
type mutations struct {
	*Server
	login string
}

func newUnprocessableError(format string, args ...any) *graphQLError {
	return newGraphQLError("UNPROCESSABLE", format, args...)
}

func newNodeNotFoundError(id string) *graphQLError {
	return newGraphQLError("NOT_FOUND", "Could not resolve to a node with the global id of '%s'", id)
}

// findItemByID returns the item with id whose GraphQL type is kind. An empty kind matches both types.
func (s *Server) findItemByID(id, kind string) (*item, *graphQLError) {
	it := findFirst(s.items, func(it *item) bool { return it.id == id && (kind == "" || it.kind() == kind) })
	if it == nil {
		return nil, newNodeNotFoundError(id)
	}
	return it, nil
}

func (m mutations) addComment(in arguments) (fields, *graphQLError) {
	if in.getString("body") == "" {
		return nil, newUnprocessableError("Body can't be blank")
	}
	it, gqlErr := m.findItemByID(in.getString("subjectId"), "")
	if gqlErr == nil {
		it.addComment(m.login, in.getString("body"))
	}
	return nil, gqlErr
}

func (m mutations) newLabelMutation(change func(it *item, actor string, l *label)) func(arguments) (fields, *graphQLError) {
	return func(in arguments) (fields, *graphQLError) {
		it, gqlErr := m.findItemByID(in.getString("labelableId"), "")
		if gqlErr != nil {
			return nil, gqlErr
		}
		labels, gqlErr := m.resolveLabels(in)
		for _, l := range labels {
			change(it, m.login, l)
		}
		return fields{"labelable": m.buildItem(it)}, gqlErr
	}
}

func (m mutations) resolveLabels(in arguments) ([]*label, *graphQLError) {
	var labels []*label
	for _, id := range in.getStrings("labelIds") {
		l := findFirst(m.labels, func(l *label) bool { return l.id == id })
		if l == nil {
			return nil, newNodeNotFoundError(id)
		}
		labels = append(labels, l)
	}
	return labels, nil
}

func (m mutations) createIssue(in arguments) (fields, *graphQLError) {
	labels, gqlErr := m.resolveLabels(in)
	switch {
	case gqlErr != nil:
		return nil, gqlErr
	case in.getString("repositoryId") != repositoryID(Repo):
		return nil, newNodeNotFoundError(in.getString("repositoryId"))
	case in.getString("title") == "":
		return nil, newUnprocessableError("Title can't be blank")
	}
	it := m.newItem(m.login, in.getString("title"), in.getString("body"), nil)
	for _, l := range labels {
		it.addLabel(m.login, l)
	}
	return fields{"issue": m.buildItem(it)}, nil
}

func (m mutations) createLabel(in arguments) (fields, *graphQLError) {
	switch name := in.getString("name"); {
	case in.getString("repositoryId") != repositoryID(Repo):
		return nil, newNodeNotFoundError(in.getString("repositoryId"))
	case m.findLabel(name) != nil:
		return nil, newUnprocessableError("Name has already been taken")
	case name == "" || utf8.RuneCountInString(name) > maxLabelNameLength || len(in.getString("color")) != 6 || utf8.RuneCountInString(in.getString("description")) > 100:
		return nil, newUnprocessableError("Name, color or description is invalid")
	}
	l := m.ensureLabel(in.getString("name"))
	l.color, l.description = in.getString("color"), in.getString("description")
	return fields{"label": buildLabel(l)}, nil
}

func (m mutations) updateIssue(in arguments) (fields, *graphQLError) {
	it, gqlErr := m.findItemByID(in.getString("id"), "Issue")
	if gqlErr == nil && in["body"] != nil {
		m.setBody(it, m.login, in.getString("body"))
	}
	return nil, gqlErr
}

func (m mutations) closeIssue(in arguments) (fields, *graphQLError) {
	it, gqlErr := m.findItemByID(in.getString("issueId"), "Issue")
	if gqlErr == nil {
		it.setState(m.login, "CLOSED", cmp.Or(in.getString("stateReason"), "COMPLETED"))
	}
	return nil, gqlErr
}

func newDraftUnsupportedError() *graphQLError {
	return newUnprocessableError("Draft pull requests are not supported in this repository.")
}

func (m mutations) createPullRequest(in arguments) (fields, *graphQLError) {
	heads := m.git.ListBranchHeads()
	p := &pullRequestData{head: in.getString("headRefName"), base: in.getString("baseRefName"), draft: in["draft"] == true}
	p.commit, p.testedBase = heads[p.head], heads[p.base]
	isDuplicate := func(it *item) bool {
		return it.pullRequest != nil && it.state == "OPEN" && !it.pullRequest.fork && it.pullRequest.head == p.head && it.pullRequest.base == p.base
	}
	switch {
	case in.getString("repositoryId") != repositoryID(Repo):
		return nil, newNodeNotFoundError(in.getString("repositoryId"))
	case p.commit == "" || heads[p.base] == "":
		return nil, newUnprocessableError("Head ref and base ref must be branches")
	case in.getString("title") == "":
		return nil, newUnprocessableError("Title can't be blank")
	case findFirst(m.items, isDuplicate) != nil:
		return nil, newUnprocessableError("A pull request already exists for %s:%s.", owner, p.head)
	case p.draft && m.noDrafts:
		return nil, newDraftUnsupportedError()
	}
	if !m.git.IsBehind(p.commit, heads[p.base]) {
		return nil, newUnprocessableError("No commits between %s and %s", p.base, p.head)
	}
	return fields{"pullRequest": m.buildItem(m.newItem(m.login, in.getString("title"), in.getString("body"), p))}, nil
}

func (m mutations) newPullRequestMutation(change func(*item, arguments) *graphQLError) func(arguments) (fields, *graphQLError) {
	return func(in arguments) (fields, *graphQLError) {
		it, gqlErr := m.findItemByID(in.getString("pullRequestId"), "PullRequest")
		if gqlErr != nil {
			return nil, gqlErr
		}
		if gqlErr := change(it, in); gqlErr != nil {
			return nil, gqlErr
		}
		it.updatedAt = time.Now()
		return fields{"pullRequest": m.buildItem(it)}, nil
	}
}

func (m mutations) updatePullRequest(it *item, in arguments) *graphQLError {
	switch base := in.getString("baseRefName"); {
	case base == "":
	case it.state != "OPEN":
		return newUnprocessableError("Cannot change the base branch of a closed pull request.")
	case it.pullRequest.stacked:
		return newUnprocessableError("Cannot change the base branch because the pull request is part of a stack.")
	case m.git.ListBranchHeads()[base] == "":
		return newUnprocessableError("Proposed base branch '%s' was not found", base)
	default:
		it.pullRequest.base = base
	}
	it.setTitle(m.login, cmp.Or(in.getString("title"), it.title))
	if in["body"] != nil {
		m.setBody(it, m.login, in.getString("body"))
	}
	return nil
}

func (m mutations) closePullRequest(it *item, _ arguments) *graphQLError {
	if it.state == "MERGED" {
		return newUnprocessableError("Could not close the pull request.")
	}
	m.closeWithState(it, m.login, "CLOSED")
	return nil
}

func (m mutations) setDraft(draft bool) func(*item, arguments) *graphQLError {
	return func(it *item, _ arguments) *graphQLError {
		if draft && m.noDrafts {
			return newDraftUnsupportedError()
		}
		it.pullRequest.draft = draft
		return nil
	}
}
