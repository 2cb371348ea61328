package git

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
)

// WritePack writes to w a pack of the objects that are reachable from requested and not from existing.
func (m *Mirror) WritePack(ctx context.Context, requested, existing []string, w io.Writer) error {
	if slices.ContainsFunc(slices.Concat(requested, existing), func(name string) bool { return !isObjectID(name) }) {
		return errors.New("invalid object name: expected a full object ID")
	}
	missing, err := m.ListMissingObjects(ctx, existing)
	if err != nil {
		return err
	}
	revisions := slices.Clone(requested)
	for _, id := range existing {
		if !slices.Contains(missing, id) {
			// Excluding only the commit would omit just the objects shared with the parents of the requested commits.
			revisions = append(revisions, "^"+id, "^"+id+"^{tree}")
		}
	}
	return m.git.runStreaming(ctx, strings.NewReader(strings.Join(revisions, "\n")+"\n"), w, "pack-objects", "--revs", "--stdout", "--delta-base-offset", "--compression=1", "-q")
}

// unpackLimit is the object count from which a pack is stored without being unpacked, as in git fetch. Storing one pack
// per agent call would slow down every later command.
const unpackLimit = 100

// ImportPack adds the objects of pack to the mirror. It fails if pack is truncated or corrupt.
func (m *Mirror) ImportPack(ctx context.Context, pack io.Reader) error {
	buffered := bufio.NewReader(pack)
	header, err := buffered.Peek(12)
	if err != nil {
		return fmt.Errorf("read a pack: %w", err)
	}
	if binary.BigEndian.Uint32(header[8:]) < unpackLimit {
		return m.git.runStreaming(ctx, buffered, io.Discard, "unpack-objects", "-q")
	}
	return m.git.runStreaming(ctx, buffered, io.Discard, "index-pack", "--stdin")
}

// ListLFSObjects returns the hashes of the locally stored LFS objects that tree adds relative to base.
func (m *Mirror) ListLFSObjects(ctx context.Context, base, tree string) ([]string, error) {
	if _, err := os.Stat(m.lfsObjectsDir()); err != nil {
		return nil, nil //nolint:nilerr // no checkout has ever met a file in LFS
	}
	deltas, err := m.ListDeltas(ctx, base, tree)
	if err != nil {
		return nil, err
	}
	var ids, hashes []string
	for _, d := range deltas {
		if d.New.IsRegular() {
			ids = append(ids, d.New.ID)
		}
	}
	err = m.readBlobs(ctx, ids, func(_ int, prefix []byte, _ io.Reader) error {
		if match := lfsPointerPattern().FindSubmatch(prefix); match != nil && m.HasLFSObject(string(match[1])) {
			hashes = append(hashes, string(match[1]))
		}
		return nil
	})
	return hashes, err
}

// LFSObjectPath returns the path of the LFS object with the given hash, or "" if hash is not a SHA-256 hash.
func (m *Mirror) LFSObjectPath(hash string) string {
	if len(hash) != 2*sha256.Size || !isObjectID(hash) {
		return ""
	}
	return filepath.Join(m.lfsObjectsDir(), hash[:2], hash[2:4], hash)
}

// HasLFSObject reports whether the mirror stores the LFS object with the given hash.
func (m *Mirror) HasLFSObject(hash string) bool {
	_, err := os.Stat(m.LFSObjectPath(hash))
	return err == nil
}

// AddLFSObject stores content as an LFS object. It fails if content does not match hash.
func (m *Mirror) AddLFSObject(hash string, content io.Reader) error {
	path := m.LFSObjectPath(hash)
	if path == "" {
		return fmt.Errorf("invalid Git LFS object ID %q", hash)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := renameio.TempFile("", path)
	if err != nil {
		return err
	}
	defer file.Cleanup() //nolint:errcheck // it only removes what was not kept
	sum := sha256.New()
	if _, err := io.Copy(io.MultiWriter(file, sum), content); err != nil {
		return err
	}
	if fmt.Sprintf("%x", sum.Sum(nil)) != hash {
		return fmt.Errorf("received a corrupt Git LFS object: its content does not match the ID %s", hash)
	}
	return file.CloseAtomicallyReplace()
}

// maxReceivedIDs is the number of recently received object IDs that a mirror reports to the sender, so that shared
// objects are not sent again.
const maxReceivedIDs = 16

// ReceiveMissing calls fetch with the elements of objects that the mirror lacks. Unlike ReceiveObjects, it scales to
// any number of objects.
func (m *Mirror) ReceiveMissing(ctx context.Context, objects []string, fetch func(missing []string) error) error {
	if len(objects) == 0 {
		return nil
	}
	unlock, err := m.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	missing, err := m.ListMissingObjects(ctx, objects)
	if err != nil || len(missing) == 0 {
		return err
	}
	return fetch(missing)
}

// ReceiveObjects calls fetch with the commits and trees in objects that are not recorded as received. It is for a
// mirror without refs.
func (m *Mirror) ReceiveObjects(ctx context.Context, objects []string, fetch func(requested, existing []string) error) error {
	unlock, err := m.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	path := filepath.Join(m.git.dir, "received")
	list, _ := os.ReadFile(path) // a missing list only makes the transfer larger
	existing := slices.DeleteFunc(strings.Fields(string(list)), func(id string) bool { return !isObjectID(id) })
	requested := slices.DeleteFunc(slices.Clone(objects), func(id string) bool { return slices.Contains(existing, id) })
	if len(requested) == 0 {
		return nil
	}
	if err := fetch(requested, existing); err != nil {
		return err
	}
	existing = slices.Concat(objects, slices.DeleteFunc(existing, func(id string) bool { return slices.Contains(objects, id) }))
	return os.WriteFile(path, []byte(strings.Join(existing[:min(len(existing), maxReceivedIDs)], "\n")), 0o600)
}
