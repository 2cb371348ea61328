package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/forge/gitea/giteatest"
	"github.com/drover/drover/internal/forge/local/localtest"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/store"
)

// readIntEnv returns the integer in the environment variable name, or defaultValue if the variable is empty.
func readIntEnv(t *testing.T, name string, defaultValue int) int {
	if os.Getenv(name) == "" {
		return defaultValue
	}
	n, err := strconv.Atoi(os.Getenv(name))
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return n
}

// repoStatePath joins names to the state directory of the machine's only repository.
func (m *machine) repoStatePath(names ...string) string {
	m.t.Helper()
	dirs, _ := filepath.Glob(filepath.Join(m.stateDir, "repos", "*"))
	if len(dirs) != 1 {
		m.t.Fatalf("got the repositories %q in the state directory, expected one", dirs)
	}
	return filepath.Join(append(dirs, names...)...)
}

// killTestIssueCount is the number of issues in the kill test: epic #1 with #2 and #3, and the stack of #4 and #5.
const killTestIssueCount = 5

// killTestCommands are two cycles: the first brings all jobs into review, and the second merges them.
var killTestCommands = [][]any{{"pickup", "--stack"}, {"pickup", "--stack", "--merge"}}

// killCountEnvVar sets the total number of kills, and selects Gitea. By default the test makes a few kills on the local
// board, because the scenario is much slower on Gitea.
const killCountEnvVar = "DROVER_TEST_KILLS"

func newKillTestFixture(t *testing.T) *fixture {
	newTestForge := localtest.NewTestForge
	if os.Getenv(killCountEnvVar) != "" {
		newTestForge = giteatest.NewRepository
	}
	fx := newFixture(t, newTestForge(t))
	fx.setConfig("pickup.poll", `"200ms"`)
	fx.setSpecialistsEnabled(true)
	fx.addReadyIssue("Checkout", "")
	fx.AddIssue(forgetest.Writer, "Cart", "Part of #1")
	fx.AddIssue(forgetest.Writer, "Payment", "Part of #1\n\nBlocked by #2")
	fx.addIssueChain(2)
	fx.setAgentScriptForIssue("reviewer", "1", `test -e fixed.txt || finding "It needs a fix."`)
	fx.setAgentScript("fixer", `echo fixed >fixed.txt`)
	return fx
}

// finalState is the state of the forge and the remote after the scenario, without timing-dependent numbers and IDs.
type finalState struct {
	Lines        []string // of all files on main, as PATH:TEXT
	Commits      []string
	Issues       []string
	PullRequests []string
	Refs         []string
}

// expectedFinalState is the result of killTestCommands without kills.
var expectedFinalState = finalState{
	Lines: []string{
		"README.md:# shop", "fixed.txt:fixed", "issue-2.txt:work on 2", "issue-3.txt:work on 3", "issue-4.txt:work on 4", "issue-5.txt:work on 5", "price.txt:price 5",
	},
	Commits: []string{"Change README.md", "Checkout (#N)", "Set the price (#N)", "Set the price (#N)"},
	Issues:  []string{"#1 closed [], 1 comments", "#2 closed [], 0 comments", "#3 closed [], 0 comments", "#4 closed [], 0 comments", "#5 closed [], 0 comments"},
	PullRequests: []string{
		`drover/1-checkout into main: "Checkout" merged draft=false [], 0 comments`,
		`drover/4-set-the-price into main: "Set the price" merged draft=false [], 0 comments`,
		`drover/5-set-the-price into main: "Set the price" merged draft=false [], 0 comments`,
	},
	Refs: []string{"HEAD", "refs/heads/main"},
}

