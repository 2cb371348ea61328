package doctor

import (
	"context"
	"fmt"

	"github.com/drover/drover/internal/runner"
	"github.com/drover/drover/internal/textutil"
)

// diagnoseFleet runs an empty check on a worker, which verifies the endpoint connection and the worker's agents.
func (d *Doctor) diagnoseFleet(ctx context.Context) (string, error) {
	workers, err := d.Fleet.CountWorkers(ctx)
	if err != nil {
		return "", err
	}
	_, tip, err := d.BaseResolver.FetchTip(ctx)
	if err != nil {
		return "", errNoBase
	}
	_, err = d.Checks.Executor.RunChecks(ctx, runner.CheckSpec{Name: "doctor", Base: tip, Commit: tip}, runner.Progress{})
	f := d.Config.Fleet
	return fmt.Sprintf("%s on the task queue %s at %s; one has reached this machine, and has the agents and a sandbox", textutil.FormatCount(workers, "worker"), f.TaskQueue, f.Address), err
}
