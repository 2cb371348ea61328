package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

func describeMechanism() string {
	abi, _ := ll.LandlockGetABIVersion()
	return fmt.Sprintf("Landlock ABI %d", abi)
}

// ruleset is a Landlock ruleset. Its descriptor is close-on-exec, and stays open until the supervisor exits.
type ruleset struct {
	descriptor int
	flags      uint32
}

// buildRuleset returns the ruleset that allows grants. sharedNetwork is non-nil if the network is restricted without a
// namespace, which takes a system call for each allowed port.
func buildRuleset(grants []grant, sharedNetwork *networkSpec) (r ruleset, err error) {
	abi, err := ll.LandlockGetABIVersion()
	if err != nil {
		return r, fmt.Errorf("query the Landlock ABI, which needs Linux 5.13 or later with Landlock enabled: %w", err)
	}
	var rules []landlock.Rule
	for _, g := range grants {
		info, err := os.Lstat(g.Path)
		if err != nil || info.Mode().Type() == fs.ModeSymlink {
			continue // changed since the policy was made
		}
		rights := g.Access.toLandlockRights(info.IsDir())
		if abi < 2 {
			rights &^= ll.AccessFSRefer // requesting this right would disable Landlock entirely
		}
		rules = append(rules, landlock.PathAccess(rights, g.Path).IgnoreIfMissing())
	}
	config := landlock.Config{HandledAccessFS: landlock.V9.HandledAccessFS, Scoped: landlock.V9.Scoped}
	if sharedNetwork != nil && abi >= minNetworkABI {
		config.HandledAccessNet, rules = ll.AccessNetConnectTCP, append(rules, buildPortRules(*sharedNetwork)...)
	}
	if r.descriptor, r.flags, err = config.BestEffort().NewRulesetFD(rules...); err != nil {
		return r, fmt.Errorf("build the Landlock rules: %w", err)
	}
	return r, nil
}

// confineThread irreversibly restricts the calling thread and its child processes.
func (r ruleset) confineThread() error {
	// With no_new_privs, not even root gets its capabilities back by running a program.
	var none [2]unix.CapUserData
	if err := errors.Join(
		unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0),
		unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]),
	); err != nil {
		return fmt.Errorf("drop privileges: %w", err)
	}
	if err := ll.LandlockRestrictSelf(r.descriptor, r.flags); err != nil {
		return fmt.Errorf("enforce the Landlock rules: %w", err)
	}
	return nil
}

func (a access) toLandlockRights(isDir bool) landlock.AccessFSSet {
	const (
		readRights = ll.AccessFSReadDir | ll.AccessFSReadFile | ll.AccessFSExecute
		fileRights = ll.AccessFSReadFile | ll.AccessFSExecute | ll.AccessFSWriteFile | ll.AccessFSTruncate |
			ll.AccessFSIoctlDev | ll.AccessFSResolveUnix
	)
	var rights landlock.AccessFSSet
	switch a {
	case accessList:
		rights = ll.AccessFSReadDir
	case accessRead:
		rights = readRights
	case accessConnect:
		rights = readRights | ll.AccessFSResolveUnix
	case accessDevice:
		rights = readRights | ll.AccessFSWriteFile | ll.AccessFSTruncate | ll.AccessFSIoctlDev
	case accessWrite:
		rights = landlock.V9.HandledAccessFS &^ (ll.AccessFSMakeChar | ll.AccessFSMakeBlock)
	}
	if !isDir {
		rights &= fileRights
	}
	return rights
}
