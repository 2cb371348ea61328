package runner

import (
	"context"
	"net"
	"net/url"
	"slices"
	"sync"

	"github.com/drover/drover/internal/egress"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/registry"
	"github.com/drover/drover/internal/sandbox"
)

// NetworkPolicy lists the destinations that every run may connect to while the network is restricted.
type NetworkPolicy struct {
	Hosts []egress.Rule
	Ports []int // ports on this machine's loopback interface
	// Registries adds the package registries of a run's base commit.
	Registries *registry.Resolver
	// Upstream returns the user's own proxy for a URL, or nil.
	Upstream func(*url.URL) (*url.URL, error)
}

// deniedHostSet collects the destinations that the proxy denied during one run.
type deniedHostSet struct {
	mu           sync.Mutex
	destinations []string
}

// add reports whether the destination is new and was recorded.
func (r *deniedHostSet) add(destination string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.destinations) >= job.MaxRefusedHosts || slices.Contains(r.destinations, destination) {
		return false
	}
	r.destinations = append(r.destinations, destination)
	return true
}

func (r *deniedHostSet) list() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Sorted(slices.Values(r.destinations))
}

// configureNetwork starts a proxy for c that allows the policy's destinations, plus hosts and ports.
func (s *session) configureNetwork(ctx context.Context, c *sandbox.Command, hosts []string, ports []int) (closeProxy func(), err error) {
	policy := s.localRunner.Network
	if err := policy.Registries.WriteSettings(*c); err != nil {
		return nil, err
	}
	registryPorts, err := policy.Registries.ResolveLoopbackPorts(ctx, s.baseCommit)
	if err != nil {
		return nil, err
	}
	proxy := egress.NewProxy(egress.Options{
		Rules: slices.Concat(policy.Hosts, egress.ParseRules(hosts...)), Upstream: policy.Upstream,
		MoreRules: sync.OnceValue(func() []egress.Rule {
			rules, err := policy.Registries.ResolveRules(ctx, s.baseCommit)
			if err != nil {
				s.LogLine("[some package registries may be refused: " + err.Error() + "]")
			}
			return rules
		}),
		OnRefusal: func(destination string) {
			if s.deniedHosts.add(destination) {
				s.LogLine("[" + job.DescribeRefusedHosts([]string{destination}) + "]")
			}
		},
	})
	c.Network = &sandbox.Network{Gateway: proxy, Ports: slices.Concat(policy.Ports, registryPorts, ports)}
	s.network.Store(c.Network)
	return proxy.Close, nil
}

// prefetchRegistries queries the toolchains while a package manager is still starting, so that its first connection does not wait for that.
func (s *session) prefetchRegistries(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var query sync.WaitGroup
	if s.localRunner.Sandbox.RestrictsNetwork() {
		query.Go(func() { _, _ = s.localRunner.Network.Registries.ResolveRules(ctx, s.baseCommit) }) // the first connection repeats the query and reports any error
	}
	return func() {
		cancel()
		query.Wait()
	}
}

// DialLoopback implements agent.Host.
func (s *session) DialLoopback(ctx context.Context, port int) (net.Conn, error) {
	return s.network.Load().Dial(ctx, port)
}
