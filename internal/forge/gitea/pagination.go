package gitea

import (
	"fmt"
	"strconv"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/drover/drover/internal/forge"
)

// pageSize is Gitea's default maximum. A server may silently use a lower maximum, so a partial page is never treated
// as the last.
const pageSize = 50

var errUnstableList = fmt.Errorf("%w: the list changed during every attempt to read all pages", forge.ErrUnavailable)

// readAllPages reads pages until it has X-Total-Count items or a page adds no new item: some endpoints return no
// count, and some ignore pagination. Removing an item shifts another onto a page that was already read, so a
// decreasing count restarts from the first page.
func readAllPages[T any, ID comparable](id func(T) ID, page func(sdk.ListOptions) ([]T, *sdk.Response, error)) ([]T, *sdk.Response, error) {
attempts:
	for range 3 {
		var all []T
		seen, previousTotal := map[ID]bool{}, 0
		for number := 1; ; number++ {
			items, resp, err := page(sdk.ListOptions{Page: number, PageSize: pageSize})
			if err != nil {
				return nil, resp, err
			}
			before := len(all)
			for _, item := range items {
				if !seen[id(item)] {
					seen[id(item)], all = true, append(all, item)
				}
			}
			total, err := strconv.Atoi(resp.Header.Get("X-Total-Count"))
			if err == nil && total < previousTotal {
				continue attempts
			}
			if len(all) == before || err == nil && len(all) >= total {
				return all, resp, nil
			}
			previousTotal = total
		}
	}
	return nil, nil, errUnstableList
}
