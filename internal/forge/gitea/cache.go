package gitea

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	sdk "code.gitea.io/sdk/gitea"
	"golang.org/x/sync/errgroup"

	"github.com/drover/drover/internal/board"
)

// minUnchangedDuration is how long an issue must have been unchanged before it is cached. updated_at has one-second
// resolution, so it misses a second change within the same second. The remaining margin covers a slow transaction, and
// a proxy that sets the Date header from its own clock.
const minUnchangedDuration = 10 * time.Second

// issueCache stores on disk the issue fields that a listing omits, because Gitea returns those fields only per issue.
// Each file begins with a checksum of its content and of everything that the content depends on. A stale, corrupt or
// partially written file fails the checksum, so no lock is needed and a failure only costs extra requests.
type issueCache struct {
	dir         string
	fingerprint atomic.Pointer[repoFingerprint] // as of the latest listing
}

// cacheEntry is the content of one cache file.
type cacheEntry struct {
	BlockedBy []board.Ref
	History   []board.IssueEvent
}

// cacheFormatVersion must be incremented when cacheEntry or the computation of its fields changes.
const cacheFormatVersion = 3

// repoFingerprint holds the values that affect cache entries without advancing an issue's updated_at: the repository's
// settings and the logins of its writers.
type repoFingerprint struct {
	isPrivate, hasDependencies bool
	logins                     []string
}

func (f *Forge) readFingerprint(ctx context.Context) (repoFingerprint, error) {
	var repo *sdk.Repository
	var users []*sdk.User
	var reads errgroup.Group
	reads.Go(func() (err error) { repo, err = f.getRepository(ctx); return err })
	reads.Go(func() (err error) { users, err = f.listAssignableUsers(ctx); return err })
	if err := reads.Wait(); err != nil {
		return repoFingerprint{}, err
	}
	var logins []string
	for _, user := range users {
		logins = append(logins, fmt.Sprint(user.ID, " ", user.UserName))
	}
	slices.Sort(logins)
	return repoFingerprint{repo.Private, repo.InternalTracker.EnableIssueDependencies, logins}, nil
}

// computeChecksum hashes content and its inputs. The inputs include the label, author and assignee names, because a
// rename does not advance updated_at.
func computeChecksum(fingerprint repoFingerprint, issue *sdk.Issue, content []byte) []byte {
	hash := sha256.New()
	fmt.Fprintf(hash, "%d %v %d %d %q %q %q %q %q %q", cacheFormatVersion, fingerprint, issue.ID, issue.Updated.Unix(), issue.Title, issue.Body,
		slices.Sorted(slices.Values(getLabelNames(issue.Labels))), getAuthorLogin(issue.Poster, issue.OriginalAuthor), slices.Sorted(slices.Values(listAssignees(issue))), content)
	return fmt.Appendf(nil, "%x", hash.Sum(nil))
}

func (m *issueCache) path(number int) string { return filepath.Join(m.dir, strconv.Itoa(number)) }

// storeEntry caches the blockers and history of issue. reply is the response that returned raw at the start of the
// read.
func (m *issueCache) storeEntry(fingerprint repoFingerprint, raw *sdk.Issue, reply *sdk.Response, issue board.Issue) {
	// Changes to pull requests and to other repositories do not update the issue.
	hasExternalState := len(issue.PullRequests) > 0 || slices.ContainsFunc(issue.BlockedBy, func(r board.Ref) bool { return r.Repo != "" })
	if isStable(raw, reply.Header) && !hasExternalState {
		writeWithChecksum(m.path(issue.Key.Number()), fingerprint, raw, cacheEntry{issue.BlockedBy, issue.History})
	}
}

// isStable reports whether issue had been unchanged for minUnchangedDuration at the Date in header.
func isStable(issue *sdk.Issue, header http.Header) bool {
	sentAt, err := http.ParseTime(header.Get("Date"))
	return err == nil && sentAt.Sub(issue.Updated) >= minUnchangedDuration
}

// writeWithChecksum stores value as JSON after its checksum. Errors are ignored, because they only cause cache misses.
func writeWithChecksum[T cacheEntry | []board.Merge](path string, fingerprint repoFingerprint, issue *sdk.Issue, value T) {
	content, err := json.Marshal(value)
	if err == nil && os.MkdirAll(filepath.Dir(path), 0o700) == nil {
		_ = os.WriteFile(path, slices.Concat(computeChecksum(fingerprint, issue, content), []byte("\n"), content), 0o600)
	}
}

// loadEntry reads the cache file of issue number. The caller must verify checksum before trusting entry.
func (m *issueCache) loadEntry(number int) (checksum, content []byte, entry cacheEntry, ok bool) {
	data, _ := os.ReadFile(m.path(number))
	checksum, content, _ = bytes.Cut(data, []byte("\n"))
	ok = json.Unmarshal(content, &entry) == nil
	return checksum, content, entry, ok
}

// listIssueNumbers lists the issues that have a file in directory.
func listIssueNumbers(directory string) []int {
	var numbers []int
	files, _ := os.ReadDir(directory)
	for _, file := range files {
		if number, err := strconv.Atoi(file.Name()); err == nil {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

// populateIssues converts the open issues and completes each from its cache entry, if valid. It evicts the entries of
// issues that are no longer open.
func (m *issueCache) populateIssues(fingerprint repoFingerprint, open []versionedIssue) []board.Issue {
	m.fingerprint.Store(&fingerprint)
	issues, listed := make([]board.Issue, len(open)), map[int]bool{}
	for i := range open {
		raw := &open[i].Issue
		issues[i], listed[int(raw.Index)] = toShallowIssue(open[i]), true
		if fingerprint.isPrivate {
			m.observeBody(raw)
		}
		if checksum, content, entry, ok := m.loadEntry(int(raw.Index)); ok && bytes.Equal(checksum, computeChecksum(fingerprint, raw, content)) {
			issues[i].Shallow, issues[i].BlockedBy, issues[i].History = false, entry.BlockedBy, entry.History
		}
	}
	for _, directory := range []string{m.dir, m.getBodyDirectory()} {
		for _, number := range listIssueNumbers(directory) {
			if !listed[number] {
				_ = os.Remove(filepath.Join(directory, strconv.Itoa(number)))
			}
		}
	}
	return issues
}

// evictBlockedBy evicts the issues that are blocked by any of missingRefs. Deleting an issue unblocks its dependents
// without advancing their updated_at.
func (m *issueCache) evictBlockedBy(missingRefs []board.Ref) {
	if len(missingRefs) == 0 {
		return
	}
	for _, number := range listIssueNumbers(m.dir) {
		if _, _, entry, _ := m.loadEntry(number); slices.ContainsFunc(entry.BlockedBy, func(r board.Ref) bool { return slices.Contains(missingRefs, r) }) {
			_ = os.Remove(m.path(number))
		}
	}
}
