package agent_test

import (
	"slices"
	"testing"

	"github.com/drover/drover/internal/agent"
)

func TestWithArgs_DoesNotShareArgv(t *testing.T) {
	program := agent.Program{Argv: slices.Grow([]string{"/bin/agent"}, 4)}

	version, help := program.WithArgs("--version"), program.WithArgs("--help")

	if !slices.Equal(version.Argv, []string{"/bin/agent", "--version"}) || !slices.Equal(help.Argv, []string{"/bin/agent", "--help"}) {
		t.Errorf("got %q and %q, expected each copy to have its own argument", version.Argv, help.Argv)
	}
}
