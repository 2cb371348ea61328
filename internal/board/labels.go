package board

import (
	"cmp"
	"slices"
	"strings"
)

// Labels names the labels that drover reads and writes.
type Labels struct {
	Ready, InProgress, InReview, NeedsHuman string
	// ExtraHolds is the labels.hold setting: hold labels in addition to the built-in ones.
	ExtraHolds []string
	// usesStatusScheme is set under the scheme "status", whose boards track sub-issues individually.
	usesStatusScheme bool
}

// Labels whose names are not configurable.
const (
	ReadyForHuman = "ready-for-human" // a human must implement the issue
	TriageLabel   = "needs-triage"    // a maintainer must accept or reject the issue
	BaseFixLabel  = "base-fix"        // the issue fixes a failing base branch
	PlanLabel     = "partition-plan"
	PartLabel     = "partition-part"
)

// WithDefaults fills in the empty names in l from scheme: "plain" or "status". scoped is set for a forge whose label
// scopes end in two colons.
func (l Labels) WithDefaults(scheme string, scoped bool) Labels {
	s := Labels{Ready: "ready-for-agent", InProgress: "in-progress", InReview: "in-review"}
	if l.usesStatusScheme = scheme == "status"; l.usesStatusScheme {
		scope := "status:"
		if scoped {
			scope = "status::"
		}
		s = Labels{Ready: scope + "ready", InProgress: scope + "in-progress", InReview: scope + "in-review"}
	}
	l.Ready, l.InProgress, l.InReview = cmp.Or(l.Ready, s.Ready), cmp.Or(l.InProgress, s.InProgress), cmp.Or(l.InReview, s.InReview)
	l.NeedsHuman = cmp.Or(l.NeedsHuman, "needs-human")
	return l
}

// Statuses lists the mutually exclusive status labels.
func (l Labels) Statuses() []string { return []string{l.Ready, l.InProgress, l.InReview} }

// findFirstLabel returns the first label of the issue that matches one of names, in the issue's spelling.
func (i Issue) findFirstLabel(names ...string) string {
	for _, label := range i.Labels {
		if slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, label) }) {
			return label
		}
	}
	return ""
}

// ScopedLabelValues returns the values, in lower case, of the issue's labels of the form scope:value.
func (i Issue) ScopedLabelValues(scope string) []string {
	var values []string
	for _, label := range i.Labels {
		if name, value, ok := strings.Cut(label, ":"); ok && strings.EqualFold(strings.TrimSpace(name), scope) {
			values = append(values, strings.ToLower(strings.Trim(value, ": ")))
		}
	}
	return values
}

// IsPlan reports whether the issue is a partition plan.
func (i Issue) IsPlan() bool { return i.findFirstLabel(PlanLabel, "harness:partition-plan") != "" }

// priority is 0 for the most urgent issues and 3 for the least.
func (i Issue) priority() int {
	values := i.ScopedLabelValues("priority")
	if p := slices.IndexFunc([]string{"p0", "p1", "p2", "p3"}, func(p string) bool { return slices.Contains(values, p) }); p >= 0 {
		return p
	}
	return 2
}

// FindUserHoldLabel returns a hold label of issue other than the needs-human label that drover applies with a
// question, or "".
func (l Labels) FindUserHoldLabel(issue Issue) string {
	issue.Labels = slices.DeleteFunc(slices.Clone(issue.Labels), func(name string) bool { return strings.EqualFold(name, l.NeedsHuman) })
	return l.FindHoldLabel(issue)
}
