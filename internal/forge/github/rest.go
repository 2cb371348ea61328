package github

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
)

func readREST[T any](ctx context.Context, f *Forge, address string) (result T, err error) {
	_, body, err := f.sendRequest(ctx, http.MethodGet, address, nil)
	if err == nil && json.Unmarshal(body, &result) != nil {
		err = errIncomplete
	}
	return result, err
}

// readRESTPage returns the list that a reply has under field, and the length of the whole list.
func readRESTPage[T any](ctx context.Context, f *Forge, address, field string) (items []T, totalCount int, err error) {
	result, err := readREST[map[string]json.RawMessage](ctx, f, address)
	if err == nil && (json.Unmarshal(result[field], &items) != nil || json.Unmarshal(result["total_count"], &totalCount) != nil) {
		err = errIncomplete
	}
	return items, totalCount, err
}

// readRESTList returns the items of all pages. address must already have a query.
func readRESTList[T any](ctx context.Context, f *Forge, address, field string) (all []T, err error) {
	for page := 1; ; page++ {
		items, totalCount, err := readRESTPage[T](ctx, f, fmt.Sprintf("%s&page=%d", address, page), field)
		if err != nil {
			return nil, err
		}
		if all = append(all, items...); len(all) >= totalCount {
			return all, nil
		}
		if len(items) == 0 {
			return nil, errIncomplete
		}
	}
}

// postREST sends request as JSON, under the same limits as a mutation.
func postREST[T any](ctx context.Context, f *Forge, address string, request any) (result T, err error) {
	body, err := json.Marshal(request)
	if err != nil {
		return result, err
	}
	release, err := f.beginWrite(ctx)
	if err != nil {
		return result, err
	}
	defer release()
	if _, body, err = f.sendRequest(ctx, http.MethodPost, address, body); err == nil && json.Unmarshal(body, &result) != nil {
		err = errIncomplete
	}
	return result, err
}
