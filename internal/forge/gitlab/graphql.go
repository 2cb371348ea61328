package gitlab

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/httpclient"
	"github.com/drover/drover/internal/lazyregexp"
)

// queryVariables are the variables that the GraphQL queries share. Empty optional values are not sent.
type queryVariables struct {
	path, state, label, after string
	first                     int
	numbers                   []int
	cursors                   map[string]string // cursors of a work item's nested lists, by variable name
}

// encode returns v as the map that the SDK expects.
func (v queryVariables) encode() map[string]any {
	encoded := map[string]any{"path": v.path, "first": v.first}
	for name, value := range map[string]string{"state": v.state, "after": v.after} {
		if value != "" {
			encoded[name] = value
		}
	}
	for name, cursor := range v.cursors {
		encoded[name] = cursor
	}
	if v.label != "" {
		encoded["labels"] = []string{v.label}
	}
	if v.numbers != nil {
		iids := make([]string, len(v.numbers))
		for i, number := range v.numbers {
			iids[i] = strconv.Itoa(number)
		}
		encoded["iids"] = iids
	}
	return encoded
}

// connection is a page of a list.
type connection[T any] struct {
	Nodes    []T
	PageInfo sdk.PageInfo
}

const pageInfoFields = "pageInfo {hasNextPage endCursor}"

// appendPage appends next to c, unless c is already complete.
func (c *connection[T]) appendPage(next connection[T]) {
	if c.PageInfo.HasNextPage {
		c.Nodes, c.PageInfo = append(c.Nodes, next.Nodes...), next.PageInfo
	}
}

var (
	errQueryTimeout = fmt.Errorf("%w: the GitLab query timed out", forge.ErrUnavailable)
	errSchema       = errors.New("the server rejected drover's query, which requires GitLab 18 or later")
)

// doGraphQL runs a query or mutation and decodes the data into result. It fails if the response contains any error.
func (f *Forge) doGraphQL(ctx context.Context, operation string, query sdk.GraphQLQuery, result any) error {
	var reply struct {
		Data json.RawMessage
		sdk.GenericGraphQLErrors
	}
	_, err := f.api.GraphQL.Do(query, &reply, sdk.WithContext(ctx))
	if httpclient.IsGatewayTimeout(sdk.StatusCode(err)) {
		return fmt.Errorf("%s: %w", operation, errQueryTimeout)
	} else if err != nil {
		return f.wrapError(operation, err)
	}
	if len(reply.Errors) == 0 {
		return f.wrapError(operation, json.Unmarshal(reply.Data, result))
	}
	switch message := f.sanitizeMessage(reply.Errors[0].Message); {
	case strings.HasPrefix(message, "Timeout on"):
		return fmt.Errorf("%s: %w", operation, errQueryTimeout)
	case strings.Contains(message, "have permission"):
		return fmt.Errorf("%s: %w: drover's login needs the role Developer in %s", operation, forge.ErrDenied, f.repo)
	case reply.Data == nil:
		return fmt.Errorf("%s: %w: %s", operation, errSchema, message)
	default:
		return fmt.Errorf("%s: %w: %s", operation, forge.ErrUnavailable, message)
	}
}

// paidFieldPattern matches the free edition's error for any field in selection.paidFields.
var paidFieldPattern = lazyregexp.Regexp(`(?i)status|blockedByCount`)

// runWithSchemaFallback calls run with selection, which needs the paid edition's schema, and falls back to an empty
// selection on the free edition.
func (f *Forge) runWithSchemaFallback(selection string, run func(selection string) error) error {
	if !f.isFreeSchema.Load() {
		// No other error may trigger the fallback: without statuses, a canceled blocker would appear completed.
		if err := run(selection); !errors.Is(err, errSchema) || !paidFieldPattern().MatchString(err.Error()) {
			return err
		}
	}
	err := run("")
	if err == nil {
		f.isFreeSchema.Store(true)
	}
	return err
}
