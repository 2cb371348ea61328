package github

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/httpclient"
)

// variable is a GraphQL variable with its declaration.
type variable struct {
	name, typeName string
	value          any
}

// graphQLResponse is a GraphQL response. It can contain both data and errors.
type graphQLResponse struct {
	Data   json.RawMessage
	Errors []graphQLError
	header http.Header
}

// graphQLError is one entry of a response's errors.
type graphQLError struct {
	Type       string
	Message    string
	Path       []any // names and indexes
	Extensions struct {
		SAMLFailure        bool `json:"saml_failure"`
		IPAllowListFailure bool `json:"ip_allow_list_failure"`
	}
}

const (
	errorTypeNotFound      = "NOT_FOUND"
	errorTypeForbidden     = "FORBIDDEN"
	errorTypeUnprocessable = "UNPROCESSABLE"
)

func (p graphQLError) hasPath(path ...any) bool { return slices.Equal(p.Path, path) }

func (p graphQLError) hasPathElement(field string) bool { return slices.Contains(p.Path, any(field)) }

// isIgnorable reports whether p is a FORBIDDEN error for data that the result does not depend on.
//
// A linked issue can be in another organization, behind SAML single sign-on or an IP allow list. Such a blocker still
// blocks, and other such links are ignored. Forbidden checks are read over REST, and a check run is usable without the
// name of its app.
func (p graphQLError) isIgnorable() bool {
	isLinked := p.hasPathElement("nodes") && (p.hasPathElement(blockerList.name) || p.hasPathElement(subIssueList.name) || p.hasPathElement(closerList.name))
	isMention := p.isNodeOf(mentionList.name) && (p.Extensions.SAMLFailure || p.Extensions.IPAllowListFailure)
	isCheck := p.hasPathElement(suiteList.name) || p.isNodeOf(checkList.name) || p.hasPathSuffix("checkSuite", "app")
	return p.Type == errorTypeForbidden && (isLinked || isMention || isCheck || p.hasPathElement("parent") || p.hasPathElement("source"))
}

func (p graphQLError) hasPathSuffix(path ...any) bool {
	return slices.Equal(p.Path[max(len(p.Path)-len(path), 0):], path)
}

// isNodeOf reports whether the path ends at one node of the connection.
func (p graphQLError) isNodeOf(connection string) bool {
	return len(p.Path) > 0 && p.hasPathSuffix(connection, "nodes", p.Path[len(p.Path)-1])
}

func (r *graphQLResponse) hasData() bool { return len(r.Data) > 0 && string(r.Data) != "null" }

// postGraphQL sends one operation and returns the response with the ignorable errors removed.
func (f *Forge) postGraphQL(ctx context.Context, operation, selection string, variables []variable) (*graphQLResponse, error) {
	var declarations []string
	values := map[string]json.RawMessage{}
	for _, v := range variables {
		declarations = append(declarations, "$"+v.name+": "+v.typeName)
		value, err := json.Marshal(v.value)
		if err != nil {
			return nil, err
		}
		values[v.name] = value
	}
	if len(declarations) > 0 {
		operation += "(" + strings.Join(declarations, ", ") + ")"
	}
	body, err := json.Marshal(struct {
		Query     string                     `json:"query"`
		Variables map[string]json.RawMessage `json:"variables"`
	}{operation + " {" + selection + "}", values})
	if err != nil {
		return nil, err
	}
	header, responseBody, err := f.sendRequest(ctx, http.MethodPost, f.graphQLURL, body)
	if err != nil {
		return nil, err
	}
	if len(responseBody) == 0 { // occurs when a query times out after the headers have been sent
		return nil, fmt.Errorf("%w: %w (the response is empty)", forge.ErrUnavailable, errQueryTooExpensive)
	}
	r := &graphQLResponse{header: header}
	if json.Unmarshal(responseBody, r) != nil || !r.hasData() && len(r.Errors) == 0 {
		return nil, fmt.Errorf("%w: the response of %s is not from GitHub's API: check forge.url", forge.ErrUnavailable, f.graphQLURL)
	}
	r.Errors = slices.DeleteFunc(r.Errors, graphQLError.isIgnorable)
	return r, nil
}

// decodeResponse unmarshals r.Data. It returns a *responseError if r has errors.
func decodeResponse[T any](f *Forge, r *graphQLResponse) (data T, err error) {
	if len(r.Errors) > 0 {
		return data, &responseError{graphQLErrors: r.Errors, error: f.translateGraphQLError(r.Errors[0])}
	}
	if json.Unmarshal(r.Data, &data) != nil {
		return data, errIncomplete
	}
	return data, nil
}

var errIncomplete = fmt.Errorf("%w: GitHub's response is incomplete", forge.ErrUnavailable)

// responseError holds all GraphQL errors of a response. The embedded error is the translation of the first one.
type responseError struct {
	error
	graphQLErrors []graphQLError
}

func (r *responseError) Unwrap() error { return r.error }

// hasGraphQLError reports whether err wraps a GraphQL error for which matches returns true.
func hasGraphQLError(err error, matches func(graphQLError) bool) bool {
	r, ok := errors.AsType[*responseError](err)
	return ok && slices.ContainsFunc(r.graphQLErrors, matches)
}

// matchMessage returns a case-insensitive predicate for substring, for errors that have no dedicated type.
func matchMessage(substring string) func(graphQLError) bool {
	return func(p graphQLError) bool {
		return strings.Contains(strings.ToLower(p.Message), strings.ToLower(substring))
	}
}

