package sandbox

import (
	"fmt"
	"path"
	"strings"
)

// seatbeltBase is the part of a macOS profile that is the same for every command.
// The services are those for users, names, certificates, preferences and logging. The keychain
// and the services that start programs outside the sandbox are left out. mktemp ignores TMPDIR,
// and process-info-pidinfo, which would show drover's environment, is not denied by default.
const seatbeltBase = `(version 1)
(deny default)
(allow process-fork process-exec)
(deny process-info-pidinfo)
(allow signal process-info* process-info-pidinfo (target same-sandbox))
(allow pseudo-tty)
(allow file-read* file-write-data file-ioctl (literal "/dev/ptmx"))
(allow file-read* file-write-data (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))
(allow file-ioctl (regex #"^/dev/ttys[0-9]+$"))
(allow file-read* file-write* (regex #"^/private/var/folders/[^/]+/[^/]+/T/tmp\.[^/]+"))
(allow user-preference-read (preference-domain "com.openai.codex"))
(allow sysctl-read)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow ipc-posix-sem ipc-posix-shm system-socket)
(allow file-read-metadata)
(allow file-read-data (literal "/"))
(allow file-read* file-write-data (subpath "/dev/fd"))
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo")
  (global-name "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.system.notification_center")
  (global-name "com.apple.system.logger")
  (global-name "com.apple.logd")
  (global-name "com.apple.bsd.dirhelper")
  (global-name "com.apple.dnssd.service")
  (global-name "com.apple.SystemConfiguration.configd")
  (global-name "com.apple.SystemConfiguration.DNSConfiguration")
  (global-name "com.apple.cfprefsd.daemon")
  (global-name "com.apple.cfprefsd.agent")
  (local-name "com.apple.cfprefsd.agent")
  (global-name "com.apple.trustd")
  (global-name "com.apple.trustd.agent"))
`

// Seatbelt has no private loopback. With only loopback allowed, the proxy is the only route to other hosts.
const (
	seatbeltOpenNetwork = "(allow network-outbound (remote ip))\n(allow network-bind network-inbound (local ip))\n"
	seatbeltLoopback    = "(allow network-outbound (remote ip \"localhost:*\"))\n(allow network-bind (local ip))\n(allow network-inbound (local ip \"localhost:*\"))\n"
)

// formatSeatbeltProfile formats p as a sandbox-exec profile.
func (p policy) formatSeatbeltProfile(restrictsNetwork bool) string {
	const readOperations = "file-read* file-map-executable"
	operations := map[access]string{
		accessRead:    readOperations,
		accessConnect: readOperations + " network-outbound",
		accessDevice:  "file-read* file-write-data file-ioctl",
		accessWrite:   readOperations + " file-write* network-bind network-inbound network-outbound",
	}
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	var profile strings.Builder
	profile.WriteString(seatbeltBase)
	if restrictsNetwork {
		profile.WriteString(seatbeltLoopback)
	} else {
		profile.WriteString(seatbeltOpenNetwork)
	}
	listed := map[string]bool{"/": true}
	for _, g := range p.Grants {
		fmt.Fprintf(&profile, "(allow %s (subpath \"%s\"))\n", operations[g.Access], quote.Replace(g.Path))
		// Bun lists each ancestor of its working directory, and starts with no environment if it cannot.
		for dir := path.Dir(g.Path); g.Access == accessWrite && !listed[dir]; dir = path.Dir(dir) {
			listed[dir] = true
			fmt.Fprintf(&profile, "(allow file-read-data (literal \"%s\"))\n", quote.Replace(dir))
		}
	}
	return profile.String()
}
