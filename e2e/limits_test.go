package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// memoryLimitBytes is the maximum peak RSS of drover or a git subprocess for any input in this file.
const memoryLimitBytes = 256 << 20

func (p *process) assertWithinMemoryLimit() *process {
	p.t.Helper()
	peak := p.cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "linux" {
		// A child process inherits the peak RSS of its parent.
		var selfUsage syscall.Rusage
		if syscall.Getrusage(syscall.RUSAGE_SELF, &selfUsage) == nil && peak <= selfUsage.Maxrss {
			return p
		}
		peak <<= 10
	}
	if peak > memoryLimitBytes {
		p.t.Errorf("%q held %d MiB", p.cmd.Args[1:], peak>>20)
	}
	return p
}

func (fx *fixture) boardFilePath(name string) string {
	return filepath.Join(fx.CheckoutDir(), ".drover", name)
}

// writeSparseFile creates a 1 GiB sparse file at path.
func writeSparseFile(t *testing.T, path string) {
	writeFile(t, path, "")
	if err := os.Truncate(path, 1<<30); err != nil {
		t.Fatal(err)
	}
}

func TestOversizedSettings_AreRejected(t *testing.T) {
	fx := newLocalFixture(t)
	n := fx.addReadyIssue("Greet", "Say hello.")
	writeSparseFile(t, fx.sharedPath("prompt.md"))
	fx.setConfig("agent.roles.reviewer.prompt", fmt.Sprintf("%q", fx.sharedPath("prompt.md")))
	fx.runDrover(1, "run", n).assertOutput("prompt.md", "256 KiB", "shorten").assertWithinMemoryLimit()

	fx.setConfig("workspace.checks", strings.Repeat("[", 60_000))
	fx.runDrover(1, "board").assertOutput("config.toml:", "10000 levels").assertWithinMemoryLimit()

	writeSparseFile(t, fx.boardFilePath("config.toml"))
	fx.runDrover(1, "board").assertOutput("config.toml", "64 KiB", "move long commands").assertWithinMemoryLimit()
}

func TestOversizedIssueFiles_AreRejected(t *testing.T) {
	fx := newLocalFixture(t)
	file := fx.boardFilePath("issues/1.md")
	for labels, expected := range map[string]string{
		strings.Repeat("[", 1_000_000):       "16 KiB for a value: shorten it",
		strings.Repeat("[", 16_000):          "write labels as a list",
		"\n" + strings.Repeat("- ", 8_000):   "write labels as a list",
		"[&a [x, x], &b [*a, *a], [*b, *b]]": "write labels as a list",
	} {
		writeFile(t, file, "---\nlabels: "+labels+"\n---\n")
		fx.runDrover(1, "board").assertOutput("1.md: line 2", expected).assertWithinMemoryLimit()
	}
	writeSparseFile(t, file)
	fx.runDrover(1, "board").assertOutput("1.md", "1 MiB: shorten it").assertWithinMemoryLimit()
}

func TestOversizedRules_AreRejectedBeforeAnyCall(t *testing.T) {
	fx := newLocalFixture(t)
	n := fx.addReadyIssue("Greet", "Say hello.")
	aliasExpansion := "k0: &k0 [a]"
	for i := range 40 {
		aliasExpansion += fmt.Sprintf("\nk%d: &k%[1]d [*k%d, *k%[2]d]", i+1, i)
	}
	for frontMatter, expected := range map[string]string{
		"tags: " + strings.Repeat("[", 60_000): "16 KiB: move long text into the body",
		"tags: " + strings.Repeat("[", 16_000): "less nesting",
		aliasExpansion:                         "16 aliases: inline the values",
	} {
		fx.commitFiles(".agents/rules/a.md", "---\n"+frontMatter+"\n---\nBe kind.\n")
		fx.runDrover(1, "run", n).assertOutput(".agents/rules/a.md", expected).assertWithinMemoryLimit()
	}
	fx.assertCallCount("implementer", 0)
}

func TestOversizedIssueBody_BlocksOnlyThatIssue(t *testing.T) {
	fx := newLocalFixture(t)
	formatRefs := func(from int) (refs string) {
		for i := range 1_000 {
			refs += fmt.Sprintf(" #%d", from+i)
		}
		return refs
	}
	fx.addReadyIssue("Long", "See #2.\n\n"+strings.Repeat("[a](", 250_000))
	fx.addReadyIssue("Deep", "Blocked by #1\n\n"+strings.Repeat("> - ", 60_000))
	fx.addReadyIssue("Wide", "## Order\nPhase 1:"+formatRefs(1_000)+"\n\nPhase 2:"+formatRefs(2_000))
	fx.addReadyIssue("Greet", "Say hello.")

	board := fx.runDrover(0, "board", "--json").assertWithinMemoryLimit()

	assertContains(t, "the board", board.stdout(), "256 KiB", "shorten it", "#1 is open", "split the epic", "Greet")
}

func TestBoard_ReadsThousandsOfSubIssuesAndLongChains(t *testing.T) {
	const count = 2_000
	fx := newLocalFixture(t)
	for i := 1; i <= 3*count; i++ {
		link := []string{fmt.Sprint("blocked_by: ", i+1), fmt.Sprint("parent: ", i+1), fmt.Sprint("parent: ", 3*count)}[(i-1)/count]
		if i%count == 0 {
			link = ""
		}
		writeFile(t, fx.boardFilePath(fmt.Sprintf("issues/%d.md", i)), "---\nlabels: "+readyLabel+"\n"+link+"\n---\n")
	}

	board := fx.runDrover(0, "board", "--json").assertWithinMemoryLimit()

	assertContains(t, "the board", board.stdout(), "#2000 is open", "with its epic, #4000", "with its epic, #6000")
}

func TestUTF16AndCRLFFiles_AreRead(t *testing.T) {
	fx := newLocalFixture(t)
	encodeUTF16 := func(text string) string {
		encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
		return encoded
	}
	read := func(name string) string {
		data, _ := os.ReadFile(fx.boardFilePath(name))
		return string(data)
	}
	const issue = "--- \nTitle: Grüße  \nLabels: [%s]\n---\nSay hello."
	fx.commitFiles(".agents/rules/Tone.MD", encodeUTF16("---\nScope: Always \n---\nBe kind."))
	writeFile(t, fx.boardFilePath("config.toml"), encodeUTF16(read("config.toml")))
	writeFile(t, fx.boardFilePath("issues/1.MD"), encodeUTF16(fmt.Sprintf(issue, readyLabel)))

	fx.runDrover(0, "run", 1)

	assertContains(t, "the brief", fx.readPrompt("implementer", 1, 1), "Grüße", "Say hello.", "Be kind.")
	if actual, expected := read("issues/1.MD"), strings.ReplaceAll(fmt.Sprintf(issue, "in-review"), "\n", "\r\n"); actual != expected {
		t.Errorf("the issue's file holds %q, want %q", actual, expected)
	}
}
