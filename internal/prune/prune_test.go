package prune

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/drover/drover/internal/budget"
	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/store"
	"github.com/drover/drover/internal/workspace"
)

func newStateDir(t *testing.T) StateDir {
	t.Helper()
	dir := t.TempDir()
	db, err := store.Open(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	mirror, err := git.OpenMirror(t.Context(), filepath.Join(dir, "mirror.git"), git.Checkout{}, git.Credentials{})
	if err != nil {
		t.Fatal(err)
	}
	return StateDir{Store: db, SpendLog: &budget.SpendLog{Dir: filepath.Join(dir, "spend")}, Pools: &workspace.Pools{Dir: filepath.Join(dir, "work"), Mirror: mirror}}
}

func TestPrune_KeepsOnlyRecentAndResumableObjects(t *testing.T) {
	state := newStateDir(t)
	mirror := state.Pools.Mirror
	writeCommit := func(text string) string {
		id, err := mirror.WriteRecordCommit(t.Context(), text, nil)
		if err != nil {
			t.Fatal(err)
		}
		return id
	}
	ofOpenJob, ofCachedResult, ofEndedJob, unreferenced := writeCommit("open"), writeCommit("cached"), writeCommit("ended"), writeCommit("unreferenced")
	open, ended := &job.Record{Issue: "1"}, &job.Record{Issue: "2", Outcome: &job.Outcome{}}
	open.BaseCommit, ended.BaseCommit = ofOpenJob, ofEndedJob
	err := errors.Join(state.Store.SaveJob(open), state.Store.SaveJob(ended),
		state.Store.SaveResult("step", "1", fmt.Appendf(nil, `{"field_of_a_later_version": [%q]}`, ofCachedResult)),
		filepath.WalkDir(mirror.ObjectsDir(), func(path string, _ fs.DirEntry, _ error) error {
			return os.Chtimes(path, time.Time{}, time.Now().Add(-idleRetention-day))
		}))
	if err != nil {
		t.Fatal(err)
	}
	recent := writeCommit("recent")

	if err := state.Prune(t.Context()); err != nil {
		t.Fatal(err)
	}

	missing, err := mirror.ListMissingObjects(t.Context(), []string{ofOpenJob, ofCachedResult, recent, ofEndedJob, unreferenced})
	if expected := []string{ofEndedJob, unreferenced}; err != nil || !slices.Equal(missing, expected) {
		t.Errorf("deleted objects: got %q (%v), expected %q", missing, err, expected)
	}
}

func TestPrune_DeletesOnlyExpiredFilesOfDeletedJobs(t *testing.T) {
	const expired, recent = historyRetention + day, historyRetention - day
	state := newStateDir(t)
	stateDir := filepath.Dir(state.Store.LogDir())
	for path, age := range map[string]time.Duration{
		"logs/1/old.log": expired, "logs/2/old.log": expired, "logs/2/new.log": recent, "logs/3/old.log": expired, "logs/4/old.log": expired,
		"spend/old": expired, "spend/new": recent,
	} {
		writeAgedFile(t, filepath.Join(stateDir, path), age)
	}
	err := errors.Join(state.Store.SaveJob(&job.Record{Issue: "1"}), os.Chtimes(filepath.Join(stateDir, "logs/3"), time.Time{}, time.Now().Add(-expired)))
	if err != nil {
		t.Fatal(err)
	}

	if err := state.Prune(t.Context()); err != nil {
		t.Fatal(err)
	}

	for path, expected := range map[string]bool{
		"logs/1/old.log": true, // its job is in the store
		"logs/2/old.log": false, "logs/2/new.log": true, "logs/3": false,
		"logs/4/old.log": false, "logs/4": true, // a call may be about to write to a recent directory
		"spend/old": false, "spend/new": true,
	} {
		if _, err := os.Stat(filepath.Join(stateDir, path)); (err == nil) != expected {
			t.Errorf("%s: got %v, expected existence to be %t", path, err, expected)
		}
	}
}
