// Package prune deletes old data from a state directory.
//
// The data of an open job is never deleted. The retention periods are long enough that data in use by another drover
// process is too recent to be deleted, so no process has to wait for pruning.
package prune

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/drover/drover/internal/budget"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/lazyregexp"
	"github.com/drover/drover/internal/store"
	"github.com/drover/drover/internal/workspace"
)

const (
	day = 24 * time.Hour
	// historyRetention is how long the record, calls, events and logs of an ended job, and the daily spend logs, are
	// retained.
	historyRetention = 30 * day
	// idleRetention is how long unused workspaces and git objects are retained.
	idleRetention = 14 * day
)

// StateDir is the state of one repository on an engine or a fleet worker.
type StateDir struct {
	Store    *store.Store
	SpendLog *budget.SpendLog
	Pools    *workspace.Pools // also provides the mirror
}

// objectIDPattern matches commit and tree IDs in any field of a JSON text. Prune scans the text instead of reading typed
// fields, because a false match only retains an object, whereas a missed field deletes unpushed work. The scan also covers
// fields that are added later, and records that this version cannot decode.
var objectIDPattern = lazyregexp.Regexp(`\b(?:[0-9a-f]{64}|[0-9a-f]{40})\b`)

// Prune deletes the data that is older than its retention period. It continues after an error and joins all errors.
func (f StateDir) Prune(ctx context.Context) error {
	historyCutoff, idleCutoff := time.Now().Add(-historyRetention), time.Now().Add(-idleRetention)
	errs := []error{f.Store.DeleteBefore(historyCutoff), f.pruneLogs(historyCutoff), removeOldFiles(f.SpendLog.Dir, historyCutoff), f.Pools.Prune(idleCutoff, historyCutoff)}
	texts, err := f.Store.ListResumableJSON()
	if err != nil {
		return errors.Join(append(errs, err)...)
	}
	var referencedIDs []string
	for _, text := range texts {
		referencedIDs = append(referencedIDs, objectIDPattern().FindAllString(text, -1)...)
	}
	// Garbage collection runs last because it needs free disk space.
	return errors.Join(append(errs, f.Pools.Mirror.GC(ctx, slices.Compact(slices.Sorted(slices.Values(referencedIDs))), idleCutoff))...)
}

// pruneLogs deletes the old logs and prompts of jobs that are no longer in the store.
func (f StateDir) pruneLogs(before time.Time) error {
	issues, err := f.Store.ListIssues()
	if err != nil {
		return err
	}
	jobs, _ := os.ReadDir(f.Store.LogDir()) // the directory does not exist before the first call
	for _, job := range jobs {
		dir := filepath.Join(f.Store.LogDir(), job.Name())
		if key, _ := issue.Parse(job.Name()); !slices.Contains(issues, key) {
			// Do not delete a recent directory: a call may have just created it and be about to write to it.
			abandoned := isOlderThan(dir, before)
			err = errors.Join(err, removeOldFiles(dir, before))
			if abandoned {
				_ = os.Remove(dir) // succeeds only if dir is empty
			}
		}
	}
	return err
}

func isOlderThan(path string, t time.Time) bool {
	info, err := os.Lstat(path)
	return err == nil && info.ModTime().Before(t)
}

// removeOldFiles removes the files in dir that were last modified earlier than before.
func removeOldFiles(dir string, before time.Time) (err error) {
	files, _ := os.ReadDir(dir) // a missing directory has no files
	for _, file := range files {
		if path := filepath.Join(dir, file.Name()); isOlderThan(path, before) {
			err = errors.Join(err, os.RemoveAll(path))
		}
	}
	return err
}
