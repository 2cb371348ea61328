package azure

import (
	"context"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/httpclient"
)

// Feed pages are expensive, so one page is read per itemsPerPage tagged work items, up to maxFeedPages.
const (
	itemsPerPage = 100
	maxFeedPages = 20
)

// linkEvent is the creation or removal of a link between two work items. The source is the parent or the predecessor.
type linkEvent struct {
	Rel        string `json:"rel"`
	Attributes struct {
		Source    int       `json:"sourceId"`
		Target    int       `json:"targetId"`
		ChangedBy identity  `json:"changedBy"`
		Changed   time.Time `json:"changedDate"`
	} `json:"attributes"`
}

// readHistoriesFromFeeds reconstructs the histories of items from the project's revision and link feeds. It returns
// only histories that are verifiably complete, because a feed can lag or exceed the page limit.
func (f *Forge) readHistoriesFromFeeds(ctx context.Context, items []workItem, p process) (map[int][]board.IssueEvent, error) {
	// Only a tagged work item can be ready.
	tagged := slices.DeleteFunc(slices.Clone(items), func(item workItem) bool { return item.Fields.Tags == "" })
	if len(tagged) == 0 {
		return nil, nil
	}
	oldest := slices.MinFunc(tagged, func(a, b workItem) int { return a.Fields.Created.Compare(b.Fields.Created) })
	since, pages := oldest.Fields.Created.Add(-time.Second), min(1+len(tagged)/itemsPerPage, maxFeedPages)

	var revisions []workItem
	var links []linkEvent
	var allLinks bool
	var reads errgroup.Group
	reads.Go(func() (err error) {
		fieldNames := []string{fieldTags, fieldTitle, fieldDescription, fieldReproSteps, fieldCriteria, fieldState, "System.AssignedTo", "System.ChangedBy", "System.ChangedDate"}
		revisions, _, err = readFeed[workItem](ctx, f, "workitemrevisions", since, pages,
			url.Values{"fields": {strings.Join(fieldNames, ",")}, "includeIdentityRef": {"true"}, "$maxPageSize": {"1000"}})
		return err
	})
	reads.Go(func() (err error) {
		links, allLinks, err = readFeed[linkEvent](ctx, f, "workitemlinks", since, pages, nil)
		return err
	})
	if err := reads.Wait(); err != nil || !allLinks {
		return nil, err
	}

	byItem := map[int][]workItem{}
	for _, revision := range revisions {
		byItem[revision.ID] = append(byItem[revision.ID], revision)
	}
	linked, seen := f.groupLinkEvents(links)
	complete := map[int][]board.IssueEvent{}
	for _, item := range items {
		unseen := func(other int) bool { return !seen[[2]int{item.ID, other}] }
		history, ok := f.replayRevisions(item, byItem[item.ID], p)
		if ok && !slices.ContainsFunc(slices.Concat(item.listRelatedIDs(relChild), item.listRelatedIDs(relParent), item.listRelatedIDs(relPredecessor)), unseen) {
			complete[item.ID] = sortEvents(append(history, linked[item.ID]...))
		}
	}
	return complete, nil
}

// replayRevisions converts revisions to events. ok is false if a revision is missing or the last revision does not
// match item.
func (f *Forge) replayRevisions(item workItem, revisions []workItem, p process) (history []board.IssueEvent, ok bool) {
	slices.SortFunc(revisions, func(a, b workItem) int { return a.Rev - b.Rev })
	var last workItem
	for _, next := range revisions {
		if next.Rev == last.Rev+1 && next.Rev <= item.Rev {
			history = append(history, f.convertUpdate(item, buildUpdate(last, next), p)...)
			last = next
		}
	}
	return history, last.Rev == item.Rev && last.Fields.text() == item.Fields.text() && last.Fields.Tags == item.Fields.Tags
}

// groupLinkEvents groups links by affected work item ID, and records each (item, other) pair in seen.
func (f *Forge) groupLinkEvents(links []linkEvent) (linked map[int][]board.IssueEvent, seen map[[2]int]bool) {
	linked, seen = map[int][]board.IssueEvent{}, map[[2]int]bool{}
	for _, link := range links {
		a := link.Attributes
		record := func(item, other int) {
			linked[item] = append(linked[item], board.IssueEvent{Kind: board.EventLinked, Actor: f.resolveLogin(a.ChangedBy), CreatedAt: a.Changed})
			seen[[2]int{item, other}] = true
		}
		switch strings.TrimSuffix(link.Rel, "-Forward") {
		case "System.LinkTypes.Hierarchy":
			record(a.Source, a.Target)
			record(a.Target, a.Source)
		case "System.LinkTypes.Dependency":
			record(a.Target, a.Source)
		}
	}
	return linked, seen
}

// readFeed reads a limited number of pages of a reporting feed, oldest first. If the server fails, it returns no
// entries and ended = false, so that the relevant work items are read individually.
func readFeed[T any](ctx context.Context, f *Forge, name string, since time.Time, pages int, filter url.Values) (all []T, ended bool, err error) {
	query := url.Values{"startDateTime": {since.UTC().Format(time.RFC3339)}}
	for ; pages > 0 && !ended; pages-- {
		maps.Copy(query, filter)
		var page struct {
			Values []T    `json:"values"`
			Next   string `json:"continuationToken"`
			Last   bool   `json:"isLastBatch"`
		}
		err := f.sendRequest(httpclient.AsLargeRead(ctx), request{operation: "reading the project's history", path: f.projectAPIURL("wit/reporting/" + name), query: query}, &page)
		if err != nil && (ctx.Err() != nil || errors.Is(err, forge.ErrRateLimited)) {
			return nil, false, err
		} else if err != nil {
			return nil, false, nil
		}
		all, ended, query = append(all, page.Values...), page.Last, url.Values{"continuationToken": {page.Next}}
	}
	return all, ended, nil
}
