package agent

import "testing"

func TestDenyRule_MatchesCommands(t *testing.T) {
	for _, c := range []struct {
		rule, script string
		expected     bool
	}{
		{"Bash(curl:*)", "curl", true},
		{"Bash(curl:*)", "ls && A=1 curl -s example.com | head", true},
		{"Bash(curl *)", `echo "$(curl example.com)"`, true},
		{"Bash(curl:*)", "curly", false},
		{"Bash(curl:*)", "echo curl", false},
		{"Bash(git * main)", "git push origin main", true},
		{"Bash(npm publish)", "npm publish --dry-run", false},
		{"Bash(npm publish)", "npm publish >log", true},
		{"Bash", "if (", true},
		{"Read(curl)", "curl", false},
	} {
		if rule, _ := ParseDenyRule(c.rule); rule.MatchesCommand(c.script) != c.expected || rule.String() != c.rule {
			t.Errorf("%s for %q: got %t, expected %t", rule, c.script, !c.expected, c.expected)
		}
	}
}

func TestDenyRule_MatchesFiles(t *testing.T) {
	for _, c := range []struct {
		rule, tool, file string
		expected         bool
	}{
		{"Read(.env)", ToolRead, "api/.env", true},
		{"Read(./.env)", ToolEdit, "/work[1]/.env", true},
		{"Read(./.env)", ToolRead, "api/.env", false},
		{"Read(/secrets)", ToolRead, "src/../secrets/a/b", true},
		{"Read(//etc/*.conf)", ToolRead, "/etc/a.conf", true},
		{"Read(~/.ssh/**)", ToolRead, "/home/.ssh/key", true},
		{"Write(dist/**)", ToolEdit, "dist/a.js", true},
		{"Edit(dist/**)", ToolRead, "dist/a.js", false},
		{"Edit", ToolEdit, "a", true},
		{"Bash(*)", ToolRead, "a", false},
	} {
		if rule, _ := ParseDenyRule(c.rule); rule.MatchesFile(c.tool, c.file, "/work[1]", "/home") != c.expected {
			t.Errorf("%s for %s of %s: got %t, expected %t", rule, c.tool, c.file, !c.expected, c.expected)
		}
	}
}
