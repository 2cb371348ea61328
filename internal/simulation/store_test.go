package simulation_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/store"
)

// simMachine simulates a state directory: a mirror, a store and the scheduler lock.
type simMachine struct {
	name          string
	mirror        *fake.Mirror
	records       map[issue.Key]storedRecord
	baseChecks    map[string]store.BaseCheck
	stopRequests  map[issue.Key]bool
	changeCounter int64
	lockHolder    *simProcess // the last process to acquire the scheduler lock
}

type storedRecord struct {
	data  []byte
	epoch int
	open  bool
}

func newSimMachine(name string, mirror *fake.Mirror) *simMachine {
	return &simMachine{name: name, mirror: mirror, records: map[issue.Key]storedRecord{}, baseChecks: map[string]store.BaseCheck{}, stopRequests: map[issue.Key]bool{}}
}

// fakeStore is one process's view of its machine's store.
type fakeStore struct{ p *simProcess }

func (s fakeStore) runWrite(name string, change func(m *simMachine) error) error {
	return s.p.runEffect(context.Background(), targetStore, name, func() error { return change(s.p.machine) })
}

func (s fakeStore) SaveJob(r *job.Record) error {
	return s.runWrite(fmt.Sprint("save #", r.Issue), func(m *simMachine) error {
		if r.Epoch < m.records[r.Issue].epoch {
			return nil
		}
		data, err := json.Marshal(r)
		m.records[r.Issue] = storedRecord{data, r.Epoch, r.Outcome == nil}
		s.p.holderForIssue(r.Issue).checkSave(r)
		return err
	})
}

func (s fakeStore) GetJob(key issue.Key) (r *job.Record, err error) {
	s.p.withLock(func() {
		if row, ok := s.p.machine.records[key]; ok {
			r, err = job.Decode(row.data)
		}
	})
	return r, err
}

func (s fakeStore) ListOpenJobs() (records []*job.Record, err error) {
	s.p.mu.Lock()
	defer s.p.mu.Unlock()
	for _, key := range slices.SortedFunc(maps.Keys(s.p.machine.records), issue.Compare) {
		if row := s.p.machine.records[key]; row.open {
			r, err := job.Decode(row.data)
			if err != nil {
				return nil, err
			}
			records = append(records, r)
		}
	}
	return records, nil
}

func (s fakeStore) CountIssuesSince(time.Time) (n int, err error) {
	s.p.withLock(func() { n = len(s.p.machine.records) })
	return n, nil
}

func (s fakeStore) GetBaseCheck(key string) (c store.BaseCheck, found bool, err error) {
	s.p.withLock(func() { c, found = s.p.machine.baseChecks[key] })
	return c, found, nil
}

func (s fakeStore) SaveBaseCheck(key string, c store.BaseCheck) error {
	return s.runWrite("save the base's check", func(m *simMachine) error {
		m.baseChecks[key] = c
		return nil
	})
}

// DeleteJobResults is a no-op, because the fake agents cache no results.
func (s fakeStore) DeleteJobResults(issue.Key) error { return nil }

func (s fakeStore) SignalChange() error {
	return s.runWrite("nudge", func(m *simMachine) error {
		m.changeCounter++
		return nil
	})
}

// CountChangeSignals is called on every tick, like the poll for stop requests, so faultSuspend blocks an idle loop here.
func (s fakeStore) CountChangeSignals() (n int64, err error) {
	s.p.waitWhileSuspended("pass")
	s.p.withLock(func() { n = s.p.machine.changeCounter })
	return n, nil
}

func (s fakeStore) RequestStop(key issue.Key) error {
	return s.runWrite("ask to stop", func(m *simMachine) error {
		m.stopRequests[key] = true
		return nil
	})
}

func (s fakeStore) ConsumeStopRequest(key issue.Key) (asked bool, err error) {
	time.Sleep(time.Nanosecond) // let a step that has just started run before the next lease renewal
	s.p.waitWhileSuspended(key)
	s.p.withLock(func() {
		if asked = s.p.machine.stopRequests[key] && s.p.lifetimeCtx.Err() == nil; asked {
			delete(s.p.machine.stopRequests, key)
		}
	})
	return asked, nil
}

func (s fakeStore) CheckDiskSpace() error { return nil }
