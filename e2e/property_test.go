package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/drover/drover/internal/issue"
)

const propertyJobCount = 3

// The default seed has a test that pollutes the tool cache and a defect that the fixer repairs, and takes both kinds of
// faulty conflict resolution to the merge gate.
const defaultFirstSeed, defaultSeedCount = 484, 1

// TestProperty_PassedAndMergedCommitsPassInFreshClone runs generated jobs on one state directory for each seed.
//
//	DROVER_PROPERTY_SEEDS            the number of seeds
//	DROVER_PROPERTY_FIRST_SEED       the first seed
//	DROVER_PROPERTY_NO_SETUP_INPUTS  if set, no seed sets workspace.setup_inputs, for releases that lack the key
func TestProperty_PassedAndMergedCommitsPassInFreshClone(t *testing.T) {
	t.Parallel()
	firstSeed := readIntEnv(t, "DROVER_PROPERTY_FIRST_SEED", defaultFirstSeed)
	for offset := range readIntEnv(t, "DROVER_PROPERTY_SEEDS", defaultSeedCount) {
		seed := firstSeed + offset
		t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) {
			run := newPropertyRun(t, seed)
			random := rand.New(rand.NewPCG(uint64(seed), 0))
			var jobs []propertyJob
			for index := range propertyJobCount {
				jobs = append(jobs, generatePropertyJob(random, index))
				t.Log(jobs[index].describe())
			}
			// After a violation the base may be broken, and later jobs would only report its consequences.
			for len(jobs) > 0 && !t.Failed() {
				concurrentCount := min(1+random.IntN(2), len(jobs))
				run.runJobs(jobs[:concurrentCount])
				jobs = jobs[concurrentCount:]
			}
		})
	}
}

// propertyRun drives drover through the jobs of one seed.
type propertyRun struct {
	fixture *fixture
	oracle  *propertyOracle
	// expectedBase holds the expected files of main.
	expectedBase fileSet
	issues       map[int]issue.Key // by job index
}

// newPropertyRun derives the settings from seed, so that any six consecutive seeds cover every combination.
func newPropertyRun(t *testing.T, seed int) *propertyRun {
	fx := newLocalFixture(t)
	fx.raisePickupLimits()
	fx.setSpecialistsEnabled(true)
	fx.configureMergeWithoutCI(propertyCheckCommand)
	fx.setConfig("workspace.setup", strconv.Quote(propertySetupCommand))
	fx.setConfig("guards.allow", `["src/**", "imports/**", "queries/**", "schema/**", "tests/**", "hooks/**"]`)
	if seed%2 == 0 && os.Getenv("DROVER_PROPERTY_NO_SETUP_INPUTS") == "" {
		fx.setConfig("workspace.setup_inputs", propertySetupInputs)
	}
	if seed%3 == 0 {
		fx.setConfig("sandbox.mode", `"off"`)
	}
	t.Logf("workspace.setup_inputs=%s sandbox.mode=%s", fx.settings["workspace.setup_inputs"], fx.settings["sandbox.mode"])
	run := &propertyRun{
		fixture: fx, expectedBase: fileSet{}, issues: map[int]issue.Key{},
		oracle: &propertyOracle{t: t, origin: fx.getOriginDirectory(), verifiedCommits: map[string]bool{}},
	}
	run.commitToBase(buildPropertyProject(propertyJobCount))
	return run
}

func (r *propertyRun) commitToBase(change fileSet) {
	fx := r.fixture
	fx.RunGit("pull", "--quiet", "--ff-only", "origin", "main")
	for path, content := range change {
		if content == "" {
			failOnError(fx.t, os.Remove(filepath.Join(fx.CheckoutDir(), path)))
		} else {
			writeTextFile(fx.t, filepath.Join(fx.CheckoutDir(), path), content)
		}
	}
	fx.RunGit("add", "--all")
	fx.RunGit("commit", "--quiet", "--message", "Update the base")
	fx.RunGit("push", "--quiet", "origin", "main")
	maps.Copy(r.expectedBase, change)
}

// recordLeftoversScript starts every agent's script. It writes the marker of each leftover that the agent can see to a file of that call.
const recordLeftoversScript = `grep -rhos 'leftover:[0-9]*' deps dist generated scratch "$HOME" "$XDG_CACHE_HOME" >"$SHARED/leftovers.@.$DROVER_ROLE.$N"
set -e
`

const reportBlockedScript = `result '{"status": "blocked", "summary": "No fix is known."}'`

func (r *propertyRun) setAgentScript(job propertyJob, role, script string) {
	r.fixture.setAgentScriptForIssue(role, issue.FromNumber(r.issues[job.index].Number()), expandJobIndex(recordLeftoversScript+script, job.index))
}

