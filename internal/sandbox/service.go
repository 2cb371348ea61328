package sandbox

import (
	"fmt"
	"time"
)

// Service is a server that runs in the same sandbox as a command, and is killed when the command exits.
type Service struct {
	Name string
	// Command and ReadyCommand run through sh -c. Command may stay in the foreground, or exit with status 0 and leave a daemon.
	Command string
	// ReadyCommand, if set, is repeated until it succeeds or ReadyTimeout is over.
	ReadyCommand string
	ReadyTimeout time.Duration
}

// ServiceError reports that a service did not become ready, so the command was not started, or that a service
// crashed and the command then failed.
type ServiceError struct{ Name, Reason string }

func (e *ServiceError) Error() string {
	return fmt.Sprintf("the service %s %s", e.Name, e.Reason)
}
