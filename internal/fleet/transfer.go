package fleet

import (
	"context"
	"io"
	"net/http"
	"os"
	"slices"

	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/job"
)

// fetchObjects downloads the input objects and LFS files of the assignment o into the worker's mirror m.
func (l *engineClient) fetchObjects(ctx context.Context, o assignment, m *git.Mirror) error {
	objects := slices.Compact(o.Request.ListObjects())
	fetchPack := func(want, have []string) error {
		return l.sendRequest(ctx, http.MethodPost, "/objects", encodeJSON(packRequest{want, have}), func(pack io.Reader) error { return m.ImportPack(ctx, pack) })
	}
	err := m.ReceiveObjects(ctx, objects, fetchPack)
	if err == nil {
		refObjects := slices.DeleteFunc(o.Request.ListRefObjects(), func(id string) bool { return slices.Contains(objects, id) })
		err = m.ReceiveMissing(ctx, refObjects, func(missing []string) error { return fetchPack(missing, objects) })
	}
	for _, hash := range o.LFSHashes {
		if err == nil && !m.HasLFSObject(hash) {
			err = l.sendRequest(ctx, http.MethodGet, "/large/"+hash, nil, func(content io.Reader) error { return m.AddLFSObject(hash, content) })
		}
	}
	return err
}

// uploadChangeset uploads the LFS files and git objects of changeset to the engine.
func (l *engineClient) uploadChangeset(ctx context.Context, changeset job.Changeset, m *git.Mirror) error {
	if changeset == (job.Changeset{}) {
		return nil
	}
	hashes, err := m.ListLFSObjects(ctx, changeset.ParentCommit, changeset.Tree)
	if err != nil {
		return err
	}
	for _, hash := range hashes {
		file, err := os.Open(m.LFSObjectPath(hash))
		if err != nil {
			return err
		}
		if err := l.sendRequest(ctx, http.MethodPut, "/large/"+hash, file, nil); err != nil { // the HTTP client closes file
			return err
		}
	}
	pack, w := io.Pipe()
	defer pack.Close()
	go func() {
		w.CloseWithError(m.WritePack(ctx, []string{changeset.Tree}, []string{changeset.ParentCommit}, w))
	}()
	return l.sendRequest(ctx, http.MethodPut, "/objects", pack, nil)
}
