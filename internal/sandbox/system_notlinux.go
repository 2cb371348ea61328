//go:build unix && !linux

package sandbox

import (
	"context"
	"os"
	"os/exec"
	"syscall"
)

const adoptsOrphans = false

func newSupervisorCommand(ctx context.Context, _ spec) (*exec.Cmd, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, self)
	cmd.SysProcAttr = &syscall.SysProcAttr{}
	return cmd, nil
}
