package sandbox

import (
	"fmt"
	"math"
	"net"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// enterNetwork sets up the supervisor's new network namespace, and hands its listening sockets to drover.
func enterNetwork(spec networkSpec) error {
	if err := bringUpLoopback(); err != nil {
		return fmt.Errorf("enable the loopback interface: %w", err)
	}
	control, err := openControlSocket(controlDescriptor)
	if err != nil {
		return err
	}
	for _, port := range append([]int{spec.ProxyPort}, spec.Ports...) {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{Port: port}) // loopback is the only interface, in both families
		if err != nil {
			return err
		}
		if err := control.sendSocket(listener); err != nil {
			return err
		}
	}
	go control.serveDials()
	return nil
}

func bringUpLoopback() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK)
	return unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, request)
}

const (
	// minNetworkABI is the first Landlock ABI with rules for TCP ports.
	minNetworkABI = 4
	// firstUnprivilegedPort is the lowest port on which a project's test servers can listen.
	firstUnprivilegedPort = 1024
)

// buildPortRules allows connections to spec.Ports and all unprivileged ports. Landlock cannot distinguish loopback
// from other hosts, so stricter rules would block tests from their own servers.
func buildPortRules(spec networkSpec) (rules []landlock.Rule) {
	for _, port := range spec.Ports {
		rules = append(rules, landlock.ConnectTCP(uint16(port)))
	}
	for port := firstUnprivilegedPort; port <= math.MaxUint16; port++ {
		rules = append(rules, landlock.ConnectTCP(uint16(port)))
	}
	return rules
}

func describeSharedNetwork() string {
	if abi, _ := ll.LandlockGetABIVersion(); abi < minNetworkABI {
		return "a program that ignores the proxy variables can reach any host"
	}
	return "a program that ignores the proxy variables can reach any host by UDP or on a TCP port above 1023"
}
