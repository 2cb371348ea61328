package fake

import (
	"sync"
)

// Mirror is the repository of one machine. It has only the commits and trees that the machine has fetched or written,
// and an operation on any other fails.
type Mirror struct {
	remote  *Remote
	present sync.Map // the IDs of commits and trees
}

// NewMirror returns an empty mirror of r.
func (r *Remote) NewMirror() *Mirror { return &Mirror{remote: r} }

// HasObject reports whether the mirror has the commit or tree id.
func (m *Mirror) HasObject(id string) bool {
	_, exists := m.present.Load(id)
	return exists
}

// AddObject adds id and all that is reachable from it to the mirror, and returns id.
func (m *Mirror) AddObject(id string) string {
	if id == "" || m.HasObject(id) {
		return id
	}
	c := m.remote.Objects.GetCommit(id)
	m.AddObject(c.Tree)
	for _, parent := range c.Parents {
		m.AddObject(parent)
	}
	m.present.Store(id, true)
	return id
}

// Clear removes all objects.
func (m *Mirror) Clear() { m.present.Clear() }
