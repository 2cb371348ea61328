package testenv_test

import (
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/drover/drover/internal/testenv"
)

func TestRunInLoopbackNamespace_IsolatesEnvironmentAndNetwork(t *testing.T) {
	if os.Getenv("DROVER_TEST_OUTER_UID") == "" {
		t.Setenv("DROVER_TEST_OUTER_UID", strconv.Itoa(os.Getuid()))
		t.Setenv("MADE_UP_TOKEN", "secret")
	}
	if !testenv.RunInLoopbackNamespace(t) {
		return
	}
	switch os.Getenv("DROVER_TEST_VERDICT") {
	case "FAIL":
		t.Fatal("logged in the namespace")
	case "SKIP":
		t.Skip("logged in the namespace")
	}

	if entries, err := os.ReadDir(os.Getenv("HOME")); err != nil || len(entries) > 0 || os.Getenv("MADE_UP_TOKEN") != "" {
		t.Errorf("HOME contains %v (%v), and the environment is %q", entries, err, os.Environ())
	}
	if uid := strconv.Itoa(os.Getuid()); uid != os.Getenv("DROVER_TEST_OUTER_UID") {
		t.Errorf("the uid became %s", uid)
	}
	addresses, err := net.InterfaceAddrs()
	if err != nil || len(addresses) == 0 {
		t.Fatalf("the addresses are %v, %v", addresses, err)
	}
	for _, address := range addresses {
		if !address.(*net.IPNet).IP.IsLoopback() {
			t.Errorf("%s is an address", address)
		}
	}
}

func TestLoopbackNamespace_PropagatesResult(t *testing.T) {
	if !testenv.RunInLoopbackNamespace(t) {
		return
	}
	for _, verdict := range []string{"FAIL", "SKIP"} {
		cmd := exec.Command(os.Args[0], "-test.v", "-test.run=^TestRunInLoopbackNamespace_IsolatesEnvironmentAndNetwork$")
		cmd.Env = []string{"DROVER_TEST_VERDICT=" + verdict}
		out, err := cmd.CombinedOutput()
		if (err != nil) != (verdict == "FAIL") || !strings.Contains(string(out), "\n--- "+verdict) || !strings.Contains(string(out), "logged in the namespace") {
			t.Errorf("expected %s, got %v:\n%s", verdict, err, out)
		}
	}
}
