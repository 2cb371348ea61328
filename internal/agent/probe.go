package agent

import "slices"

// Prober is an Agent whose program can be started without a model request or any cost.
type Prober interface {
	// ProbeVersion starts the program and returns its version and any other details that it reports. The result is empty
	// if the program cannot be started safely.
	ProbeVersion(ProgramRunner) (string, error)
}

// ProgramRunner runs a program in the same sandbox as a call. stdout is valid even if err is non-nil.
type ProgramRunner func(Program) (stdout string, err error)

// WithArgs returns a copy of p with args appended to Argv.
func (p Program) WithArgs(args ...string) Program {
	p.Argv = slices.Concat(p.Argv, args)
	return p
}
