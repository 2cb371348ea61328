// Package claim stores each job's record on the git remote, where one process at a time can hold the claim.
//
// A claim is a commit whose message is the record, under one ref for each of the job's issues. The refs change only by
// compare-and-swap, in one atomic push that also contains any branch update. Exactly one machine therefore acquires an
// issue, and a superseded owner cannot push, regardless of its clock. strategy.go handles remotes that reject
// custom refs or atomic pushes.
package claim

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/drover/drover/internal/job"
)

// State is the state of a Claim.
type State string

// The states of a claim.
const (
	StateHeld  State = "held"    // a process is working on the job
	StateIdle  State = "resting" // no step can run; any process may acquire the claim when a step is ready
	StateEnded State = "ended"   // only a minimal record with the attempt statistics remains
)

// Process identifies one run of drover.
type Process struct {
	Machine string `json:"machine"` // identical for all processes that share a state directory
	ID      string `json:"id"`
}

// Claim is one version of a job's claim.
type Claim struct {
	State     State     `json:"state"`
	Owner     Process   `json:"by"`
	ExpiresAt time.Time `json:"expires,omitzero"` // lease expiry of a claim in StateHeld
	// Serial makes every version a distinct commit, because two pushes of the same commit would both succeed.
	Serial string `json:"serial"`

	Record *job.Record `json:"-"`
	// Err is set if the claim cannot be decoded. Such a claim is never acquired.
	Err error `json:"-"`

	ref, id string
}

// maxRecordBytes is the maximum size of an encoded record.
const maxRecordBytes = 32 << 20

type envelope struct {
	Claim
	Record json.RawMessage `json:"record"`
}

// encode serializes c as JSON. It escapes "#" and "@", which forges would parse as references and mentions in a commit
// message.
func (c Claim) encode() (string, error) {
	record, err := json.Marshal(c.Record)
	if err != nil {
		return "", err
	}
	if len(record) > maxRecordBytes {
		return "", fmt.Errorf("the job's record exceeds the claim size limit of %d MiB: run `drover release %s`, and split the issue", maxRecordBytes>>20, c.Record.Issue)
	}
	data, err := json.Marshal(envelope{c, record})
	return strings.NewReplacer("#", `\u0023`, "@", `\u0040`).Replace(string(data)), err
}

func decodeClaim(ref, id, text string) Claim {
	var w envelope
	err := fmt.Errorf("claim size of %d bytes exceeds the limit of %d bytes", len(text), 2*maxRecordBytes)
	if len(text) <= 2*maxRecordBytes { // allow for escape sequences
		err = json.Unmarshal([]byte(text), &w)
	}
	c := w.Claim
	if key, _ := parseIssueKey(ref); err == nil && key != mergeLockKey {
		c.Record, err = job.Decode(w.Record)
	}
	if err == nil && c.State == StateEnded && c.Record != nil && c.Record.Outcome == nil {
		err = errors.New("the claim's state is ended, but the record has no outcome")
	}
	if err != nil {
		c = Claim{State: StateHeld, Err: fmt.Errorf("cannot decode the claim %s: %w (to delete it: git push origin :%s)", ref, err, ref)}
	}
	c.ref, c.id = ref, id
	return c
}
