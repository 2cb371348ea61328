package claude

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os/exec"
	"runtime"
	"time"

	"golang.org/x/text/unicode/norm"
)

// keychain is the entry in which Claude Code keeps the user's login on macOS.
type keychain struct {
	program string // empty on other systems
	service string
	home    string
}

// newKeychain derives the service name as Claude Code does: each configuredDir has a separate entry.
func newKeychain(configuredDir, home string) keychain {
	k := keychain{service: "Claude Code-credentials", home: home}
	if configuredDir != "" {
		sum := sha256.Sum256([]byte(norm.NFC.String(configuredDir)))
		k.service += fmt.Sprintf("-%x", sum[:4])
	}
	if runtime.GOOS == "darwin" {
		k.program = "/usr/bin/security"
	}
	return k
}

// readCredentials returns the zero value if the entry is missing, locked or corrupt.
func (k keychain) readCredentials() credentials {
	if k.program == "" {
		return credentials{}
	}
	// A locked keychain prompts for its password, which would block an unattended run.
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, k.program, "find-generic-password", "-s", k.service, "-w")
	cmd.Env = []string{"HOME=" + k.home}
	out, _ := cmd.Output()
	c, _ := parseCredentials(out)
	return c
}
