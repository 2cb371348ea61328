package gitea

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/tracker"
)

// bodyRecord is what this machine has observed of an issue's current body. Where Gitea hides the edit
// history, only this record distinguishes an edit from the other activity that advances updated_at.
type bodyRecord struct {
	Digest string // of the issue's ID and body
	// SeenAt is the issue's updated_at when this body was first observed.
	SeenAt time.Time
	// Changed is set if a different body was observed before.
	Changed bool `json:",omitempty"`
	// LabeledAt is the time at which a ready label was added while the issue had this body, if any.
	LabeledAt time.Time `json:"LabelledAt,omitzero"`
}

// estimateLastEdit returns the latest time at which the current body can have been written.
// isPossible is false if the body is the one that the issue was created with.
func (f *Forge) estimateLastEdit(issue *sdk.Issue, events []timelineEvent) (at time.Time, isPossible bool) {
	record, labeledAt := f.cache.observeBody(issue), f.findLastReadyLabel(events)
	// With no activity after the label, the label explains updated_at, unless the body is known to have changed.
	if record.LabeledAt.IsZero() && labeledAt.Equal(issue.Updated) && (!record.Changed || record.SeenAt.Before(labeledAt)) {
		record.LabeledAt = labeledAt
		f.cache.saveBodyRecord(issue, record)
	}
	switch {
	case !record.LabeledAt.IsZero():
		at = record.LabeledAt.Add(-time.Second) // the Ready rule treats an edit in the same second as the label as later
	case labeledAt.After(record.SeenAt):
		at = issue.Updated // the body may have differed when the label was added, and been restored since
	default:
		at = record.SeenAt
	}
	return at, record.Changed || at.After(issue.Created)
}

// findLastReadyLabel returns when a ready label or a plan's label was last added, or the zero time.
func (f *Forge) findLastReadyLabel(events []timelineEvent) (at time.Time) {
	for _, e := range events {
		if e.addsLabel() && e.CreatedAt.After(at) && (tracker.ContainsLabel(f.readyLabels, e.Label.Name) || board.Issue{Labels: []string{e.Label.Name}}.IsPlan()) {
			at = e.CreatedAt
		}
	}
	return at
}

func (m *issueCache) getBodyDirectory() string { return filepath.Join(m.dir, "bodies") }

func (m *issueCache) getBodyPath(issue *sdk.Issue) string {
	return filepath.Join(m.getBodyDirectory(), strconv.FormatInt(issue.Index, 10))
}

// observeBody returns the record of issue's body, and stores a new record if the body is new.
func (m *issueCache) observeBody(issue *sdk.Issue) bodyRecord {
	digest := fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%d %s", issue.ID, issue.Body)))
	var stored bodyRecord
	if m.dir != "" {
		if data, err := os.ReadFile(m.getBodyPath(issue)); err != nil || json.Unmarshal(data, &stored) != nil {
			stored = bodyRecord{}
		}
	}
	if stored.Digest == digest {
		return stored
	}
	record := bodyRecord{Digest: digest, SeenAt: issue.Updated, Changed: stored.Digest != ""}
	if !issue.Updated.Before(stored.SeenAt) { // otherwise a concurrent read has stored a newer body
		m.saveBodyRecord(issue, record)
	}
	return record
}

// saveBodyRecord replaces the record's file atomically, because several processes share it. It omits fsync, which
// would run once per listed issue. Without a record, any activity after the ready label counts as an edit.
func (m *issueCache) saveBodyRecord(issue *sdk.Issue, record bodyRecord) {
	if m.dir == "" || os.MkdirAll(m.getBodyDirectory(), 0o700) != nil {
		return
	}
	file, err := os.CreateTemp(m.getBodyDirectory(), "temp-")
	if err != nil {
		return
	}
	if errors.Join(json.NewEncoder(file).Encode(record), file.Close()) != nil || os.Rename(file.Name(), m.getBodyPath(issue)) != nil {
		_ = os.Remove(file.Name())
	}
}
