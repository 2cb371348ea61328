package config

import (
	"net"
	"strconv"
	"time"
)

// Fleet configures the Temporal server that dispatches calls and checks to workers. If Address is empty, they run
// locally.
type Fleet struct {
	Address   string `toml:"address"` // host:port
	Namespace string `toml:"namespace"`
	TaskQueue string `toml:"task_queue"`
	TLS       bool   `toml:"tls"`
	CAFile    string `toml:"ca_file"`
	CertFile  string `toml:"cert_file"`
	KeyFile   string `toml:"key_file"`
	// Listen is the address on which the engine listens for workers. Advertise is the address that workers dial, if
	// different.
	Listen    string `toml:"listen"`
	Advertise string `toml:"advertise"`
	// Heartbeat is the heartbeat timeout, after which a worker's call is reassigned to another worker.
	Heartbeat Duration `toml:"heartbeat"`
}

func (a *validator) validateFleet(f Fleet) {
	for _, address := range []struct{ key, value, example string }{
		{"fleet.address", f.Address, "temporal.example.com:7233"}, {"fleet.listen", f.Listen, "0.0.0.0:7420"}, {"fleet.advertise", f.Advertise, "engine.example.com:7420"},
	} {
		_, port, err := net.SplitHostPort(address.value)
		_, portErr := strconv.ParseUint(port, 10, 16)
		a.require(address.value == "" || err == nil && portErr == nil, address.key, "must be a host and a port, such as %q", address.example)
	}
	a.require(f.Advertise == "" || f.Listen != "", "fleet.advertise", "needs fleet.listen, so that the listening port is constant")
	a.require(f.Namespace != "", "fleet.namespace", "must not be empty")
	a.require(f.TaskQueue != "", "fleet.task_queue", "must not be empty")
	a.require((f.CertFile == "") == (f.KeyFile == ""), "fleet.cert_file", "and fleet.key_file must be set together; set both")
	a.require(f.Heartbeat.Duration >= 2*time.Second, "fleet.heartbeat", "is %s, but must be 2s or more", f.Heartbeat)
}
