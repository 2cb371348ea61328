package config

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/internal/egress"
)

// The values of sandbox.network.
const (
	NetworkRestricted = "restricted"
	NetworkOpen       = "open"
)

// Service is a server that runs inside the sandbox of each check run, and of each agent that has a shell.
type Service struct {
	Command      string            `toml:"command"`
	ReadyCommand string            `toml:"ready_command"`
	ReadyTimeout Duration          `toml:"ready_timeout"` // zero for DefaultReadyTimeout
	Env          map[string]string `toml:"env"`
}

// DefaultReadyTimeout applies to a service that sets no ready_timeout.
const DefaultReadyTimeout = time.Minute

func isVariableName(name string) bool { return regexp.MustCompile(`^[A-Za-z_]\w*$`).MatchString(name) }

// validateEnvNames validates names, a list of variables that are passed through from drover's environment.
func (a *validator) validateEnvNames(key string, names []string) {
	for i, name := range names {
		// The error does not quote an invalid entry, which may be NAME=secret.
		a.require(isVariableName(name), key,
			`must list names of variables, such as "NPM_TOKEN", and entry %d is not one; values come from drover's own environment`, i+1)
		a.require(!slices.Contains(ListCredentialVariables(), strings.ToUpper(name)), key, "may not name %s: agents never get drover's own credentials", name)
	}
}

func (a *validator) validateNetwork(s Sandbox) {
	a.validateChoice("sandbox.network", s.Network)
	for i, host := range s.AllowHosts {
		rule, err := egress.ParseRule(host)
		a.require(!slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, rule.Host), "sandbox.allow_hosts",
			"names %s, which inside a run is its own loopback; list the port in sandbox.allow_ports", rule.Host)
		a.require(err == nil, "sandbox.allow_hosts", "has an invalid entry at position %d: %v", i+1, err) // host is not quoted: it may be a URL with a password
	}
	for _, port := range s.AllowPorts {
		a.require(port >= 1 && port <= 65535, "sandbox.allow_ports", "contains %d, but a port must be from 1 to 65535", port)
	}
	a.require(s.MaxTempMB >= 4, "sandbox.max_temp_mb", "is %d, but must be 4 or more", s.MaxTempMB)
	a.require(s.MaxMemoryMB == 0 || s.MaxMemoryMB >= 64, "sandbox.max_memory_mb", "is %d, but must be 64 or more", s.MaxMemoryMB)
}

func (a *validator) validateServices(services map[string]Service) {
	for _, name := range slices.Sorted(maps.Keys(services)) {
		service, table := services[name], "services."+name
		a.require(regexp.MustCompile(`^[\w-]+$`).MatchString(name), "services", "has the name %q, but a name must consist of letters, digits, _ and -", name)
		a.require(strings.TrimSpace(service.Command) != "", table+".command", "must be the command that starts the service")
		a.require(service.ReadyTimeout.Duration >= 0, table+".ready_timeout", "is %s, but must be more than 0", service.ReadyTimeout)
		for _, variable := range slices.Sorted(maps.Keys(service.Env)) {
			a.require(isVariableName(variable), table+".env", "has the key %q, which is not a variable's name", variable)
		}
	}
}
