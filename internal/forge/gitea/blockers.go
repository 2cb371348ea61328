package gitea

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	sdk "code.gitea.io/sdk/gitea"
	"golang.org/x/sync/errgroup"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/tracker"
)

// ReadBlockers implements tracker.IssueReader.
func (f *Forge) ReadBlockers(ctx context.Context, refs []board.Ref) (tracker.Blockers, error) {
	issues, err := f.readRefs(ctx, refs)
	if err != nil {
		return tracker.Blockers{}, err
	}
	blockers := tracker.NewBlockers(collectStates(issues))
	var mutex sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(4)
	for ref, issue := range issues {
		if !blockers.IsClosedInRepo(ref) {
			continue
		}
		group.Go(func() error {
			merges, err := f.getMerges(ctx, issue)
			mutex.Lock()
			defer mutex.Unlock()
			if len(merges) > 0 {
				blockers.Merges[ref.Key] = merges
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return tracker.Blockers{}, err
	}
	return blockers, nil
}

// getMerges returns the merges of a closed issue. It uses the cache while the issue's updated_at is unchanged.
func (f *Forge) getMerges(ctx context.Context, issue issueWithHeader) (merges []board.Merge, err error) {
	path := filepath.Join(f.cache.dir, "merges", strconv.FormatInt(issue.Index, 10))
	if f.cache.dir != "" {
		data, _ := os.ReadFile(path) // a missing file fails the checksum
		checksum, content, _ := bytes.Cut(data, []byte("\n"))
		if bytes.Equal(checksum, computeChecksum(repoFingerprint{}, issue.Issue, content)) && json.Unmarshal(content, &merges) == nil {
			return merges, nil
		}
	}
	merges, isFinal, err := f.readMerges(ctx, issue.Issue)
	if err == nil && isFinal && f.cache.dir != "" && isStable(issue.Issue, issue.header) {
		writeWithChecksum(path, repoFingerprint{}, issue.Issue, merges)
	}
	return merges, err
}

// readMerges reads the merges of issue from the server. isFinal is false if a closing pull request could still be
// merged, which does not necessarily update the issue.
func (f *Forge) readMerges(ctx context.Context, issue *sdk.Issue) (merges []board.Merge, isFinal bool, err error) {
	closes := map[int]bool{int(issue.Index): true}
	if issue.PullRequest == nil {
		events, err := f.readTimeline(ctx, int(issue.Index))
		if err != nil {
			return nil, false, err
		}
		closes = findMentioningPullRequests(issue, events)
		maps.DeleteFunc(closes, func(_ int, closesIssue bool) bool { return !closesIssue })
	}
	isFinal = true
	for _, number := range slices.Sorted(maps.Keys(closes)) {
		pr, err := f.readRawPullRequest(ctx, number)
		if err != nil {
			return nil, false, err
		}
		if isFinal = isFinal && pr.HasMerged; pr.HasMerged {
			merges = append(merges, convertPullRequest(pr).ToMerge(*cmp.Or(pr.MergedCommitID, new(""))))
		}
	}
	return merges, isFinal, nil
}

// issueWithHeader is an issue with the HTTP header of the response that returned it.
type issueWithHeader struct {
	*sdk.Issue
	header http.Header
}
