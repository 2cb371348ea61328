package web

import (
	"maps"
	"strconv"

	"github.com/drover/drover/internal/issue"
)

// parseKeyParam returns the query parameter name as an issue's key, or "" if it is missing or invalid.
func (v *view) parseKeyParam(name string) issue.Key {
	key, _ := issue.Parse(v.query.Get(name))
	return key
}

// parseIntParam returns the query parameter name as an integer, or 0 if it is missing or invalid.
func (v *view) parseIntParam(name string) int {
	n, _ := strconv.Atoi(v.query.Get(name))
	return n
}

// buildLinkWithParam returns a link to the first page of the current list, with the parameter name set to value. An
// empty value removes the parameter.
func (v *view) buildLinkWithParam(name, value string) string {
	query := maps.Clone(v.query)
	query.Del("page")
	query.Set(name, value)
	if value == "" {
		query.Del(name)
	}
	return "?" + query.Encode()
}

// filterOption is one link in a row of tabs or filters.
type filterOption struct {
	Label, Link string
	Count       int
	Selected    bool
}

// paging is the position of a page in a paginated list.
type paging struct {
	First, Last, Total int
	Previous, Next     string // links to the adjacent pages, or ""
}

// newPaging locates the page with the 1-based number, which it clamps, in a list of itemCount items.
func newPaging(itemCount, pageSize, number int, buildLink func(number int) string) paging {
	index := max(min(number-1, (itemCount-1)/pageSize), 0)
	p := paging{First: index*pageSize + 1, Last: min((index+1)*pageSize, itemCount), Total: itemCount}
	if index > 0 {
		p.Previous = buildLink(index)
	}
	if p.Last < p.Total {
		p.Next = buildLink(index + 2)
	}
	return p
}

func paginate[T any](v *view, all []T, size int) ([]T, paging) {
	p := newPaging(len(all), size, v.parseIntParam("page"), func(number int) string { return v.buildLinkWithParam("page", strconv.Itoa(number)) })
	return all[p.First-1 : p.Last], p
}

func takeFirst[T any](all []T, n int) []T { return all[:min(len(all), n)] }
