package web

import (
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
)

// AnyPort is the loopback address with port 0, for which the kernel assigns a free port.
const AnyPort = "127.0.0.1:0"

// ParseAddress parses PORT, :PORT or HOST:PORT, and returns an error unless HOST is a loopback address.
func ParseAddress(text string) (netip.AddrPort, error) {
	host, portText, err := net.SplitHostPort(text)
	if err != nil {
		host, portText = "", text
	}
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil {
		return netip.AddrPort{}, fmt.Errorf("%q is not an address: specify a port, such as 8080 or 127.0.0.1:8080", text)
	}
	if host == "" {
		host = "localhost"
	}
	ip, ok := parseLoopback(host)
	if !ok {
		return netip.AddrPort{}, fmt.Errorf("the dashboard listens only on loopback, and %s is not a loopback address: use 127.0.0.1:%d, and connect from "+
			"another machine through an SSH tunnel (`ssh -L %[2]d:127.0.0.1:%[2]d HOST`)", host, port)
	}
	return netip.AddrPortFrom(ip, uint16(port)), nil
}

// parseLoopback parses host and reports whether it is a loopback address. It makes no DNS lookup, because an attacker's
// hostname could resolve to loopback (DNS rebinding).
func parseLoopback(host string) (netip.Addr, bool) {
	if strings.EqualFold(host, "localhost") {
		host = "127.0.0.1"
	}
	ip, err := netip.ParseAddr(host)
	return ip.Unmap(), err == nil && ip.IsLoopback()
}
