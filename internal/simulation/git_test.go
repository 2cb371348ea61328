package simulation_test

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/git"
)

// sendGitRequest is the fake.Interceptor that runs each git operation of the process as an effect.
func (p *simProcess) sendGitRequest(ctx context.Context, request fake.Request, apply func() error) error {
	switch {
	case request.Method == "Push":
		return p.runEffect(ctx, targetRemote, "push "+request.Updates[0].Ref, func() error { return p.applyPush(request.Updates) })
	case request.Target == fake.TargetRemote:
		return p.runEffect(ctx, targetRemote, request.Method, apply)
	}
	return p.runEffect(ctx, targetMirror, request.Method, func() error {
		err := apply()
		if errors.Is(err, fake.ErrMissingObject) {
			p.recordViolation(invariantObjectsAvailable, "%s: %v", p.name, err)
		}
		return err
	})
}

// applyPush checks the invariants of each update before it changes the ref.
func (p *simProcess) applyPush(updates []git.RefUpdate) error {
	if err := p.remote.ValidateUpdates(updates); err != nil {
		p.tracef("%s: %v", p.name, err)
		return err
	}
	for _, u := range updates {
		p.checkObjectsPresent("a push", u.New)
		p.checkUpdate(u)
		p.remote.SetRef(u.Ref, u.New)
	}
	return nil
}

// writeTree stores the files that are not empty.
func (w *fixture) writeTree(files fake.Files) string {
	maps.DeleteFunc(files, func(_, content string) bool { return content == "" })
	return w.objects.WriteFiles(files, "", nil)
}

// computePatchID returns an ID for the changes between start and commit that does not depend on unchanged files.
func (w *fixture) computePatchID(start, commit string) (id string) {
	before, after := w.objects.ReadFiles(start), w.objects.ReadFiles(commit)
	for _, path := range w.objects.ListChangedPaths(start, commit) {
		id += fmt.Sprintf("%q %q %q\n", path, before[path], after[path])
	}
	return id
}