func (fx *fixture) captureFinalState() (m finalState) {
	fx.fetchOrigin()
	m.Lines = strings.Split(strings.ReplaceAll(fx.RunGit("grep", "-e", "", "origin/main"), "origin/main:", ""), "\n")
	m.Refs = slices.DeleteFunc(fx.listRefs("*"), func(ref string) bool { return strings.HasPrefix(ref, "refs/pull/") })
	m.Commits = slices.Sorted(strings.SplitSeq(regexp.MustCompile(`\d+`).ReplaceAllString(fx.RunGit("log", "--format=%s", "origin/main"), "N"), "\n"))
	for n := 1; n <= killTestIssueCount; n++ {
		item := fx.getIssue(issue.FromNumber(n))
		comments, err := fx.NewClient().ListComments(fx.t.Context(), issue.FromNumber(n))
		fx.requireNoError(err)
		m.Issues = append(m.Issues, fmt.Sprintf("#%d %s %q, %d comments", n, item.State, item.Labels, len(comments)))
	}
	for _, p := range fx.ListPullRequests() {
		// Gitea aborts a merge when the client disconnects. If that happens after the base is updated but before the merge is
		// recorded, the pull request stays open and drover can only close it. Lines verifies that the change was merged.
		if p.State == board.PullRequestClosed {
			fx.t.Logf("the pull request of %s is closed instead of merged", p.Head)
			p.State = board.PullRequestMerged
		}
		statuses, err := fx.NewClient().GetPullRequestStatuses(fx.t.Context(), []int{p.Number})
		if err != nil {
			fx.t.Fatal(err)
		}
		m.PullRequests = append(m.PullRequests, fmt.Sprintf("%s into %s: %q %s draft=%t %q, %d comments", p.Head, p.Base, p.Title, p.State, p.Draft, p.Labels, len(statuses[p.Number].ReviewComments)))
	}
	slices.Sort(m.PullRequests)
	return m
}

// countFinishedCalls counts the stored agent calls with outcome "done", by role and issue.
func (fx *fixture) countFinishedCalls() map[string]int {
	db, err := store.Open(fx.t.Context(), fx.repoStatePath())
	if err != nil {
		fx.t.Fatal(err)
	}
	defer db.Close()
	calls, err := db.ListCallsSince(time.Time{})
	if err != nil {
		fx.t.Fatal(err)
	}
	finished := map[string]int{}
	for _, c := range calls {
		if c.Outcome == "done" {
			finished[fmt.Sprint(c.Role, " for #", c.Issue)]++
		}
	}
	return finished
}

// kill kills only the drover process, and reports whether it was still running. Its git subprocesses keep running.
func (p *process) kill() bool {
	_ = p.cmd.Process.Kill()
	return p.wait() == -1
}

// runWithKills restarts the command after each of at most maxCount kills until it completes, and returns the kill
// count. Each kill follows a random line of output, so that its position does not depend on the machine's speed.
func (fx *fixture) runWithKills(maxCount int, args []any, random *rand.Rand) (kills int) {
	const maxLineCount, maxDelay = 8, 200 * time.Millisecond
	for ; kills < maxCount; kills++ {
		p, lineCount := fx.startDrover(args...), 1+random.IntN(maxLineCount)
		p.waitUntil(fmt.Sprint("drover printed ", lineCount, " lines"), func() bool { return p.hasExited() || strings.Count(p.stderr(), "\n") >= lineCount })
		time.Sleep(time.Duration(random.Int64N(int64(maxDelay))))
		if !p.kill() {
			p.assertExitCode(0)
			return kills
		}
	}
	fx.runDrover(0, args...)
	return kills
}

// DROVER_TEST_KILL_SEED sets the first random seed.
func TestRandomKills_DoNotChangeFinalState(t *testing.T) {
	t.Parallel()
	const maxKillsPerCycle = 8
	totalKills := readIntEnv(t, killCountEnvVar, 6)
	for seed, remainingKills := readIntEnv(t, "DROVER_TEST_KILL_SEED", 1), totalKills; remainingKills > 0; seed++ {
		ran := false
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			ran = true
			fx, random := newKillTestFixture(t), rand.New(rand.NewPCG(uint64(seed), 0))
			for _, args := range killTestCommands {
				remainingKills -= fx.runWithKills(min(remainingKills, maxKillsPerCycle, (totalKills+1)/2), args, random)
			}
			if diff := cmp.Diff(expectedFinalState, fx.captureFinalState()); diff != "" {
				t.Errorf("the final state differs from that of a run without kills (-expected +got):\n%s", diff)
			}
			for call, count := range fx.countFinishedCalls() {
				expected := 1
				if call == "reviewer for #1" { // before and after the fix
					expected = 2
				}
				if count > expected {
					t.Errorf("%s: got %d finished calls, expected at most %d", call, count, expected)
				}
			}
		})
		if !ran || os.Getenv(killCountEnvVar) == "" {
			break
		}
	}
}
