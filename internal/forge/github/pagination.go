package github

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/drover/drover/internal/httpclient"
)

const pageInfoFields = "pageInfo {hasNextPage endCursor}"

// page is one page of a GraphQL connection.
type page[T any] struct {
	Nodes      []T
	TotalCount int
	PageInfo   *pageInfoNode
}

type pageInfoNode struct {
	HasNextPage bool
	EndCursor   string
}

func (p page[T]) hasMore() bool { return p.PageInfo != nil && p.PageInfo.HasNextPage }

// newCursorVariable returns the $after variable for cursor. An empty cursor selects the first page.
func newCursorVariable(cursor string) variable {
	if cursor == "" {
		return variable{"after", "String", nil}
	}
	return variable{"after", "String", cursor}
}

// fetchAllPages returns the nodes of all pages after cursor.
func fetchAllPages[T any](cursor string, fetch func(after variable) (page[T], error)) ([]T, error) {
	var nodes []T
	for {
		p, err := fetch(newCursorVariable(cursor))
		if err != nil {
			return nil, err
		}
		if p.PageInfo == nil || p.hasMore() && (p.PageInfo.EndCursor == cursor || p.PageInfo.EndCursor == "") {
			return nil, errIncomplete
		}
		nodes = append(nodes, p.Nodes...)
		if !p.hasMore() {
			return nodes, nil
		}
		cursor = p.PageInfo.EndCursor
	}
}

// pageSize limits how many items one kind of query requests. GitHub cancels a query after ten seconds and charges
// extra points for that during the next hour, so the limit halves on a timeout and stays halved for that hour.
type pageSize struct {
	reduced atomic.Pointer[reducedSize]
}

type reducedSize struct {
	size      int
	expiresAt time.Time
}

// pageSizes has a pageSize for each kind of query that can time out.
type pageSizes struct{ issues, openPullRequests, activity, blockers, writers pageSize }

const (
	minPageSize     = 12
	reducedSizeTTL  = time.Hour
	maxBatchedItems = 1000
)

// runQuery calls send with at most maxSize, and with half as much after each timeout. It returns the last size.
func (p *pageSize) runQuery(ctx context.Context, maxSize int, send func(ctx context.Context, size int) error) (int, error) {
	size := maxSize
	if reduced := p.reduced.Load(); reduced != nil && time.Now().Before(reduced.expiresAt) {
		size = min(size, reduced.size)
	}
	for size/2 >= minPageSize {
		if err := send(httpclient.AsLargeRead(ctx), size); !errors.Is(err, errQueryTooExpensive) {
			return size, err
		}
		size /= 2
		p.reduced.Store(&reducedSize{size, time.Now().Add(reducedSizeTTL)})
	}
	return size, send(httpclient.AsRead(ctx), size)
}

// queryInBatches calls queryBatch on consecutive batches of items, each as large as limit allows.
func queryInBatches[T any](ctx context.Context, limit *pageSize, items []T, queryBatch func(context.Context, []T) error) error {
	for len(items) > 0 {
		size, err := limit.runQuery(ctx, min(len(items), maxBatchedItems), func(ctx context.Context, size int) error { return queryBatch(ctx, items[:size]) })
		if err != nil {
			return err
		}
		items = items[size:]
	}
	return nil
}
