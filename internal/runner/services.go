package runner

import (
	"io"
	"slices"

	"github.com/drover/drover/internal/sandbox"
)

// Services are the servers that run beside checks and beside agents that have a shell.
type Services struct {
	List []sandbox.Service
	// Env holds NAME=value entries for them and for the programs that use them.
	Env []string
}

// withServices returns c configured to start the services before its program.
func (s *session) withServices(c sandbox.Command) sandbox.Command {
	services := s.localRunner.Services
	c.Services, c.ServiceOutput, c.Env = services.List, io.MultiWriter(s.log, &s.serviceLog), slices.Concat(services.Env, c.Env)
	return c
}
