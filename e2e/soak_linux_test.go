package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// resourceUsage is the memory, file descriptor, thread and disk usage of a running drover.
type resourceUsage struct{ MemoryKB, Descriptors, Threads, StateKB, MirrorKB int }

func (fx *fixture) measureResourceUsage(p *process) (usage resourceUsage) {
	proc := fmt.Sprint("/proc/", p.cmd.Process.Pid)
	status, err := os.ReadFile(proc + "/status")
	fx.requireNoError(err)
	field := func(name string) int {
		n, err := strconv.Atoi(string(regexp.MustCompile(name + `:\s*(\d+)`).FindSubmatch(status)[1]))
		fx.requireNoError(err)
		return n
	}
	descriptors, err := os.ReadDir(proc + "/fd")
	fx.requireNoError(err)
	usage = resourceUsage{MemoryKB: field("RssAnon"), Threads: field("Threads"), Descriptors: len(descriptors)}
	fx.requireNoError(filepath.WalkDir(fx.stateDir, func(path string, _ fs.DirEntry, _ error) error {
		var stat syscall.Stat_t
		if syscall.Lstat(path, &stat) == nil && strings.Contains(path, "mirror.git") {
			usage.MirrorKB += int(stat.Blocks / 2)
		} else {
			usage.StateKB += int(stat.Blocks / 2)
		}
		return nil
	}))
	return usage
}

// DROVER_TEST_SOAK sets the number of jobs. After each tenth of the jobs, the state is backdated by 16 days.
func TestSoak_KeepsMemoryDescriptorsAndDiskBounded(t *testing.T) {
	jobs := readIntEnv(t, "DROVER_TEST_SOAK", 0)
	if jobs == 0 {
		t.Skip("DROVER_TEST_SOAK is not set")
	}
	const rounds = 10
	fx := newLocalFixture(t)
	fx.setSpecialistsEnabled(true)
	fx.configureMergeWithoutCI("true")
	fx.setConfig("pickup.poll", `"1s"`)
	fx.setConfig("pickup.max_issues", fmt.Sprint(jobs))
	// Keep the repository's file count bounded, so that any growth is due to drover.
	fx.setAgentScript("implementer", `echo $DROVER_ISSUE >slot-$((DROVER_ISSUE % 20)).txt`)
	watch := fx.startDrover("watch", "--merge")
	var samples []resourceUsage
	for round := 1; round <= rounds; round++ {
		for range jobs / rounds {
			fx.addReadyIssue("Task", "")
		}
		for urls := (round - 1) * jobs / rounds; urls < round*jobs/rounds; time.Sleep(time.Second) {
			watch.waitForURLs(urls + 1)
			urls = strings.Count(watch.stdout(), "\n")
		}
		watch.waitUntil("the pass is over", func() bool { return strings.HasSuffix(strings.TrimSpace(watch.stderr()), "out)") })
		fx.backdateState(16)
		fx.waitForPruning()
		samples = append(samples, fx.measureResourceUsage(watch))
		t.Logf("after %d jobs: %+v", round*jobs/rounds, samples[round-1])
	}
	watch.assertCleanShutdown()
	if refs := fx.RunGit("ls-remote", "origin"); strings.Count(refs, "\n") != 1 {
		t.Errorf("more than main is left:\n%s", refs)
	}
	assertNotContains(t, "the watch", watch.stderr(), "could be removed", "failed")

	// From the third round on, pruning removes as much history as is added. The mirror grows with the repository's history.
	early, last := samples[2], samples[rounds-1]
	if last.MemoryKB > early.MemoryKB*5/4 || last.Descriptors > early.Descriptors+2 || last.StateKB > early.StateKB*5/4 || last.MirrorKB-early.MirrorKB > 4*jobs {
		t.Errorf("it grew from %+v to %+v", early, last)
	}
}

func (fx *fixture) waitForPruning() {
	waitUntil(fx.t, "pruning is over", func() bool {
		stamp, err := os.Open(fx.repoStatePath("pruned"))
		fx.requireNoError(err)
		defer stamp.Close()
		info, err := stamp.Stat()
		return err == nil && time.Since(info.ModTime()) < time.Hour && syscall.Flock(int(stamp.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) == nil
	})
}
