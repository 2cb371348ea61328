package job_test

import (
	"testing"
	"time"

	"github.com/drover/drover/internal/job"
)

func newLeasedRecord(leaseID string) *job.Record {
	r := job.New(job.CreateParams{ClaimedIssues: []job.ClaimedIssue{{Issue: "1"}}, Tasks: []job.Task{{Issue: "1"}}}, nil, time.Now())
	r.LeaseID = leaseID
	return r
}

func TestAdoptStop_RejectsStopOfLaterLease(t *testing.T) {
	local, remote := newLeasedRecord("first"), newLeasedRecord("second")
	remote.Stop(time.Now())
	if local.AdoptStop(remote, time.Now()) {
		t.Error("its record would replace one with later work")
	}
}

func TestAdoptStop_RemovesConcurrentlyAddedHoldLabel(t *testing.T) {
	local := newLeasedRecord("first")
	remote := local.Clone()
	remote.Stop(time.Now())
	remote.LeaseID, remote.ClaimedIssues[0].AppliedLabels = "second", job.LabelSet{Status: job.StatusInProgress, BlockingLabel: job.NeedsHuman}
	if !local.AdoptStop(remote, time.Now()) || local.State() != job.Stopped {
		t.Fatalf("the job is %s", local.State())
	}
	if changes := local.ComputeLabelChanges(); len(changes) != 1 || changes[0].LabelToRemove != job.NeedsHuman {
		t.Errorf("the hold is not lifted: %+v", changes)
	}
}

func TestJoinStop_KeepsTheCauseOfACheckout(t *testing.T) {
	local := newLeasedRecord("first")
	remote := local.Clone()
	remote.Stop(time.Now())
	if !remote.MarkCheckedOut() || remote.MarkCheckedOut() {
		t.Error("expected only the first MarkCheckedOut to change the record")
	}
	if !local.AdoptStop(remote, time.Now()) || local.DescribeHalt() != remote.DescribeHalt() {
		t.Errorf("got %q, expected %q", local.DescribeHalt(), remote.DescribeHalt())
	}
}
