package azure

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	wit "github.com/microsoft/azure-devops-go-api/azuredevops/v7/workitemtracking"
	"golang.org/x/sync/errgroup"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/httpclient"
)

// workItem is a work item, or one revision of it.
type workItem struct {
	ID        int            `json:"id"`
	Rev       int            `json:"rev"`
	Fields    workItemFields `json:"fields"`
	Relations []relation     `json:"relations"`
	// Formats identifies the multiline fields that contain Markdown instead of HTML.
	Formats map[string]string `json:"multilineFieldsFormat"`
}

type workItemFields struct {
	Project     string    `json:"System.TeamProject"`
	Type        string    `json:"System.WorkItemType"`
	State       string    `json:"System.State"`
	Title       string    `json:"System.Title"`
	Tags        string    `json:"System.Tags"`
	Description string    `json:"System.Description"`
	ReproSteps  string    `json:"Microsoft.VSTS.TCM.ReproSteps"`
	Criteria    string    `json:"Microsoft.VSTS.Common.AcceptanceCriteria"`
	AssignedTo  identity  `json:"System.AssignedTo"`
	CreatedBy   identity  `json:"System.CreatedBy"`
	Created     time.Time `json:"System.CreatedDate"`
	ChangedBy   identity  `json:"System.ChangedBy"`
	Changed     time.Time `json:"System.ChangedDate"`
}

// The fields that drover writes.
const (
	fieldState       = "System.State"
	fieldTitle       = "System.Title"
	fieldTags        = "System.Tags"
	fieldDescription = "System.Description"
	fieldReproSteps  = "Microsoft.VSTS.TCM.ReproSteps"
	fieldCriteria    = "Microsoft.VSTS.Common.AcceptanceCriteria"
)

// text returns the user-written fields that an agent reads.
func (f workItemFields) text() [4]string {
	return [4]string{f.Title, f.Description, f.ReproSteps, f.Criteria}
}

type relation struct {
	Rel        string `json:"rel"`
	URL        string `json:"url"`
	Attributes struct {
		Name           string    `json:"name"`
		AuthorizedDate time.Time `json:"authorizedDate"` // when the relation was added
	} `json:"attributes,omitzero"`
}

// Relation types, named after the role of the relation's target.
const (
	relChild       = "System.LinkTypes.Hierarchy-Forward"
	relParent      = "System.LinkTypes.Hierarchy-Reverse"
	relPredecessor = "System.LinkTypes.Dependency-Reverse"
	relAttachment  = "AttachedFile"
	relArtifact    = "ArtifactLink"
)

// listRelatedIDs returns the IDs of the work items that w links to with the relation type rel.
func (w workItem) listRelatedIDs(rel string) []int {
	var ids []int
	for _, r := range w.Relations {
		if id, err := strconv.Atoi(path.Base(r.URL)); r.Rel == rel && err == nil {
			ids = append(ids, id)
		}
	}
	return ids
}

func (f *Forge) itemPath(id int) string { return f.projectAPIURL(fmt.Sprint("wit/workitems/", id)) }

// readWorkItem reads one of the project's work items.
func (f *Forge) readWorkItem(ctx context.Context, id int) (item workItem, err error) {
	err = f.doRequest(ctx, request{operation: fmt.Sprint("reading work item #", id), path: f.itemPath(id), query: url.Values{"$expand": {"relations"}}}, &item)
	if err == nil && !strings.EqualFold(item.Fields.Project, f.project) {
		err = fmt.Errorf("work item #%d is %w in %s: the work item belongs to the project %s", id, forge.ErrNotFound, f.project, f.sanitizeMessage(item.Fields.Project))
	}
	return item, err
}

const (
	batchSize = 200
	// queryPageSize is just below the result count at which a WIQL query fails.
	queryPageSize = 19_999
	// maxConcurrentReads limits the parallel requests of mapConcurrently.
	maxConcurrentReads = 4
)

// readWorkItems reads work items of any project, sorted by ID. It omits deleted and inaccessible work items.
func (f *Forge) readWorkItems(ctx context.Context, ids []int) ([]workItem, error) {
	batches := slices.Collect(slices.Chunk(slices.Compact(slices.Sorted(slices.Values(ids))), batchSize))
	found, err := mapConcurrently(ctx, batches, func(ctx context.Context, batch []int) ([]workItem, error) {
		return readList[workItem](httpclient.AsRead(ctx), f, request{
			operation: "reading work items", method: http.MethodPost, path: f.url + "/_apis/wit/workitemsbatch",
			body: wit.WorkItemBatchGetRequest{Ids: &batch, Expand: &wit.WorkItemExpandValues.Relations, ErrorPolicy: &wit.WorkItemErrorPolicyValues.Omit},
		})
	})
	return slices.DeleteFunc(slices.Concat(found...), func(item workItem) bool { return item.ID == 0 }), err
}

// mapConcurrently calls read for each key, at most maxConcurrentReads at a time, and returns the results in key order.
func mapConcurrently[K, V any](ctx context.Context, keys []K, read func(context.Context, K) (V, error)) ([]V, error) {
	values := make([]V, len(keys))
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(maxConcurrentReads)
	for i, key := range keys {
		reads.Go(func() (err error) {
			values[i], err = read(ctx, key)
			return err
		})
	}
	if err := reads.Wait(); err != nil {
		return nil, err
	}
	return values, nil
}

// ignoreNotFound replaces forge.ErrNotFound with the zero value and a nil error.
func ignoreNotFound[T any](value T, err error) (T, error) {
	if errors.Is(err, forge.ErrNotFound) {
		var none T
		return none, nil
	}
	return value, err
}

// queryWorkItemIDs runs a WIQL query that ends with rest and returns at most top IDs. It excludes test cases, test
// plans and other hidden types, which are not issues.
func (f *Forge) queryWorkItemIDs(ctx context.Context, rest string, top int) ([]int, error) {
	text := "SELECT [System.Id] FROM WorkItems WHERE [System.TeamProject] = @project" +
		" AND [System.WorkItemType] NOT IN GROUP 'Microsoft.HiddenCategory' AND [System.WorkItemType] NOT IN GROUP 'Microsoft.TestCaseCategory'" + rest
	var result wit.WorkItemQueryResult
	err := f.doRequest(httpclient.AsRead(ctx), request{
		operation: "listing work items", method: http.MethodPost, path: f.projectAPIURL("wit/wiql"), query: url.Values{"$top": {strconv.Itoa(top)}}, body: wit.Wiql{Query: &text},
	}, &result)
	if err == nil && result.WorkItems == nil {
		err = f.newUnexpectedResponseError("listing work items")
	}
	var ids []int
	for _, ref := range deref(result.WorkItems) {
		ids = append(ids, deref(ref.Id))
	}
	return ids, err
}

// searchWorkItems reads all the work items that meet a condition.
func (f *Forge) searchWorkItems(ctx context.Context, condition string) ([]workItem, error) {
	var ids []int
	for last := 0; ; last = ids[len(ids)-1] {
		page, err := f.queryWorkItemIDs(ctx, fmt.Sprintf(" AND %s AND [System.Id] > %d ORDER BY [System.Id]", condition, last), queryPageSize)
		if err != nil {
			return nil, err
		}
		if ids = append(ids, page...); len(page) < queryPageSize {
			return f.readWorkItems(ctx, ids)
		}
	}
}

// joinQuoted quotes values as WIQL string literals and joins them with separator.
func joinQuoted(values []string, separator string) string {
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = "'" + strings.ReplaceAll(value, "'", "''") + "'"
	}
	return strings.Join(quoted, separator)
}
