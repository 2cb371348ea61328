package step

import "github.com/drover/drover/internal/issue"

// preWriteFact names a value that a step reads and then overwrites.
type preWriteFact int

const (
	factHoldLabel preWriteFact = iota
	factDraft
	factEditedDescription
)

// preWriteKey identifies a fact within one step. revision is Record.Revision when the step began.
type preWriteKey struct {
	revision int
	fact     preWriteFact
	issue    issue.Key // set only for factHoldLabel
}

// readBeforeWrite returns what read returned in the step's first attempt. A retry would otherwise read the step's own
// write.
func (e *Executor) readBeforeWrite(key preWriteKey, read func() (bool, error)) (bool, error) {
	if value, found := e.preWriteState.Load(key); found {
		return value.(bool), nil
	}
	value, err := read()
	if err == nil {
		e.preWriteState.Store(key, value)
	}
	return value, err
}
