package coretest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/store"
	"github.com/drover/drover/internal/testenv"
)

const databaseFile = "drover.db"

// readEmptyDatabase returns the content of a migrated database, so that each machine does not run the migrations.
var readEmptyDatabase = sync.OnceValues(func() ([]byte, error) {
	directory, err := os.MkdirTemp("", "drover-coretest-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(directory)
	db, err := store.Open(context.Background(), directory)
	if err != nil {
		return nil, err
	}
	closeErr := db.Close()
	content, err := os.ReadFile(filepath.Join(directory, databaseFile))
	return content, errors.Join(closeErr, err)
})

// Machine is a host with its own state directory and mirror.
type Machine struct {
	Name     string // "machine-1" for the first
	StateDir string
	Mirror   *fake.Mirror
	// Store is the test's own connection to the machine's store.
	Store *store.Store

	fixture      *Fixture
	isBackground bool
}

// NewMachine adds a machine with an empty state.
func (w *Fixture) NewMachine() *Machine {
	w.t.Helper()
	w.mu.Lock()
	defer w.mu.Unlock()
	m := &Machine{Name: fmt.Sprint("machine-", len(w.machines)+1), StateDir: testenv.CreateMemoryDir(w.t), Mirror: w.NewMirror(), fixture: w}
	w.machines = append(w.machines, m)
	content, err := readEmptyDatabase()
	if err == nil {
		err = os.WriteFile(filepath.Join(m.StateDir, databaseFile), content, 0o600)
	}
	if err == nil {
		m.Store, err = store.Open(context.Background(), m.StateDir)
	}
	if err != nil {
		w.t.Fatalf("create the store of %s: %v", m.Name, err)
	}
	w.t.Cleanup(func() { _ = m.Store.Close() })
	return m
}

// Background returns a view of m whose commands return as soon as their process has started.
func (m *Machine) Background() *Machine {
	view := *m
	view.isBackground = true
	return &view
}

// JobStatus is an entry of `drover status`.
type JobStatus struct {
	// State is job.Paused for a runnable job that no process runs, and otherwise the state of Record.
	State  job.State
	Record *job.Record
}

// GetJobStatus returns the status of the job whose primary issue is issue, or the zero value if there is none.
func (m *Machine) GetJobStatus(key issue.Key) JobStatus {
	m.fixture.t.Helper()
	for _, status := range m.Status() {
		if status.Record.Issue == key {
			return status
		}
	}
	return JobStatus{}
}

func (m *Machine) isProcessAlive(name string) bool {
	return slices.ContainsFunc(m.fixture.listProcesses(), func(p *Process) bool { return p.name == name && p.IsRunning() })
}

// tryLock gives p the machine's lock for the repository until p exits, unless another process holds it.
func (m *Machine) tryLock(p *Process) bool {
	w := m.fixture
	w.mu.Lock()
	defer w.mu.Unlock()
	p.holdsLock = !slices.ContainsFunc(w.processes, func(other *Process) bool { return other.holdsLock && other.machine.Name == m.Name && other.IsRunning() })
	return p.holdsLock
}
