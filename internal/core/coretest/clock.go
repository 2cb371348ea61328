package coretest

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/drover/drover/internal/issue"
)

// ShiftClaimTimestamps adds offset to every timestamp in the claim of issue. For a later process, this simulates a
// clock jump of -offset.
func (w *Fixture) ShiftClaimTimestamps(key issue.Key, offset time.Duration) {
	w.t.Helper()
	ref, leaseID := fmt.Sprint("refs/drover/claims/", key), w.GetJobStatus(key).Record.LeaseID
	commit := w.Objects.GetCommit(w.ReadRefs()[ref])
	commit.Message = regexp.MustCompile(`\d{4}-\d\d-\d\dT[^"]+`).ReplaceAllStringFunc(commit.Message, func(text string) string {
		at, err := time.Parse(time.RFC3339Nano, text)
		if err != nil {
			w.t.Fatal(err)
		}
		return at.Add(offset).Format(time.RFC3339Nano)
	})
	// With another lease ID, the claim supersedes the stored record, which has the original timestamps.
	commit.Message = strings.ReplaceAll(commit.Message, leaseID, "shifted")
	w.SetRef(ref, w.Objects.WriteCommit(commit))
}
