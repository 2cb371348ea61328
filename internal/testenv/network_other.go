//go:build !linux

package testenv

import (
	"errors"
	"os/exec"
)

var errNotLinux = errors.New("supported only on Linux")

func isolateNetwork(*exec.Cmd) error { return errNotLinux }

func enableLoopback() error { return errNotLinux }
