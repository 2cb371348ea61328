// Package egress is the proxy through which confined programs reach the network, and its allow-list.
package egress

import (
	"errors"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/idna"
)

// Rule allows one host, or all its subdomains.
type Rule struct {
	Host     string // in lower case and ASCII
	Wildcard bool   // matches the subdomains of Host, but not Host itself
	Port     int    // 0 for any
	// PublicOnly is set for a rule that no user or toolchain configured. Like a wildcard, it allows no private address.
	PublicOnly bool
}

var errRuleSyntax = errors.New(`the rule must be a host with no scheme or path, and optionally a port up to 65535, such as "api.example.com", "db.example.com:5432" or "*.example.com"`)

// ParseRule reads "name", "name:port", "*.suffix" or an IP address.
func ParseRule(text string) (rule Rule, err error) {
	host := strings.TrimSpace(text)
	if name, port, err := net.SplitHostPort(host); err == nil {
		if rule.Port, err = strconv.Atoi(port); err != nil || rule.Port < 1 || rule.Port > 65535 {
			return rule, errRuleSyntax
		}
		host = name
	}
	host, rule.Wildcard = strings.CutPrefix(host, "*.")
	if rule.Host = normalizeHost(host); rule.Host == "" {
		return rule, errRuleSyntax
	}
	return rule, nil
}

// ParseRules is ParseRule for a list. It skips the invalid entries, which therefore allow nothing.
func ParseRules(texts ...string) (rules []Rule) {
	for _, text := range texts {
		if rule, err := ParseRule(text); err == nil {
			rules = append(rules, rule)
		}
	}
	return rules
}

// hostProfile accepts the underscores that internal names often have.
var hostProfile = idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.VerifyDNSLength(true))

// normalizeHost returns the canonical form of a name or an IP address, or "" for anything else.
func normalizeHost(host string) string {
	if address, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil {
		return address.Unmap().String()
	}
	name, err := hostProfile.ToASCII(strings.TrimSuffix(host, "."))
	if err != nil || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789._-") != "" || strings.ContainsAny(name, "/@:*% ") {
		return ""
	}
	return name
}

func (r Rule) matches(host string, port int) bool {
	if r.Port != 0 && r.Port != port {
		return false
	}
	if r.Wildcard {
		return strings.HasSuffix(host, "."+r.Host)
	}
	return host == r.Host
}

// permission is what a list of rules allows for one destination.
type permission int

const (
	denied permission = iota
	publicAddresses
	anyAddress
)

func findPermission(rules []Rule, host string, port int) (granted permission) {
	for _, rule := range rules {
		switch {
		case !rule.matches(host, port):
		case rule.Wildcard || rule.PublicOnly:
			granted = publicAddresses
		default:
			return anyAddress
		}
	}
	return granted
}

// reservedPrefixes are not reachable on the public internet, or lead to an IPv4 address that may not be.
var reservedPrefixes = []netip.Prefix{
	netip.MustParsePrefix("0.0.0.0/8"), netip.MustParsePrefix("100.64.0.0/10"), netip.MustParsePrefix("192.0.0.0/24"),
	netip.MustParsePrefix("198.18.0.0/15"), netip.MustParsePrefix("240.0.0.0/4"),
	netip.MustParsePrefix("::/96"), netip.MustParsePrefix("64:ff9b:1::/48"), netip.MustParsePrefix("2002::/16"), netip.MustParsePrefix("fec0::/10"),
}

// nat64Prefix holds IPv4 addresses in its last four bytes.
var nat64Prefix = netip.MustParsePrefix("64:ff9b::/96")

// isPublic is false for loopback, private, link-local and other special addresses.
func isPublic(address netip.Addr) bool {
	if address = address.Unmap().WithZone(""); nat64Prefix.Contains(address) {
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	return address.IsGlobalUnicast() && !address.IsPrivate() &&
		!slices.ContainsFunc(reservedPrefixes, func(prefix netip.Prefix) bool { return prefix.Contains(address) })
}