// runJobs brings jobs into review in one cycle, and then merges them one at a time.
func (r *propertyRun) runJobs(jobs []propertyJob) {
	fx := r.fixture
	for _, job := range jobs {
		r.issues[job.index] = fx.addReadyIssue(fmt.Sprint("Job ", job.index), "")
		for _, role := range []string{"researcher", "reviewer", "test-writer", "security-auditor"} {
			r.setAgentScript(job, role, "")
		}
		r.setAgentScript(job, "implementer", job.edit.command+"\n"+job.buildChange(!job.defective).formatScript()+job.agentCommands)
		fix := reportBlockedScript
		if job.defective && job.repairable {
			fix = job.edit.completion.formatScript() + job.agentCommands
		}
		r.setAgentScript(job, "fixer", fix)
	}
	fx.startDrover("pickup").wait()
	statuses := r.verifyVerdicts()
	for _, job := range jobs {
		switch status := statuses[r.issues[job.index]]; {
		case job.isCorrect() && status.State != "in-review":
			fx.t.Errorf("correct job rejected: job %d is %q, expected in-review", job.index, status.State)
		case !job.isCorrect() && status.State == "in-review" && !fx.t.Failed():
			fx.t.Errorf("generator error: the defect of job %d passes in a fresh clone", job.index)
		case !job.isCorrect() && len(r.listLeftoverFiles(job.index, "fixer")) == 0 && !fx.t.Failed():
			fx.t.Errorf("defect not reported: job %d is %q, and its fixer was never called", job.index, status.State)
		}
	}
	for _, job := range jobs {
		if job.isCorrect() && !job.pollutesCache && !fx.t.Failed() {
			r.mergeJob(job)
		}
	}
	r.assertNoForeignLeftovers()
}

func (r *propertyRun) mergeJob(job propertyJob) {
	fx, update := r.fixture, job.baseUpdate
	baseChange := update.change.expandIndex(job.index)
	if len(baseChange) > 0 {
		r.commitToBase(baseChange)
	}
	fix := reportBlockedScript
	if update.faultyFix != "" {
		// If drover calls the fixer again, it restores what it discarded.
		fix = fmt.Sprintf("if mkdir \"$SHARED/faulty-fix.@\" 2>/dev/null; then\n%selse\n%sfi\n", update.faultyFix, mergeFileSets(update.change, update.resolution).formatScript())
	} else if update.resolution != nil {
		fix = update.resolution.formatScript() + job.agentCommands
	}
	r.setAgentScript(job, "fixer", fix)

	fx.startDrover("merge", r.issues[job.index]).wait()

	// After a faulty fix, drover may repair the result or refuse to merge it.
	if state := r.verifyVerdicts()[r.issues[job.index]].State; state == "merged" {
		maps.Copy(r.expectedBase, mergeFileSets(job.buildChange(true), update.resolution).expandIndex(job.index))
	} else if update.faultyFix == "" {
		fx.t.Errorf("correct job rejected: job %d is %q, expected merged", job.index, state)
	}
	if _, err := os.Stat(fx.sharedPath(fmt.Sprint("faulty-fix.", job.index))); err != nil && update.faultyFix != "" {
		fx.t.Errorf("conflict not reported: the fixer of job %d was not called for it", job.index)
	}
	if !fx.t.Failed() {
		r.oracle.assertBaseContent(r.expectedBase, baseChange)
	}
}

var pullRequestVerdictPattern = regexp.MustCompile(`passed on ([0-9a-f]{10,40})`)

// verifyVerdicts gives the oracle every commit that the base, a claim, a pull request or `status` presents as passed. It returns the statuses by issue.
func (r *propertyRun) verifyVerdicts() map[issue.Key]jobStatus {
	fx := r.fixture
	r.oracle.assertPassesInFreshClone("main", "the base")
	for _, commit := range r.oracle.listClaimedPasses() {
		r.oracle.assertPassesInFreshClone(commit, "passed according to a claim")
	}
	for _, pr := range fx.ListPullRequests() {
		matches := pullRequestVerdictPattern.FindAllStringSubmatch(pr.Body, -1)
		if len(matches) == 0 && !pr.Draft {
			fx.t.Errorf("missing verdict: the body of pull request %d does not match %s:\n%s", pr.Number, pullRequestVerdictPattern, pr.Body)
		}
		for _, match := range matches {
			r.oracle.assertPassesInFreshClone(match[1], "passed according to a pull request")
		}
	}
	statuses := fx.listJobStatuses()
	for _, status := range statuses {
		if status.State == "in-review" {
			r.oracle.assertPassesInFreshClone(status.Branch, "in review according to status")
		}
	}
	return statuses
}

// listLeftoverFiles returns the files that recordLeftoversScript wrote for a job, one for each call whose role matches rolePattern.
func (r *propertyRun) listLeftoverFiles(jobIndex int, rolePattern string) []string {
	paths, err := filepath.Glob(r.fixture.sharedPath(fmt.Sprintf("leftovers.%d.%s.*", jobIndex, rolePattern)))
	failOnError(r.fixture.t, err)
	return paths
}

// assertNoForeignLeftovers asserts that no call saw another job's leftovers. It checks all jobs so far, since a cycle
// also resumes earlier jobs.
func (r *propertyRun) assertNoForeignLeftovers() {
	for _, index := range slices.Sorted(maps.Keys(r.issues)) {
		for _, path := range r.listLeftoverFiles(index, "*") {
			for marker := range strings.FieldsSeq(readTextFile(r.fixture.t, path)) {
				if marker != fmt.Sprint("leftover:", index) {
					r.fixture.t.Errorf("foreign leftover: call %s saw %s", strings.TrimPrefix(filepath.Base(path), "leftovers."), marker)
				}
			}
		}
	}
}
