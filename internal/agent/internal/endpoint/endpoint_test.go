package endpoint

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/drover/drover/internal/agent"
)

func TestAllow_SeparatesLoopbackPortsFromHosts(t *testing.T) {
	var actual agent.Program
	Allow(&actual, "", "http://%", "models.example", "https://user:password@models.example/v1", "https://gateway.example:8443/v1",
		"http://127.0.0.1:4000/v1", "http://localhost", "https://localhost", "http://localhost:99999")
	expected := agent.Program{Hosts: []string{"models.example", "gateway.example:8443"}, Ports: []int{4000, 80, 443}}
	if diff := cmp.Diff(expected, actual); diff != "" {
		t.Error(diff)
	}
}
