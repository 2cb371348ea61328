package registry

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/drover/drover/internal/sandbox"
)

const queryTimeout = 30 * time.Second

// queryToolchains runs, concurrently, the queries that have no result yet. The caller holds r.mu.
func (r *Resolver) queryToolchains(ctx context.Context, used []*ecosystem) error {
	outputs, errs := make([]*string, len(used)), make([]error, len(used))
	var running sync.WaitGroup
	for i, e := range used {
		if _, found := r.queryResults[e]; !found && e.query != "" {
			running.Go(func() {
				output, err := r.runQuery(ctx, e.query)
				if outputs[i] = &output; err != nil {
					outputs[i], errs[i] = nil, fmt.Errorf("query the registry of %s: %w", e.programs[0], err)
				}
			})
		}
	}
	running.Wait()
	for i, output := range outputs {
		if output != nil {
			r.queryResults[used[i]] = used[i].parseQuery(*output)
		}
	}
	return errors.Join(errs...)
}

// runQuery runs script in the sandbox, with no network, in an empty directory: no file of the repository can affect
// it. A failing exit status is not an error, since a toolchain need not be installed.
func (r *Resolver) runQuery(ctx context.Context, script string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	home, err := os.MkdirTemp("", "drover-registry-")
	if err != nil {
		return "", err
	}
	defer func() { _ = sandbox.RemoveAll(home) }()
	var output strings.Builder
	command := sandbox.Command{
		Argv: []string{"/bin/sh", "-c", script}, Dir: home, Home: home, Stdout: &output, Stderr: io.Discard,
		// These keep tools from downloading, which would be retried until the timeout.
		Env: []string{"COREPACK_ENABLE_NETWORK=0", "GOTOOLCHAIN=local", "npm_config_update_notifier=false"},
	}
	if err := r.WriteSettings(command); err != nil {
		return "", err
	}
	err = r.options.Sandbox.Run(ctx, command)
	if _, exited := errors.AsType[*sandbox.ExitError](err); exited {
		err = nil
	}
	return output.String(), err
}
