package detect

import (
	"os/exec"

	"github.com/drover/drover/internal/config"
)

// Agent returns the first supported agent on PATH, without running it. If none is found, it returns Claude Code, which
// is later reported as missing.
func Agent() (kind string, command []string) {
	onPath := func(name string) bool {
		_, err := exec.LookPath(name)
		return err == nil
	}
	switch {
	case onPath("claude"):
	case onPath("codex"):
		return config.AgentCodex, nil
	case onPath("gemini"):
		return config.AgentACP, []string{"gemini", "--acp"}
	}
	return config.AgentClaude, nil
}
