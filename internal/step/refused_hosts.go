package step

import (
	"slices"

	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/job"
)

// sanitizeHosts sanitizes hosts for storage in a record. A sandboxed program chose the names, so they may contain a
// secret.
func (e *Executor) sanitizeHosts(hosts []string) []string {
	return sanitizeList(hosts, job.MaxRefusedHosts, e.Redactor.Redact)
}

// reportRefusedHosts logs a warning for the hosts that are not in req.RefusedHosts yet.
func (e *Executor) reportRefusedHosts(req Request, hosts []string) {
	if unreported := slices.DeleteFunc(slices.Clone(hosts), func(host string) bool { return slices.Contains(req.Record.RefusedHosts, host) }); len(unreported) > 0 {
		e.Events.Warn(event.HostsRefused, req.Record.Issue, "{detail}", job.DescribeRefusedHosts(unreported))
	}
}
