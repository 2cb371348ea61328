package linkparser

import (
	"maps"
	"slices"

	"github.com/drover/drover/internal/issue"
)

// maxDependencyEdges limits the edges implied by phases, which grow quadratically with the body's length.
const maxDependencyEdges = 100_000

// A stage is a group of sub-issues that can be worked on in parallel.
type stage struct {
	members      []Ref
	dependencies []Ref // explicit dependencies, which replace the dependency on the previous stage
}

// epic collects sub-issues and their order.
type epic struct {
	children             map[issue.Key]bool
	explicitDependencies map[issue.Key][]Ref // dependencies stated in the body, by issue, whether or not it is a sub-issue
	// grouping contains the phases or levels under which sub-issues are listed. statedOrder contains a section such as
	// "Implementation order", and takes precedence where the two differ.
	grouping, statedOrder sequence
	isInStatedOrder       bool // the current line belongs to statedOrder
}

// A sequence is an ordered list of stages.
type sequence struct {
	stages   []stage
	assigned map[issue.Key]bool // the sub-issues that belong to a stage
}

func (e *epic) getSequence() *sequence {
	if e.isInStatedOrder {
		return &e.statedOrder
	}
	return &e.grouping
}

func (e *epic) addChildren(refs []Ref, inStage bool) {
	if e.children == nil {
		e.children, e.grouping.assigned, e.statedOrder.assigned = map[issue.Key]bool{}, map[issue.Key]bool{}, map[issue.Key]bool{}
	}
	for _, ref := range refs {
		if ref.Repo != "" {
			continue
		}
		e.children[ref.Key] = true
		if assigned := e.getSequence().assigned; inStage && !assigned[ref.Key] {
			assigned[ref.Key] = true
			last := e.currentStage()
			last.members = append(last.members, ref)
		}
	}
}

func (e *epic) startStage() {
	s := e.getSequence()
	s.stages = append(s.stages, stage{})
}

func (e *epic) currentStage() *stage {
	s := e.getSequence()
	if len(s.stages) == 0 {
		e.startStage()
	}
	return &s.stages[len(s.stages)-1]
}

func (e *epic) addDependencies(subject Ref, dependencies []Ref) {
	if subject.Repo != "" {
		return
	}
	if e.explicitDependencies == nil {
		e.explicitDependencies = map[issue.Key][]Ref{}
	}
	e.explicitDependencies[subject.Key] = append(e.explicitDependencies[subject.Key], dependencies...)
}

// resolveDependencies returns the sub-issues and the dependencies of each. Explicit dependencies replace those implied
// by the order. ok is false if the total exceeds maxDependencyEdges.
func (e *epic) resolveDependencies() (keys []issue.Key, dependencies map[issue.Key][]Ref, ok bool) {
	keys = slices.SortedFunc(maps.Keys(e.children), issue.Compare)
	implied := map[issue.Key][]Ref{}
	phaseDependencies := map[issue.Key][]Ref{}
	e.addImpliedDependencies(implied, e.grouping.stages)
	e.addImpliedDependencies(implied, e.statedOrder.stages)
	for _, s := range e.grouping.stages { // a phase's dependency on an issue outside the stated order still applies
		outside := slices.DeleteFunc(slices.Clone(s.dependencies), func(r Ref) bool { return r.Repo == "" && e.statedOrder.assigned[r.Key] })
		for _, m := range s.members {
			if e.statedOrder.assigned[m.Key] {
				phaseDependencies[m.Key] = outside
			}
		}
	}
	total := 0
	for _, n := range keys {
		if total += len(implied[n]) + len(phaseDependencies[n]) + len(e.explicitDependencies[n]); total > maxDependencyEdges {
			return keys, nil, false
		}
		refs := slices.DeleteFunc(deduplicateRefs(slices.Concat(implied[n], phaseDependencies[n], e.explicitDependencies[n])), func(r Ref) bool { return r == Ref{Key: n} })
		if len(refs) == 0 {
			continue
		}
		if dependencies == nil {
			dependencies = map[issue.Key][]Ref{}
		}
		dependencies[n] = refs
	}
	return keys, dependencies, true
}

// addImpliedDependencies stores in implied the dependencies of each member of stages.
func (e *epic) addImpliedDependencies(implied map[issue.Key][]Ref, stages []stage) {
	var previous []Ref
	for _, s := range stages {
		for _, m := range s.members {
			if s.dependencies != nil || e.explicitDependencies[m.Key] != nil {
				implied[m.Key] = s.dependencies
			} else {
				implied[m.Key] = previous
			}
		}
		if len(s.members) > 0 {
			previous = s.members
		}
	}
}
