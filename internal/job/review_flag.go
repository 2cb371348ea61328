package job

import (
	"slices"

	"github.com/drover/drover/internal/guard"
)

// FlagKind classifies an effect of a change that may not be evident from the changed paths.
type FlagKind string

// Flag kinds that trigger a specialist.
const (
	PublicBehavior FlagKind = "public-behaviour"
	Architecture   FlagKind = "architecture"
	HotPath        FlagKind = "hot-path"
)

// Flag kinds that trigger a guard.
const (
	BreakingChange = FlagKind(guard.BreakingChange)
	Migration      = FlagKind(guard.Migration)
	SecurityRules  = FlagKind(guard.SecurityRules)
	TestsWeakened  = FlagKind(guard.TestsRemoved)
)

// FlagKinds lists every FlagKind.
var FlagKinds = []FlagKind{PublicBehavior, Architecture, HotPath, BreakingChange, Migration, SecurityRules, TestsWeakened}

// Flag is a reviewer's classification of a change. Unlike a Finding, a Flag does not request a fix.
type Flag struct {
	Kind   FlagKind `json:"kind"`
	File   string   `json:"file,omitempty" jsonschema:"the changed file that shows it best"`
	Reason string   `json:"reason,omitempty" jsonschema:"one sentence"`
}

func (f Flag) triggersGuard() bool {
	return f.Kind != PublicBehavior && f.Kind != Architecture && f.Kind != HotPath
}

func (r *Record) hasFlag(kinds ...FlagKind) bool {
	return slices.ContainsFunc(r.Review.Flags, func(f Flag) bool { return slices.Contains(kinds, f.Kind) })
}

// addFlags adds flags to r.Review.Flags. Existing flags remain even if a later review omits them.
func (r *Record) addFlags(flags []Flag) {
	for _, f := range flags {
		if !slices.ContainsFunc(r.Review.Flags, func(o Flag) bool { return o.Kind == f.Kind && o.File == f.File }) {
			r.Review.Flags = append(r.Review.Flags, f)
			if f.triggersGuard() {
				r.Guards.ScannedCommit = ""
			}
		}
	}
}

// FlaggedViolations converts the review flags that trigger a guard to violations.
func (r *Record) FlaggedViolations() []guard.Violation {
	var violations []guard.Violation
	for _, f := range r.Review.Flags {
		if f.triggersGuard() {
			violations = append(violations, guard.Violation{Kind: guard.Kind(f.Kind), Path: f.File, Detail: f.Reason})
		}
	}
	return violations
}