func matchType(errorType string) func(graphQLError) bool {
	return func(p graphQLError) bool { return p.Type == errorType }
}

func (f *Forge) translateGraphQLError(p graphQLError) error {
	message := f.sanitizeMessage(p.Message)
	switch {
	case p.Type == errorTypeNotFound && (p.hasPath("repository") || p.hasPath(issuesAlias)):
		return f.newInaccessibleRepoError()
	case p.Type == errorTypeNotFound && len(p.Path) <= 2:
		// NOT_FOUND at a deeper path indicates an incomplete response instead.
		return fmt.Errorf("%w in %s: %s", forge.ErrNotFound, f.repo(), message)
	case p.Type == errorTypeForbidden && (p.hasPathElement(rollupField) || p.hasPathElement(rollupStateAlias)):
		return f.newChecksDeniedError(message)
	case p.Type == errorTypeForbidden || p.Type == "INSUFFICIENT_SCOPES":
		return f.newForbiddenError(message)
	case isUnknownToSchema(p):
		return fmt.Errorf("the API of %s has an unsupported schema (%s): update the server or drover", f.webURL.Host, message)
	case p.Type == errorTypeUnprocessable:
		return fmt.Errorf("GitHub rejected the request: %s", message)
	case p.Type == "RESOURCE_LIMITS_EXCEEDED" || matchMessage("timeout")(p) || matchMessage("timedout")(p):
		return fmt.Errorf("%w: %w (%s)", forge.ErrUnavailable, errQueryTooExpensive, message)
	}
	return fmt.Errorf("%w: %s", forge.ErrUnavailable, message)
}

// selectRepository wraps a selection on the repository.
func (f *Forge) selectRepository(selection string) string {
	return fmt.Sprintf("repository(owner: %q, name: %q) {%s}", f.owner, f.name, selection)
}

func decodeRepository[T any](f *Forge, r *graphQLResponse) (repository T, err error) {
	data, err := decodeResponse[struct{ Repository *T }](f, r)
	if err != nil {
		return repository, err
	}
	if data.Repository == nil {
		return repository, errIncomplete
	}
	return *data.Repository, nil
}

// queryRepository runs a selection on the repository.
func queryRepository[T any](ctx context.Context, f *Forge, selection string, variables ...variable) (repository T, err error) {
	r, err := f.postGraphQL(httpclient.AsRead(ctx), "query", f.selectRepository(selection), variables)
	if err != nil {
		return repository, err
	}
	return decodeRepository[T](f, r)
}

// itemKind is the repository field that looks up an issue or a pull request by number.
type itemKind string

const (
	kindIssue       itemKind = "issue"
	kindPullRequest itemKind = "pullRequest"
)

// isValidNumber reports whether n is positive and fits GraphQL's Int. A larger value fails the whole query.
func isValidNumber(n int) bool { return n > 0 && n <= math.MaxInt32 }

// queryItem runs a selection on an issue or a pull request.
func queryItem[T any](ctx context.Context, f *Forge, k itemKind, number int, selection string, variables ...variable) (*T, error) {
	if !isValidNumber(number) {
		return nil, fmt.Errorf("%w in %s: #%d", forge.ErrNotFound, f.repo(), number)
	}
	repository, err := queryRepository[struct{ One *T }](ctx, f, fmt.Sprintf("one: %s(number: %d) {%s}", k, number, selection), variables...)
	if err == nil && repository.One == nil {
		err = errIncomplete
	}
	return repository.One, err
}

// queryNode runs selection on the node with the global ID id.
func queryNode[T any](ctx context.Context, f *Forge, id, selection string, variables ...variable) (found T, err error) {
	r, err := f.postGraphQL(httpclient.AsRead(ctx), "query", "node(id: $id) {"+selection+"}", append(variables, variable{"id", "ID!", id}))
	if err != nil {
		return found, err
	}
	data, err := decodeResponse[struct{ Node T }](f, r)
	return data.Node, err
}

// mutation is one field of a write.
type mutation struct {
	name      string // "addComment", whose input is an AddCommentInput
	input     any
	selection string
}

// runMutations runs mutations in order, in one request, and returns the payload of the last mutation.
func runMutations[T any](ctx context.Context, f *Forge, mutations ...mutation) (payload T, err error) {
	var selection strings.Builder
	var variables []variable
	for _, m := range mutations {
		variables = append(variables, variable{m.name, strings.ToUpper(m.name[:1]) + m.name[1:] + "Input!", m.input})
		fmt.Fprintf(&selection, " %s(input: $%[1]s) {clientMutationId %s}", m.name, m.selection)
	}
	release, err := f.beginWrite(ctx)
	if err != nil {
		return payload, err
	}
	defer release()
	r, err := f.postGraphQL(ctx, "mutation", selection.String(), variables)
	if err != nil {
		return payload, err
	}
	payloads, err := decodeResponse[map[string]*T](f, r)
	if err != nil {
		return payload, err
	}
	last := payloads[mutations[len(mutations)-1].name]
	if last == nil {
		return payload, errIncomplete
	}
	return *last, nil
}

// applyMutations is runMutations for callers that need no payload.
func (f *Forge) applyMutations(ctx context.Context, mutations ...mutation) error {
	_, err := runMutations[struct{}](ctx, f, mutations...)
	return err
}
