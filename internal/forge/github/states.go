package github

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/drover/drover/internal/board"
)

// GetIssueStates implements tracker.IssueReader.
func (f *Forge) GetIssueStates(ctx context.Context, refs []board.Ref) (map[board.Ref]board.State, error) {
	nodes, err := f.readBlockerNodes(ctx, refs, false)
	if err != nil {
		return nil, err
	}
	return collectStates(nodes), nil
}

func collectStates(nodes map[board.Ref]blockerNode) map[board.Ref]board.State {
	byPullRequestState := map[string]board.State{"OPEN": board.Open, "MERGED": board.Closed, "CLOSED": board.NotPlanned}
	states := map[board.Ref]board.State{}
	for ref, node := range nodes {
		if state := cmp.Or(node.issueState(), byPullRequestState[node.PullState]); state != "" {
			states[ref] = state
		}
	}
	return states
}

func (f *Forge) readBlockerNodes(ctx context.Context, refs []board.Ref, withMerges bool) (map[board.Ref]blockerNode, error) {
	// Refs come from untrusted text, so only well-formed refs are included in the query.
	validRefs := map[board.Ref]bool{}
	for _, ref := range refs {
		if _, _, ok := splitRepo(cmp.Or(ref.Repo, f.repo())); ok && isValidNumber(ref.Key.Number()) {
			validRefs[ref] = true
		}
	}
	nodes := map[board.Ref]blockerNode{}
	err := queryInBatches(ctx, &f.pageSizes.blockers, slices.Collect(maps.Keys(validRefs)), func(ctx context.Context, batch []board.Ref) error {
		return f.withFeatureFallback(func() error { return f.readBlockerBatch(ctx, batch, withMerges, nodes) })
	})
	return nodes, err
}

func (f *Forge) readBlockerBatch(ctx context.Context, refs []board.Ref, withMerges bool, results map[board.Ref]blockerNode) error {
	// The configured repository is selected without an alias, so that denied access to it is reported as an error.
	aliases := map[string]string{"": "repository"}
	selectionsByRepo := map[string][]string{}
	for i, ref := range refs {
		aliases[ref.Repo] = cmp.Or(aliases[ref.Repo], fmt.Sprint("r", i))
		var issueFields, prFields string
		if withMerges && ref.Repo == "" {
			issueFields, prFields = f.selectMergeFields()
		}
		selectionsByRepo[ref.Repo] = append(selectionsByRepo[ref.Repo], fmt.Sprintf(
			"n%s: issueOrPullRequest(number: %[1]s) {... on Issue {%s %s} ... on PullRequest {pullState: state %s}}", ref.Key, stateFields, issueFields, prFields))
	}
	var selection strings.Builder
	for repo, fields := range selectionsByRepo {
		owner, name, _ := splitRepo(cmp.Or(repo, f.repo()))
		fmt.Fprintf(&selection, " %s: repository(owner: %q, name: %q) {%s}", aliases[repo], owner, name, strings.Join(fields, " "))
	}
	r, err := f.postGraphQL(ctx, "query", selection.String(), nil)
	if err != nil {
		return err
	}
	r.Errors = slices.DeleteFunc(r.Errors, func(p graphQLError) bool {
		return (p.Type == errorTypeNotFound || p.Type == errorTypeForbidden) && len(p.Path) > 0 && !p.hasPath("repository") && (len(p.Path) <= 2 || p.hasPathElement("nodes"))
	})
	data, err := decodeResponse[map[string]map[string]blockerNode](f, r)
	if err != nil {
		return err
	}
	for _, ref := range refs {
		results[ref] = data[aliases[ref.Repo]][fmt.Sprint("n", ref.Key)]
	}
	return nil
}
