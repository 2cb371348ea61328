package coretest

import (
	"fmt"
	"hash/fnv"
	"os"
	"time"

	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/runner"
)

// The minimum virtual durations of a local git operation, and of a request to the forge, the remote or a worker.
const (
	localLatency   = 10 * time.Microsecond
	requestLatency = time.Millisecond
)

// latencySeed selects another interleaving, to find a scenario that depends on the default one.
var latencySeed = os.Getenv("DROVER_TEST_INTERLEAVING")

// computeLatency returns a duration between minimum and twice minimum that depends only on the process and on identity.
// Concurrent operations therefore end at distinct virtual times, in an order that the Go scheduler cannot change.
func (p *Process) computeLatency(minimum time.Duration, identity ...any) time.Duration {
	hash := fnv.New64a()
	fmt.Fprintln(hash, identity, p.name, latencySeed)
	return minimum + time.Duration(hash.Sum64()%uint64(minimum))
}

func (p *Process) computeRequestLatency(request fake.Request) time.Duration {
	if request.Target == fake.TargetMirror {
		return p.computeLatency(localLatency, request.Method)
	}
	var refs []string
	for _, update := range request.Updates {
		refs = append(refs, update.Ref)
	}
	return p.computeLatency(requestLatency, request.Method, request.Key, refs)
}

func (p *Process) computeWorkerLatency(request runner.Request) time.Duration {
	if request.Checks != nil {
		return p.computeLatency(requestLatency, request.Checks.Job, request.Checks.Commands)
	}
	return p.computeLatency(requestLatency, request.Call.Job, request.Call.Issue, request.Call.Role)
}
