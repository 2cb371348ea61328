package fake

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/internal/forge"
)

// CIRun is the input of one run of a CI check.
type CIRun struct {
	Name, Commit string
	Files        Files
	Attempt      int  // 1, plus the number of reruns on Commit
	IsBase       bool // Commit is on the default branch
}

// CIResult is the result of a CIRun.
type CIResult struct {
	State forge.CheckState // if it is empty, no check is reported
	Log   string
	// The check is absent for StartDelay, and then pending for Duration.
	StartDelay, Duration time.Duration
}

// CIFunc computes the result of a run. It is called with the forge locked, so it must not call methods of Forge.
type CIFunc func(CIRun) CIResult

// PassCI is a CIFunc that always succeeds.
func PassCI(CIRun) CIResult { return CIResult{State: forge.CheckSuccess} }

// FailCI returns a failure with log.
func FailCI(log string) CIResult { return CIResult{State: forge.CheckFailure, Log: log} }

type ciState struct {
	funcs  map[string]CIFunc
	runs   []*ciRun
	reruns []CIRun
}

type ciRun struct {
	CIRun
	result      CIResult
	id          string
	createdAt   time.Time
	cannotRerun bool
}

// SetCI defines the check name. It runs on a commit when the checks of that commit are first read, and on each rerun.
func (f *Forge) SetCI(name string, run CIFunc) {
	defer f.lock()()
	if f.ci.funcs == nil {
		f.ci.funcs = map[string]CIFunc{}
	}
	f.ci.funcs[name] = run
}

// SetCheck reports the state of a check on revision. After a rerun the check is pending, unless SetCI defines it.
func (f *Forge) SetCheck(revision, name string, state forge.CheckState, log string) {
	f.t.Helper()
	defer f.lock()()
	f.reportCheck(revision, name, CIResult{State: state, Log: log})
}

// SetStatus is SetCheck for a commit status, which cannot be rerun.
func (f *Forge) SetStatus(revision, name string, state forge.CheckState, log string) {
	f.t.Helper()
	defer f.lock()()
	f.reportCheck(revision, name, CIResult{State: state, Log: log}).cannotRerun = true
}

// ListReruns lists the runs that drover has requested.
func (f *Forge) ListReruns() []CIRun {
	defer f.lock()()
	return slices.Clone(f.ci.reruns)
}

func (f *Forge) reportCheck(revision, name string, result CIResult) *ciRun {
	f.t.Helper()
	commit := f.remote.requireCommit(revision)
	run := f.ci.findLatestRun(commit, name)
	if run == nil || run.result.State != forge.CheckPending {
		run = f.addRun(commit, name)
	}
	run.result = result
	return run
}

func (s *ciState) findLatestRun(commit, name string) *ciRun {
	for _, run := range slices.Backward(s.runs) {
		if run.Commit == commit && run.Name == name {
			return run
		}
	}
	return nil
}

func (s *ciState) findRun(id string) (*ciRun, error) {
	if i := slices.IndexFunc(s.runs, func(run *ciRun) bool { return run.id == id }); i >= 0 {
		return s.runs[i], nil
	}
	return nil, fmt.Errorf("CI run %q: %w", id, forge.ErrNotFound)
}

// addRun adds a pending run.
func (f *Forge) addRun(commit, name string) *ciRun {
	o := f.remote.Objects
	run := &ciRun{id: fmt.Sprint(len(f.ci.runs) + 1), createdAt: time.Now(), result: CIResult{State: forge.CheckPending}, CIRun: CIRun{
		Name: name, Commit: commit, Files: o.ReadFiles(commit), Attempt: cmp.Or(f.ci.findLatestRun(commit, name), &ciRun{}).Attempt + 1,
		IsBase: o.ContainsCommit(f.remote.ResolveBranch(f.remote.GetDefaultBranch()), commit),
	}}
	f.ci.runs = append(f.ci.runs, run)
	return run
}

func (f *Forge) startRun(commit, name string) *ciRun {
	run := f.addRun(commit, name)
	if compute := f.ci.funcs[name]; compute != nil {
		run.result = compute(run.CIRun)
	}
	return run
}

func (f *Forge) listChecks(commit string) (checks []forge.Check) {
	for _, name := range slices.Sorted(maps.Keys(f.ci.funcs)) {
		if commit != "" && f.ci.findLatestRun(commit, name) == nil {
			f.startRun(commit, name)
		}
	}
	for _, run := range f.ci.runs {
		elapsed := time.Since(run.createdAt) - run.result.StartDelay
		if run.Commit != commit || run != f.ci.findLatestRun(commit, run.Name) || run.result.State == "" || elapsed < 0 {
			continue
		}
		check := forge.Check{Name: run.Name, State: forge.CheckPending, RunID: run.id, RerunGroup: f.options.RerunGroup, URL: f.options.Info.URL + "/runs/" + run.id}
		if elapsed >= run.result.Duration {
			check.State = run.result.State
			check.Description, _, _ = strings.Cut(run.result.Log, "\n")
		}
		checks = append(checks, check)
	}
	slices.SortFunc(checks, func(a, b forge.Check) int { return strings.Compare(a.Name, b.Name) })
	return checks
}
