package logexcerpt

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func buildExcerpt(text string, chunkSize int) string {
	var log Log
	for p := range slices.Chunk([]byte(text), chunkSize) {
		_, _ = log.Write(p)
	}
	return log.String()
}

func TestLog_PreservesShortInput(t *testing.T) {
	for text, expected := range map[string]string{
		"":                          "",
		"a\r\n\nerror: é":           "a\n\nerror: é\n",
		"\x1b[31mFAIL\x1b[0m\xff\n": "FAIL\n",
		strings.Repeat("語", 5000):   strings.Repeat("語", maxLineBytes/3) + "…\n",
	} {
		for _, chunkSize := range []int{1, 7, 1 << 20} {
			if actual := buildExcerpt(text, chunkSize); actual != expected {
				t.Errorf("in pieces of %d, got %q, expected %q", chunkSize, actual, expected)
			}
		}
	}
}

func TestLog_TruncatesAtTokenBoundary(t *testing.T) {
	start := strings.Repeat("a ", maxLineBytes/2-15) + `"token":"`
	if actual := buildExcerpt(start+"ghp_"+strings.Repeat("Ab1", 12)+`"`, 64); actual != start+"…\n" {
		t.Errorf("got %q", actual)
	}
}

func TestLog_RetainsFailureAmongPassingTests(t *testing.T) {
	for _, passing := range []string{
		"--- PASS: TestError (0.00s)", "  \x1b[32m✓\x1b[0m reports an error", "test parse_error ... ok", "ok 7 - throws an exception", "test_a.py::test_error PASSED   [ 5%]",
	} {
		noise := strings.Repeat(passing+"\n", 20_000)
		actual := buildExcerpt("building\n"+noise+"cart_test.go:7: total is 3\n--- FAIL: TestTotal\n  want 4\n"+noise+"the end", 4096)
		if !strings.HasPrefix(actual, "building\n") || !strings.Contains(actual, "total is 3\n--- FAIL: TestTotal\n  want 4\n") || !strings.HasSuffix(actual, "the end\n") {
			t.Errorf("among %q, got:\n%s", passing, actual)
		}
	}
}

func TestLog_BoundsSizeAndCountsOmittedLines(t *testing.T) {
	const lines = 5000
	for _, line := range []string{"", "quiet", "error", "error " + strings.Repeat("x", 900)} {
		actual := buildExcerpt(strings.Repeat(line+"\n", lines), 4096)
		total := 0
		for outputLine := range strings.Lines(actual) {
			count := 1
			_, _ = fmt.Sscanf(outputLine, "[… %d lines left out", &count)
			total += count
		}
		if total != lines || len(actual) > 32<<10 {
			t.Errorf("lines of %.10q: got %d bytes that account for %d lines", line, len(actual), total)
		}
	}
}
