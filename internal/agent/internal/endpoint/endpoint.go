// Package endpoint adds the servers that an agent's program needs to its network allow-list.
package endpoint

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/drover/drover/internal/agent"
)

// Allow lets program reach each address, which is a URL or a host name. A loopback
// address is added to Ports, any other to Hosts. Empty and malformed addresses are skipped.
func Allow(program *agent.Program, addresses ...string) {
	for _, address := range addresses {
		if !strings.Contains(address, "://") {
			address = "https://" + address
		}
		parsed, err := url.Parse(address)
		if err != nil || parsed.Hostname() == "" {
			continue
		}
		if name := parsed.Hostname(); name != "localhost" && name != "127.0.0.1" {
			program.Hosts = appendUnique(program.Hosts, parsed.Host)
			continue
		}
		defaultPort := "443"
		if parsed.Scheme == "http" {
			defaultPort = "80"
		}
		if port, err := strconv.ParseUint(cmp.Or(parsed.Port(), defaultPort), 10, 16); err == nil {
			program.Ports = appendUnique(program.Ports, int(port))
		}
	}
}

func appendUnique[T comparable](values []T, value T) []T {
	if slices.Contains(values, value) {
		return values
	}
	return append(values, value)
}
