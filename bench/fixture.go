package main

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/forge/local/localtest"
	"github.com/drover/drover/internal/issue"
)

const readyLabel = "ready-for-agent"

// fixture is a repository on a forge, its checkout, a scripted agent and a state directory.
type fixture struct {
	*bench
	testForge forgetest.TestForge
	agent     scriptedAgent
	env       []string
	settings  map[string]string
}

// newLocalFixture creates a small repository with a local board.
func (b *bench) newLocalFixture() *fixture {
	return b.newFixture(localtest.NewTestForge(b), b.createSmallTree())
}

func (b *bench) createSmallTree() string {
	tree := b.TempDir()
	for i := range 20 {
		b.writeFile(filepath.Join(tree, "src", fmt.Sprintf("part%d.c", i)), fmt.Sprintf("int part%d(void) { return 0; }\n", i))
	}
	return tree
}

// newFixture commits the files in the directory tree to the main branch of testForge.
func (b *bench) newFixture(testForge forgetest.TestForge, tree string) *fixture {
	testForge.RunGit("--work-tree", tree, "add", "--all", "--force")
	testForge.RunGit("-c", "gc.auto=0", "commit", "--quiet", "--message", "Start")
	testForge.RunGit("push", "--quiet", "origin", "main")
	w := &fixture{bench: b, testForge: testForge, agent: b.newAgent()}
	w.env = append(b.newMinimalEnv(), append(testForge.Env(), "DROVER_STATE_DIR="+b.TempDir())...)
	w.settings = map[string]string{
		"agent.kind":        `"command"`,
		"agent.command":     fmt.Sprintf("[%q]", w.agent.scriptPath()),
		"sandbox.writable":  fmt.Sprintf("[%q]", w.agent.dir),
		"workspace.checks":  `["true"]`,
		"pickup.settle":     `"0s"`,
		"pickup.limit":      "20",
		"pickup.max_open":   "1000",
		"pickup.max_issues": "1000",
	}
	w.setConfig("parallel", 4)
	return w
}

// newMinimalEnv returns an environment without the user's tokens and settings, which could affect the measurements.
func (b *bench) newMinimalEnv() []string {
	return []string{"PATH=" + os.Getenv("PATH"), "HOME=" + b.TempDir()}
}

// setConfig sets key to value, whose default formatting must be valid TOML, and rewrites the config file.
func (w *fixture) setConfig(key string, value any) {
	w.settings[key] = fmt.Sprint(value)
	var text string
	for _, key := range slices.Sorted(maps.Keys(w.settings)) {
		text += key + " = " + w.settings[key] + "\n"
	}
	w.writeFile(filepath.Join(w.testForge.CheckoutDir(), ".drover", "config.toml"), text+w.testForge.Config())
}

// addSimpleIssue creates a ready tier 1 issue, which gets research, an implementer, a review and two specialists.
func (w *fixture) addSimpleIssue() issue.Key {
	return w.testForge.AddIssue(forgetest.Writer, "Add a constant", "Add it in a file of its own.", readyLabel)
}

// startDrover starts drover with args in the checkout.
func (w *fixture) startDrover(args ...any) *process {
	cmd := exec.Command(w.droverPath)
	for _, arg := range args {
		cmd.Args = append(cmd.Args, fmt.Sprint(arg))
	}
	cmd.Dir, cmd.Env = w.testForge.CheckoutDir(), w.env
	return w.startProcess(cmd)
}

// runUntilPullRequests runs drover with args, and fails unless it opens expectedCount pull requests and no draft.
func (w *fixture) runUntilPullRequests(expectedCount int, args ...any) *process {
	before := len(w.testForge.ListPullRequests())
	p := w.startDrover(args...).assertExitCode(0)
	opened := w.testForge.ListPullRequests()[before:]
	for _, pr := range opened {
		if pr.Draft {
			p.fail("left a draft")
		}
	}
	if len(opened) != expectedCount {
		p.fail(fmt.Sprintf("opened %d pull requests, not %d", len(opened), expectedCount))
	}
	return p
}

// runPickup creates the given number of simple issues, runs `pickup` until each has a pull request, and returns the
// process and the call count.
func (w *fixture) runPickup(issues int) (p *process, calls int) {
	for range issues {
		w.addSimpleIssue()
	}
	before := w.agent.countCalls()
	p = w.runUntilPullRequests(issues, "pickup")
	return p, w.agent.countCalls() - before
}
