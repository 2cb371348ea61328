package app

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/drover/drover/internal/fleet"
)

// maxFleetFileBytes is the maximum total size of the files sent with each fleet request.
const maxFleetFileBytes = 16 << 20

func (r *Repository) buildRepositorySpec() (fleet.RepositorySpec, error) {
	s := r.Settings
	spec := fleet.RepositorySpec{
		Name: filepath.Base(r.State.Path), Root: s.Checkout.Root, Git: r.localRunner.Mirror.Config(),
		Agent: s.Config.Agent, Workspace: s.Config.Workspace, Prices: s.Config.Prices, Services: s.Config.Services, AllowHosts: s.Config.Sandbox.AllowHosts,
	}
	paths, err := r.localRunner.Pools.ListCopySources()
	if err != nil {
		return spec, err
	}
	paths = append(paths, s.listAgentFiles()...)
	slices.Sort(paths)
	var size int64
	for _, path := range slices.Compact(paths) {
		file := fleet.File{Path: path}
		info, err := os.Stat(filepath.Join(spec.Root, path))
		if err != nil || !info.Mode().IsRegular() {
			continue // a command argument that looks like a path but is not a file
		}
		if size += info.Size(); size > maxFleetFileBytes {
			return spec, fmt.Errorf("the files in workspace.copy exceed the %d MB that can be sent to workers: have workspace.setup fetch them", maxFleetFileBytes>>20)
		}
		if file.Content, err = os.ReadFile(filepath.Join(spec.Root, path)); err != nil {
			return spec, err
		}
		file.Mode = info.Mode().Perm()
		spec.Files = append(spec.Files, file)
	}
	return spec, nil
}
