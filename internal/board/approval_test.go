package board

import (
	"strings"
	"testing"
	"time"
)

func TestFindReadyApproval_IgnoresDroverAndUntrustedLabels(t *testing.T) {
	labels, writers := Labels{}.WithDefaults("plain", false), Writers{"writer": true, "drover": true}
	names := map[string]string{"ready": labels.Ready, "started": labels.InProgress, "question": labels.NeedsHuman, "bug": "bug"}
	// Each event is actor:label or actor:edit, and happens at its 1-based position in seconds.
	for history, expected := range map[string]struct {
		readySecond int
		isTrusted   bool
	}{
		"":                            {0, false},
		"author:ready":                {0, false},
		"drover:question":             {0, false},
		"writer:bug":                  {0, true},
		"writer:bug author:edit":      {0, false},
		"author:edit writer:ready":    {2, true},
		"drover:ready drover:started": {1, true}, // drover uses a maintainer's token
		"writer:ready drover:started author:edit drover:ready": {1, false},
		"writer:ready drover:started author:edit writer:ready": {4, true},
	} {
		item := Issue{Author: "author"}
		for i, entry := range strings.Fields(history) {
			actor, action, _ := strings.Cut(entry, ":")
			event := IssueEvent{Kind: EventLabeled, Label: names[action], Actor: actor, CreatedAt: time.Time{}.Add(time.Duration(i+1) * time.Second)}
			if action == "edit" {
				event.Kind = EventEdited
			}
			item.History = append(item.History, event)
		}
		_, isTrusted := labels.IsTextTrusted(item, writers)
		if second := labels.FindReadyApproval(item, writers).Second(); second != expected.readySecond || isTrusted != expected.isTrusted {
			t.Errorf("%q: got %d and %t, expected %+v", history, second, isTrusted, expected)
		}
	}
}
