// Command bench measures the drover binary on generated boards, with a scripted agent and the sandbox enabled, and
// compares each metric with its target. It requires Linux.
//
//	go run ./bench [flags] [SCENARIO...]
package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"
)

type scenario struct {
	name, description string
	run               func(*bench)
}

var scenarios = []scenario{
	{"schedule", "epics, against the lower bound and against level-by-level scheduling", benchScheduling},
	{"independent", "20 independent issues with calls of 1 s, against the peer", benchIndependentIssues},
	{"call", "drover's own time for a call, against the peer's for an issue", benchCallOverhead},
	{"large", "a whole call on a large repository, against the peer with a fresh worktree", benchLargeRepository},
	{"handover", "from a blocker's end to its dependent's start", benchDispatchLatency},
	{"requests", "GitHub's API requests for a plain issue, from Ready to pull request", benchAPIRequests},
	{"memory", "the memory of watch", benchMemory},
	{"scale", "ten times the issues, tasks, diff and log", benchScaling},
	{"commands", "every command on small and large states, and on a high-latency forge", benchCommands},
	{"fleet", "four workers against one, a remote call against a local one, and what a call costs Temporal", benchFleet},
}

// bench is one run of the benchmark.
type bench struct {
	*resourceScope
	droverPath, peerPath, repoDir string
	temporalPath                  string
	seed                          uint64
	boardCount, concurrency       int
	timeUnit                      time.Duration
	quick                         bool
}

func main() {
	b := &bench{}
	flag.StringVar(&b.droverPath, "drover", "", "the `binary` to measure (default: build one)")
	flag.StringVar(&b.peerPath, "peer", "", "Sortie's `binary` (default: leave the peer out)")
	flag.StringVar(&b.repoDir, "repo", "", "large: a `directory` with a real project of 15,000 files or more")
	flag.StringVar(&b.temporalPath, "temporal", "temporal", "fleet: Temporal's `program`, by its path or on PATH")
	flag.Uint64Var(&b.seed, "seed", 1, "the seed of the epics")
	flag.IntVar(&b.boardCount, "boards", 30, "schedule: how many boards")
	flag.IntVar(&b.concurrency, "together", 3, "schedule: how many boards run at once")
	flag.DurationVar(&b.timeUnit, "unit", 200*time.Millisecond, "schedule: the unit of the agents' times")
	flag.BoolVar(&b.quick, "quick", false, "use small sizes, to see that a scenario works; no target is judged")
	keep := flag.Bool("keep", false, "keep the repositories and state directories")
	flag.Usage = printUsage
	flag.Parse()
	if b.boardCount < 1 || b.concurrency < 1 || b.timeUnit <= 0 {
		exitWithUsageError("-boards, -together and -unit must be above 0")
	}
	selected := selectScenarios(flag.Args())

	b.resourceScope = newResourceScope(*keep)
	defer b.close()
	b.resolvePaths(&b.droverPath, &b.peerPath, &b.repoDir)
	if b.droverPath == "" {
		b.droverPath = b.buildBinary()
	}
	fmt.Println(describeHardware())
	for _, s := range selected {
		fmt.Printf("\n%s: %s (load %s)\n", s.name, s.description, readLoadAverage())
		s.run(b)
	}
}

func printUsage() {
	fmt.Fprintln(os.Stderr, "Usage: go run ./bench [flags] [SCENARIO...]\n\nScenarios (default: all):")
	for _, s := range scenarios {
		fmt.Fprintf(os.Stderr, "  %-12s %s\n", s.name, s.description)
	}
	fmt.Fprintln(os.Stderr, "\nFlags:")
	flag.PrintDefaults()
}

func exitWithUsageError(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "bench: "+format+"; see -help\n", args...)
	os.Exit(2)
}

func selectScenarios(names []string) []scenario {
	if len(names) == 0 {
		return scenarios
	}
	var selected []scenario
	for _, name := range names {
		i := slices.IndexFunc(scenarios, func(s scenario) bool { return s.name == name })
		if i < 0 {
			exitWithUsageError("unknown scenario %q; flags must precede scenarios", name)
		}
		selected = append(selected, scenarios[i])
	}
	return selected
}

// resolvePaths makes each non-empty path absolute, and exits before any scenario runs if a path does not exist.
func (b *bench) resolvePaths(paths ...*string) {
	for _, path := range paths {
		if *path != "" {
			_, err := os.Stat(*path)
			b.requireNoError(err)
			*path, err = filepath.Abs(*path)
			b.requireNoError(err)
		}
	}
}

func (b *bench) buildBinary() string {
	binary := filepath.Join(b.TempDir(), "drover")
	cmd := exec.Command("go", "build", "-o", binary, "github.com/drover/drover/cmd/drover")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	b.startProcess(cmd).assertExitCode(0)
	return binary
}

// scaleSize returns fullSize, or a tenth of fullSize with -quick.
func (b *bench) scaleSize(fullSize int) int {
	if b.quick {
		return max(fullSize/10, 1)
	}
	return fullSize
}
