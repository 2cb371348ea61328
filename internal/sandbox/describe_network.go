package sandbox

// RestrictsNetwork reports whether commands are limited to their Network.
func (s *Sandbox) RestrictsNetwork() bool { return !s.options.Off && !s.options.OpenNetwork }

// HasPrivateNetwork reports whether each command gets a loopback of its own, so that fixed ports cannot collide.
func (s *Sandbox) HasPrivateNetwork() bool {
	m, err := s.method()
	return s.RestrictsNetwork() && err == nil && m == namespaces
}

// DescribeNetwork describes the network restriction on this machine, including its weaknesses without a network
// namespace.
func (s *Sandbox) DescribeNetwork() string {
	switch {
	case !s.RestrictsNetwork():
		return "the network is open, and runs share this machine's loopback"
	case s.HasPrivateNetwork():
		return "each run has a private network, and reaches only allowed hosts"
	}
	return "there is no network namespace, so the network is only partly restricted: " + describeSharedNetwork() +
		"; runs share this machine's loopback, so checks run one at a time unless workspace.max_parallel_checks is set"
}
