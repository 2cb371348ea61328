package local_test

import "testing"

func TestGetIssue_ParsesAssigneeFormats(t *testing.T) {
	for keys, expected := range map[string][]string{
		"assignee: alice":                         {"alice"},
		"Assignee: @alice # since Monday":         {"alice"},
		"assignee: Alice Smith":                   {"Alice Smith"},
		"assignee: alice@example.com":             {"alice@example.com"},
		"assignees: [@alice, '@bob']":             {"alice", "bob"},
		"assignees: alice, bob":                   {"alice", "bob"},
		"assignees:\n  - @alice\n  - bob":         {"alice", "bob"},
		"assignee: alice\nassignees: [alice, jo]": {"alice", "jo"},
		"assignee:":      nil,
		"assignees: ''":  nil,
		"assignees: []":  nil,
		"assignee: None": nil,
		"assignee: ~":    nil,
		"assignee: -":    nil,
	} {
		t.Run(keys, func(t *testing.T) {
			f, _ := newBoard(t, map[string]string{"issues/1.md": toWindowsFormat(formatDocument(keys))})
			issue, err := f.GetIssue(t.Context(), "1")
			requireNoError(t, err)
			assertEqual(t, issue.Assignees, expected)
		})
	}
}
