package checks

import (
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/internal/store"
)

// maxToleratedHosts is the maximum number of hosts stored per repository as refused during a passing run.
const maxToleratedHosts = 200

// findNeededHosts returns the refused hosts of a failed run that were never refused in a passing run on this machine.
// Tools send telemetry on every run, and such refusals must not prevent real failures from reaching the fixer.
func (c *Runner) findNeededHosts(refused []string, passed bool) ([]string, error) {
	if len(refused) == 0 {
		return nil, nil
	}
	key := computeKey("tolerated hosts")
	stored, _, err := c.Store.GetBaseCheck(key)
	tolerated := strings.Fields(stored.Log)
	unknown := slices.DeleteFunc(slices.Clone(refused), func(host string) bool { return slices.Contains(tolerated, host) })
	if !passed || err != nil {
		return unknown, err
	}
	tolerated = slices.Concat(unknown, tolerated)
	return nil, c.Store.SaveBaseCheck(key, store.BaseCheck{CheckedAt: time.Now(), Log: strings.Join(tolerated[:min(len(tolerated), maxToleratedHosts)], " ")})
}
