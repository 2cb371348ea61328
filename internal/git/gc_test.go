package git

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"github.com/drover/drover/internal/testenv"
)

func backdateObjects(m *Mirror) error {
	return filepath.WalkDir(m.ObjectsDir(), func(path string, _ fs.DirEntry, _ error) error {
		return os.Chtimes(path, time.Time{}, time.Now().Add(-48*time.Hour))
	})
}

// interceptGit makes each git process whose subcommand is in subcommands wait until onStart has returned.
func interceptGit(t *testing.T, onStart func(subcommand string), subcommands ...string) {
	dir := t.TempDir()
	openPipe := func(name string) *os.File {
		path := filepath.Join(dir, name)
		if err := syscall.Mkfifo(path, 0o600); err != nil {
			t.Fatal(err)
		}
		pipe, err := os.OpenFile(path, os.O_RDWR, 0) // O_RDWR does not wait for a peer
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = pipe.Close() })
		return pipe
	}
	started, resumed := openPipe("started"), openPipe("resumed")
	script := fmt.Sprintf("#!/bin/sh\ncase $1 in %s) echo $1 >'%s'; read _ <'%s';; esac\nexec '%s' \"$@\"\n",
		strings.Join(subcommands, "|"), started.Name(), resumed.Name(), executablePath())
	if err := os.WriteFile(filepath.Join(dir, "git"), []byte(script), 0o755); err != nil {
		t.Fatal(err)
	}
	original := executablePath
	executablePath = func() string { return filepath.Join(dir, "git") }
	var listener sync.WaitGroup
	listener.Go(func() {
		for lines := bufio.NewScanner(started); lines.Scan() && lines.Text() != ""; {
			onStart(lines.Text())
			_, _ = resumed.WriteString("\n")
		}
	})
	t.Cleanup(func() {
		executablePath = original
		_, _ = started.WriteString("\n")
		listener.Wait()
	})
}

// A pushed claim has no ref in the mirror until the next fetch, which may come weeks later. A fetch that overlapped GC
// could create that ref while GC prunes the claim's commit.
func TestGC_ExcludesConcurrentFetch(t *testing.T) {
	testenv.SkipIfShort(t)
	ctx := t.Context()
	origin, err := OpenMirror(ctx, filepath.Join(t.TempDir(), "origin.git"), Checkout{}, Credentials{})
	if err != nil {
		t.Fatal(err)
	}
	mirror, err := OpenMirror(ctx, filepath.Join(t.TempDir(), "mirror.git"), Checkout{Origin: origin.git.dir}, Credentials{})
	if err != nil {
		t.Fatal(err)
	}
	var lockedCount atomic.Int64
	interceptGit(t, func(subcommand string) {
		lock := flock.New(mirror.git.dir + ".lock")
		defer lock.Close()
		if acquired, err := lock.TryRLock(); acquired || err != nil {
			t.Errorf("git %s started without the mirror lock (%v)", subcommand, err)
		}
		lockedCount.Add(1)
	}, "fetch", "repack", "prune")
	collect := func() error { return mirror.GC(ctx, nil, time.Now().Add(-24*time.Hour)) }
	fetch := func() error {
		_, err := mirror.Fetch(ctx)
		return err
	}

	for i, order := range [][2]func() error{{collect, fetch}, {fetch, collect}} {
		ref := fmt.Sprint("refs/drover/claims/", i)
		commit, err := mirror.WriteRecordCommit(ctx, ref, nil)
		if err = errors.Join(err, mirror.Push(ctx, []RefUpdate{{Ref: ref, New: commit}}), backdateObjects(mirror), order[0](), order[1]()); err != nil {
			t.Fatal(err)
		}
		if _, err := mirror.git.run(ctx, "fsck", "--connectivity-only"); err != nil {
			t.Fatalf("order %d: %v", i, err)
		}
	}
	if actual := lockedCount.Load(); actual != 6 {
		t.Errorf("got %d intercepted commands, expected 6", actual)
	}
}

func TestGC_KeepsReceivedObjectsWithoutRefs(t *testing.T) {
	testenv.SkipIfShort(t)
	ctx := t.Context()
	assertNoError := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	engine, err := OpenMirror(ctx, filepath.Join(t.TempDir(), "engine.git"), Checkout{}, Credentials{})
	assertNoError(err)
	worker, err := OpenMirror(ctx, filepath.Join(t.TempDir(), "worker.git"), Checkout{}, Credentials{})
	assertNoError(err)
	var sent []string
	for i := range maxPacks + 1 {
		commit, err := engine.WriteRecordCommit(ctx, fmt.Sprint(i), nil)
		assertNoError(err)
		assertNoError(worker.ReceiveObjects(ctx, []string{commit}, func(expected, existing []string) error {
			var pack bytes.Buffer
			assertNoError(engine.WritePack(ctx, expected, existing, &pack))
			return worker.ImportPack(ctx, &pack)
		}))
		sent = append(sent, commit)
	}
	assertNoError(backdateObjects(worker))

	assertNoError(worker.GC(ctx, sent[:1], time.Now().Add(-24*time.Hour)))

	missing, err := worker.ListMissingObjects(ctx, sent)
	if expected := sent[1 : len(sent)-maxReceivedIDs]; err != nil || !slices.Equal(missing, expected) {
		t.Errorf("missing objects: got %q (%v), expected %q", missing, err, expected)
	}
	if packs, _ := os.ReadDir(filepath.Join(worker.ObjectsDir(), "pack")); len(packs) > 6 {
		t.Errorf("got the pack files %v, expected them to be consolidated", packs)
	}
}

func TestGC_ConsolidatesPacksAboveLimit(t *testing.T) {
	f := newFixture(t)
	f.fetchIntoMirror()
	for i := range maxPacks + 1 {
		id, err := f.mirror.WriteRecordCommit(t.Context(), fmt.Sprint(i), nil)
		f.assertNoError(err)
		_, err = f.mirror.git.runWithInput(t.Context(), id+"\n", "pack-objects", "-q", filepath.Join(f.mirror.ObjectsDir(), "pack", "pack"))
		f.assertNoError(err)
	}

	f.assertNoError(f.mirror.GC(t.Context(), nil, time.Now().Add(-time.Hour)))

	if packs, _ := filepath.Glob(filepath.Join(f.mirror.ObjectsDir(), "pack", "*.pack")); len(packs) > 2 {
		t.Errorf("got %d packs, expected at most 2", len(packs))
	}
}
