//go:build unix && !linux && !darwin

package sandbox

func listMethods() []method        { return nil }
func describeMechanism() string    { return "none" }
func listProcesses(spec) []process { return nil }

func prepareSpawner(s spec) (spawnFunc, error) { return s.forkExec, nil }
func describeSharedNetwork() string            { return "no program is confined" }
