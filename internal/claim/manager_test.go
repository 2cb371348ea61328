package claim

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/drover/drover/internal/git"
)

func TestIsActive_ChecksProcessLocallyAndExpiryRemotely(t *testing.T) {
	m := newFakeRemote().newManager("a")
	m.IsAlive = func(id string) bool { return id == "alive" }
	past, future := time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	for name, tc := range map[string]struct {
		claim    Claim
		expected bool
	}{
		"idle":                     {Claim{State: StateIdle, Owner: m.Self}, false},
		"undecodable":              {Claim{State: StateHeld, Err: errors.New("invalid")}, true},
		"this process":             {Claim{State: StateHeld, Owner: m.Self, ExpiresAt: past}, true},
		"live local process":       {Claim{State: StateHeld, Owner: Process{"a", "alive"}, ExpiresAt: past}, true},
		"dead local process":       {Claim{State: StateHeld, Owner: Process{"a", "dead"}, ExpiresAt: future}, false},
		"other machine":            {Claim{State: StateHeld, Owner: Process{"b", "dead"}, ExpiresAt: future}, true},
		"other machine and expiry": {Claim{State: StateHeld, Owner: Process{"b", "alive"}, ExpiresAt: past}, false},
	} {
		if actual := m.IsActive(tc.claim); actual != tc.expected {
			t.Errorf("%s: got %t, expected %t", name, actual, tc.expected)
		}
	}
}

func TestValidateExpiry_RejectsDistantExpiryOfOtherMachine(t *testing.T) {
	m := newFakeRemote().newManager("a")
	validate := func(machine string, remaining time.Duration) error {
		return m.ValidateExpiry(Claim{State: StateHeld, Owner: Process{Machine: machine}, ExpiresAt: time.Now().Add(remaining), Record: newRecord("7")})
	}
	requireError(t, validate("b", testLeaseDuration), nil)
	requireError(t, validate("a", 24*time.Hour), nil)
	if err, expected := validate("b", 24*time.Hour), "`drover stop 7` and then `drover run 7`"; err == nil || !strings.Contains(err.Error(), expected) {
		t.Errorf("got %v, expected an error that contains %s", err, expected)
	}
}

func TestFetchSnapshot_ReportsUndecodableClaimAsHeld(t *testing.T) {
	for text, expected := range map[string]string{
		`not JSON`: "invalid character",
		`{"state": "resting", "record": {"version": 99}}`: "upgrade drover",
		`{"state": "ended", "record": {"version": 1, "issue": 1, "members": [{"issue": 1}], "tasks": [{"issue": 1}], "branch": "b"}}`: "no outcome",
	} {
		remote := newFakeRemote()
		remote.setClaimText(t, 1, text)

		snapshot := fetchSnapshot(t, remote.newManager("a"))

		c := snapshot.ByIssue["1"]
		if c.State != StateHeld || c.Err == nil || !strings.Contains(c.Err.Error(), expected) || !strings.Contains(c.Err.Error(), "git push origin :"+refPrefix+"1") {
			t.Errorf("%s: got %+v, expected a held claim whose error contains %q and the command that deletes it", text, c, expected)
		}
		if jobs := snapshot.Jobs(); len(jobs) > 0 {
			t.Errorf("%s: got the jobs %+v, expected none", text, jobs)
		}
	}
}

func TestCheckRefs_ReportsRefThatConflictsWithClaims(t *testing.T) {
	for ref, expected := range map[string]bool{
		"refs/drover/claims": true, "refs/heads/drover-claims": true, refPrefix + "1/nested": true, branchPrefix + "1/nested": true,
		"refs/heads/main": false, branchPrefix + "notes/1": false,
	} {
		remote := newFakeRemote()
		remote.refs[ref] = "abc"
		conflict, actual := errors.AsType[*git.RefConflictError](fetchSnapshot(t, remote.newManager("a")).CheckRefs())
		if actual != expected || actual && conflict.Existing != ref {
			t.Errorf("%s: got %v, expected a conflict: %t", ref, conflict, expected)
		}
	}
}
