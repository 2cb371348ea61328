package egress

import (
	"net/netip"
	"testing"
)

func TestParseRule_RejectsInvalidHosts(t *testing.T) {
	for _, text := range []string{"", "*", "*.", "https://a.test", "a.test/path", "a.test:0", "a.test:70000", "a.*.test", "user@a.test", "a b.test", "10.0.0.0/8"} {
		if rule, err := ParseRule(text); err == nil {
			t.Errorf("ParseRule(%q) = %+v, expected an error", text, rule)
		}
	}
}

func TestFindPermission(t *testing.T) {
	rules := append(ParseRules(" API.Example.test. ", "db.test:5432", "*.cdn.test", "[fd00::1]:443", "bücher.test"), Rule{Host: "registry.test", PublicOnly: true})
	for _, c := range []struct {
		host     string
		port     int
		expected permission
	}{
		{"api.example.test", 8443, anyAddress},
		{"sub.api.example.test", 443, denied},
		{"db.test", 5432, anyAddress},
		{"db.test", 443, denied},
		{"a.b.cdn.test", 443, publicAddresses},
		{"cdn.test", 443, denied},
		{"othercdn.test", 443, denied},
		{"a.cdn.test.other.test", 443, denied},
		{"FD00:0::1", 443, anyAddress},
		{"xn--bcher-kva.test", 443, anyAddress},
		{"registry.test", 443, publicAddresses},
	} {
		if actual := findPermission(rules, normalizeHost(c.host), c.port); actual != c.expected {
			t.Errorf("%s:%d has permission %d, expected %d", c.host, c.port, actual, c.expected)
		}
	}
}

func TestIsPublic(t *testing.T) {
	for expected, addresses := range map[bool][]string{
		true: {"203.0.113.7", "172.32.0.1", "2001:db8::1", "64:ff9b::203.0.113.7"},
		false: {
			"127.0.0.2", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1", "0.0.0.0", "224.0.0.1", "255.255.255.255",
			"::1", "::", "fe80::1%eth0", "fd00::1", "::ffff:10.0.0.1", "64:ff9b::10.0.0.1", "2002:a00:1::",
		},
	} {
		for _, address := range addresses {
			if actual := isPublic(netip.MustParseAddr(address)); actual != expected {
				t.Errorf("isPublic(%s) = %t, expected %t", address, actual, expected)
			}
		}
	}
}
