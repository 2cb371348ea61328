package coretest

import (
	"context"
	"slices"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/engine"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/report"
	"github.com/drover/drover/internal/snapshot"
)

// runQuery runs a read-only command, waits for its result and asserts that it succeeds.
func runQuery[T any](m *Machine, name string, query func(context.Context, components) (T, error)) (result T) {
	m.fixture.t.Helper()
	m.startProcess(name, nil, engine.ErrStop, command(func(ctx context.Context, _ *Process, s components) (err error) {
		result, err = query(ctx, s)
		return err
	}).run).AssertExitCode(ExitSuccess)
	return result
}

// ListBoardEntries is `drover board`.
func (m *Machine) ListBoardEntries() []board.Entry {
	m.fixture.t.Helper()
	return runQuery(m, "board", func(ctx context.Context, s components) ([]board.Entry, error) {
		view, err := s.services.NewLoader(s.labels).Load(ctx, snapshot.Query{AllowStacking: s.services.Policy.Stack})
		if err != nil {
			return nil, err
		}
		return view.Board.ListEntries(), nil
	})
}

// AssertBoardReason asserts the reason that `drover board` gives for issue, and returns the entry. The reason of a
// Ready issue is "".
func (m *Machine) AssertBoardReason(key issue.Key, expected board.IneligibleReason) board.Entry {
	m.fixture.t.Helper()
	entries := m.ListBoardEntries()
	index := slices.IndexFunc(entries, func(e board.Entry) bool { return e.Key == key })
	if index < 0 {
		m.fixture.t.Fatalf("#%s: got no entry on the board, expected the reason %q", key, expected)
	} else if actual := entries[index].Ineligibility; actual.Reason != expected {
		m.fixture.t.Errorf("#%s: got the reason %q (%s), expected %q", key, actual.Reason, actual.Detail, expected)
	}
	return entries[index]
}

// BoardState is what the dashboard shows of the board.
type BoardState = report.BoardState

// ObserveBoard returns the states that one dashboard process reads: at its start, and after each of changes.
func (m *Machine) ObserveBoard(changes ...func()) []BoardState {
	m.fixture.t.Helper()
	return runQuery(m, "web", func(ctx context.Context, s components) ([]BoardState, error) {
		newLoader := func(context.Context) (*snapshot.Loader, error) { return s.services.NewLoader(s.labels), nil }
		watcher := &report.BoardWatcher{Reader: s.reader, NewLoader: newLoader, Limits: m.fixture.Config.Pickup, AllowStacking: s.services.Policy.Stack}
		states := []BoardState{watcher.Read(ctx)}
		for _, change := range changes {
			change()
			states = append(states, watcher.Read(ctx))
		}
		return states, nil
	})
}

// GetIneligibility returns the reason and the detail that `drover board` shows for the open issue.
func (m *Machine) GetIneligibility(key issue.Key) board.Ineligibility {
	m.fixture.t.Helper()
	entries := m.ListBoardEntries()
	index := slices.IndexFunc(entries, func(e board.Entry) bool { return e.Key == key })
	if index < 0 {
		m.fixture.t.Fatalf("#%s: got no entry on the board, expected one", key)
	}
	return entries[index].Ineligibility
}
