package githubtest

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"
	"github.com/vektah/gqlparser/v2/validator"
)

// graphQLError is an entry of a response's errors array. A field that resolves to a *graphQLError has failed.
type graphQLError struct {
	Type       string          `json:"type,omitempty"`
	Message    string          `json:"message"`
	Path       []any           `json:"path,omitempty"`
	Extensions map[string]bool `json:"extensions,omitempty"`
}

func newGraphQLError(kind, format string, args ...any) *graphQLError {
	return &graphQLError{Type: kind, Message: fmt.Sprintf(format, args...)}
}

func (s *Server) serveGraphQL(w http.ResponseWriter, r *http.Request) {
	e, err := s.prepareExecution(r)
	if err != nil {
		s.t.Errorf("GitHub would reject this request: %v", err)
		e = &execution{errs: []*graphQLError{{Message: err.Error()}}}
	}
	s.runMergeHook(e.logEntry)
	s.serveAPI(w, r, e.logEntry, func(w http.ResponseWriter, login string, fault FaultKind) {
		if e.usesProjects && !slices.Contains(s.scopes, "project") {
			e.errs = append(e.errs, newGraphQLError("INSUFFICIENT_SCOPES", "Your token has not been granted the required scopes to execute this query."))
		}
		if e.errs != nil {
			writeGraphQLErrors(w, e.errs...)
			return
		}
		root := s.buildQueryRoot(login, e.schema)
		if e.logEntry.Write {
			root = s.buildMutationRoot(login)
		}
		e.injectPartialFailure = fault == PartialResult
		data := e.completeObject(root, e.operation.SelectionSet, nil)
		if e.injectPartialFailure {
			e.errs = append(e.errs, newPartialResultError())
		}
		writeJSON(w, http.StatusOK, struct {
			Data   any             `json:"data"`
			Errors []*graphQLError `json:"errors,omitempty"`
		}{data, e.errs})
	})
}

// prepareExecution parses and validates a request. A field that is missing only from the legacy schema is reported as
// a GraphQL error in the response, not as a returned error.
func (s *Server) prepareExecution(r *http.Request) (*execution, error) {
	var request struct {
		Query, OperationName string
		Variables            map[string]any
	}
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		return nil, err
	}
	schema, err := s.loadSchema(false)
	if err != nil {
		return nil, err
	}
	document, invalid := loadQuery(schema, request.Query)
	if invalid != nil {
		return nil, fmt.Errorf("%w\n%s", invalid, request.Query)
	}
	e := &execution{t: s.t, schema: schema, operation: document.Operations.ForName(request.OperationName)}
	if e.operation == nil {
		return nil, errors.New("the request selects no operation")
	}
	if e.variables, err = validator.VariableValues(schema, e.operation, request.Variables); err != nil {
		return nil, err
	}
	if err := e.computeCost(e.operation.SelectionSet, 1, 1); err != nil {
		return nil, err
	}
	if e.nodeCount > 500_000 {
		return nil, fmt.Errorf("query node count %d exceeds the limit of 500000", e.nodeCount)
	}
	e.logEntry.Write, e.logEntry.Points = e.operation.Operation == ast.Mutation, max(1, (e.lookupCount+50)/100)
	if s.isLegacySchema {
		if e.schema, err = s.loadSchema(true); err != nil {
			return nil, err
		}
		_, unknown := loadQuery(e.schema, request.Query)
		e.errs = toGitHubErrors(unknown)
	}
	return e, nil
}

var (
	unknownFieldPattern = regexp.MustCompile(`^Cannot query field "(\w+)" on type "(\w+)".*`)
	unknownTypePattern  = regexp.MustCompile(`^Unknown type "(\w+)".*`)
)

func toGitHubErrors(errs gqlerror.List) []*graphQLError {
	var gqlErrs []*graphQLError
	for _, err := range errs {
		message := unknownFieldPattern.ReplaceAllString(err.Message, "Field '$1' doesn't exist on type '$2'")
		message = unknownTypePattern.ReplaceAllString(message, "No such type $1, so it can't be a fragment condition")
		gqlErrs = append(gqlErrs, &graphQLError{Message: message})
	}
	return gqlErrs
}

// computeCost validates connection arguments as GitHub does, and accumulates e.nodeCount and e.lookupCount. parents is
// the maximum number of nodes on which selections is evaluated.
func (e *execution) computeCost(selections ast.SelectionSet, depth, parents int) error {
	for _, field := range e.collectFields(selections, "") {
		if depth <= 3 && !slices.Contains(e.logEntry.Fields, field.Name) {
			e.logEntry.Fields = append(e.logEntry.Fields, field.Name)
		}
		e.usesProjects = e.usesProjects || strings.Contains(field.Definition.Type.Name(), "ProjectV2")
		children := parents
		if isConnection(field) && slices.ContainsFunc(e.collectFields(field.SelectionSet, ""), func(f *ast.Field) bool { return f.Name != "totalCount" }) {
			args := arguments(field.ArgumentMap(e.variables))
			size := max(args.getInt("first"), args.getInt("last"))
			if size < 1 || size > 100 {
				return fmt.Errorf("%s requires the argument first or last, with a value from 1 to 100", field.Name)
			}
			children *= size
			e.nodeCount += children
			e.lookupCount += parents
		}
		if err := e.computeCost(field.SelectionSet, depth+1, children); err != nil {
			return err
		}
	}
	return nil
}

func isConnection(field *ast.Field) bool {
	return strings.HasSuffix(field.Definition.Type.Name(), "Connection")
}

type queryKey struct {
	schema *ast.Schema
	query  string
}

// queryCache maps a queryKey to a function that returns the validated document. An execution does not modify a document.
var queryCache sync.Map

func loadQuery(schema *ast.Schema, query string) (*ast.QueryDocument, gqlerror.List) {
	load, _ := queryCache.LoadOrStore(queryKey{schema, query}, sync.OnceValues(func() (*ast.QueryDocument, gqlerror.List) {
		return gqlparser.LoadQueryWithRules(schema, query, nil)
	}))
	return load.(func() (*ast.QueryDocument, gqlerror.List))()
}
