package gitlab

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/httpclient"
)

// findMentions maps the number of each merge request in this project that mentions w to whether it would close w.
func (w *workItem) findMentions(projectPath string) map[int]bool {
	closes := map[int]bool{}
	for _, a := range w.systemNotes() {
		digits, ok := strings.CutPrefix(a.Body, "mentioned in merge request !")
		if number, err := strconv.Atoi(digits); ok && err == nil {
			closes[number] = false
		}
	}
	for _, closing := range w.Widgets.ClosingMergeRequests.Nodes {
		if ref := closing.MergeRequest.toRef(projectPath); ref.Repo == "" {
			closes[ref.Key.Number()] = true
		}
	}
	return closes
}

const mergeRequestsQuery = `query MergeRequests($path: ID!, $first: Int, $iids: [String!]) {
	project(fullPath: $path) {mergeRequests(first: $first, iids: $iids) {nodes {iid state sourceBranch sourceProjectId targetProjectId %s}}}}`

type mergeRequestNode struct {
	Number                           int `json:"iid,string"`
	State, SourceBranch              string
	SourceProjectID, TargetProjectID int64

	Description, TargetBranch, MergeCommitSha, DiffHeadSha string // only if they were selected
}

func (n mergeRequestNode) toPullRequest() forge.PullRequest {
	pr := forge.PullRequest{Number: n.Number, State: convertMergeRequestState(n.State), Body: n.Description, Base: n.TargetBranch}
	if n.SourceProjectID == n.TargetProjectID {
		pr.Head = n.SourceBranch
	}
	return pr
}

// readMergeRequests reads merge requests by number, in batches of pageSize.
func (f *Forge) readMergeRequests(ctx context.Context, numbers []int, extraFields string) (map[int]mergeRequestNode, error) {
	nodes := map[int]mergeRequestNode{}
	for chunk := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(numbers))), pageSize) {
		var data struct {
			Project struct{ MergeRequests connection[mergeRequestNode] }
		}
		query := sdk.GraphQLQuery{Query: fmt.Sprintf(mergeRequestsQuery, extraFields), Variables: queryVariables{path: f.repo, first: len(chunk), numbers: chunk}.encode()}
		if err := f.doGraphQL(httpclient.AsRead(ctx), "reading the issues' merge requests", query, &data); err != nil {
			return nil, err
		}
		for _, node := range data.Project.MergeRequests.Nodes {
			nodes[node.Number] = node
		}
	}
	return nodes, nil
}
