package web

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/partition"
	"github.com/drover/drover/internal/report"
	"github.com/drover/drover/internal/store"
)

func TestParseAddress_AcceptsOnlyLoopback(t *testing.T) {
	for text, expected := range map[string]string{
		"8080": "127.0.0.1:8080", ":8080": "127.0.0.1:8080", "LocalHost:0": "127.0.0.1:0", "[::1]:80": "[::1]:80",
		"0.0.0.0:80": "SSH tunnel", "192.168.1.2:80": "SSH tunnel", "localhost.example:80": "SSH tunnel",
		"": "not an address", "localhost": "not an address", "70000": "not an address",
	} {
		address, err := ParseAddress(text)
		if err == nil && address.String() != expected || err != nil && !strings.Contains(err.Error(), expected) {
			t.Errorf("%q: got %v and %v, expected %s", text, address, err, expected)
		}
	}
}

func TestSanitizeURL_AllowsOnlyHTTPSchemes(t *testing.T) {
	for address, expected := range map[string]string{
		"https://git.example/pulls/1": "https://git.example/pulls/1", "HTTP://me:pw@git.example/1": "http://git.example/1",
		"javascript:alert(1)": "", "javascript://git.example/%0aalert(1)": "", "file:///etc/passwd": "", "//git.example": "", "answer": "", "http:answer": "",
	} {
		if actual := sanitizeURL(address); actual != expected {
			t.Errorf("%q: got %q, expected %q", address, actual, expected)
		}
	}
}

func TestParseTextBlocks_ParsesPartitionTable(t *testing.T) {
	actual := parseTextBlocks("a cut is proposed:\n\n" + partition.FormatTable([]partition.Part{{Scope: "a | b", Benefit: "small"}}))

	if len(actual) != 3 || actual[0].Text != "a cut is proposed:" || !strings.HasPrefix(actual[2].Text, "Dependency shape") {
		t.Fatalf("got %q, expected a paragraph, a table and a paragraph", actual)
	}
	if table := actual[1]; len(table.Rows) != 1 || len(table.Rows[0]) != len(table.Head) || table.Rows[0][1] != "a | b" {
		t.Errorf("got %q, expected one complete row", table)
	}
}

func TestTimelinePage_ReusesSlotsAndEndsInterruptedCalls(t *testing.T) {
	now := time.Now()
	newCall := func(id int64, role string, startedAgo, endedAgo time.Duration) store.Call {
		c := store.Call{ID: id, Job: "1", Issue: "1", Role: role, StartedAt: now.Add(-startedAgo)}
		if endedAgo > 0 {
			c.EndedAt = now.Add(-endedAgo)
		}
		return c
	}
	v := &view{
		server: &server{Options: Options{Slots: 2}}, now: now,
		jobsByIssue: map[issue.Key]report.Status{"1": {Record: &job.Record{Issue: "1", Running: []job.Step{{Kind: job.Implement}}}}},
		calls: []store.Call{
			newCall(1, "researcher", 5*time.Hour, 4*time.Hour), // before a gap longer than maxIdleGap
			newCall(2, "implementer", 10*time.Minute, 0),
			newCall(3, "researcher", 9*time.Minute, 5*time.Minute),
			newCall(4, "reviewer", 8*time.Minute, 2*time.Minute),
			newCall(5, "implementer", 4*time.Minute, 0),
		},
	}
	v.findRunningCalls()

	data, _ := buildTimelinePage(v)

	var slots [][]int64
	for i, bars := range data.(timelineData).Slots {
		slots = append(slots, nil)
		for _, b := range bars {
			slots[i] = append(slots[i], b.ID)
		}
	}
	if d := cmp.Diff([][]int64{{2, 3, 5}, {4}}, slots) + cmp.Diff(map[int64]bool{5: true}, v.runningCalls); d != "" {
		t.Error(d)
	}
}
