package gitea

import (
	"strings"
	"testing"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/drover/drover/internal/board"
)

// Each step occurs one second after the previous one, or in the same second if it begins with "+". "list" is drover's
// issue listing and "read" is a complete read of the issue. A complete read follows the last step.
func TestEstimateLastEdit_FlagsOnlyBodiesThatMayPostdateReadyLabel(t *testing.T) {
	for steps, expectedHold := range map[string]bool{
		"ready":                          false,
		"edit:B ready":                   false,
		"list ready":                     false,
		"+ready read comment":            false,
		"ready read in-progress comment": false,
		"ready read edit:B read ready read in-progress comment": false,
		"ready comment read ready":                              false,
		"list ready +edit:B read ready":                         false,
		"ready edit:B":                                          true,
		"ready edit:B comment":                                  true,
		"ready edit:B bug":                                      true,
		"ready read edit:B comment read bug":                    true,
		"list ready +edit:B":                                    true,
		"+ready +read +edit:B":                                  true,
		"list edit:B ready edit:A":                              true,
		"ready read edit:B read edit:A ready edit:B":            true,
		"ready comment":                                         true, // indistinguishable from "ready edit:B comment"
	} {
		t.Run(steps, func(t *testing.T) {
			f := &Forge{readyLabels: []string{"Ready"}}
			f.cache.dir = t.TempDir()
			now := time.Unix(1_000_000, 0)
			issue := &sdk.Issue{Index: 1, Body: "A", Created: now, Updated: now}
			var events []timelineEvent
			for step := range strings.FieldsSeq(steps) {
				step, isSameSecond := strings.CutPrefix(step, "+")
				if !isSameSecond {
					now = now.Add(time.Second)
				}
				switch action, body, _ := strings.Cut(step, ":"); action {
				case "list":
					f.cache.populateIssues(repoFingerprint{isPrivate: true}, []versionedIssue{{Issue: *issue}})
				case "read":
					f.estimateLastEdit(issue, events)
				case "edit":
					issue.Body, issue.Updated = body, now
				case "comment":
					issue.Updated = now
				default:
					issue.Updated, events = now, append(events, timelineEvent{Type: "label", Body: "1", Label: &sdk.Label{Name: action}, CreatedAt: now})
				}
			}
			var edits []board.IssueEvent
			if at, isPossible := f.estimateLastEdit(issue, events); isPossible {
				edits = append(edits, newAuthorEdit(issue, at))
			}
			complete := board.Issue{History: buildHistory(events, edits)}
			if _, isHeld := (board.Writers{}).FindUntrustedEdit(complete, board.Labels{Ready: "ready"}.ReadyLabelTime(complete)); isHeld != expectedHold {
				t.Errorf("held is %t, expected %t: %+v", isHeld, expectedHold, complete.History)
			}
		})
	}
}
