package userconfig

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestResolveDir_PrefersConfiguredPath(t *testing.T) {
	workingDir := t.TempDir()
	t.Chdir(workingDir)
	for _, c := range []struct{ configured, home, expected string }{
		{"/configured", "/home", "/configured"}, {"relative", "", workingDir + "/relative"}, {"", "/home", "/home/.tool"}, {"", "", ""},
	} {
		if actual := ResolveDir(c.configured, c.home, ".tool"); actual != c.expected {
			t.Errorf("ResolveDir(%q, %q): got %q, expected %q", c.configured, c.home, actual, c.expected)
		}
	}
}

func TestRead_IgnoresMissingFileAndRelativePath(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	if err := os.WriteFile("settings", []byte(" text\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for path, expected := range map[string]string{dir + "/settings": "text", "settings": "", dir + "/missing": ""} {
		if actual, err := Read(path); actual != expected || err != nil {
			t.Errorf("%s: got %q and %v, expected %q", path, actual, err, expected)
		}
	}
}

func TestReadJSON_AcceptsCommentsAndNamesInvalidFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "settings.json")
	for content, c := range map[string]struct {
		model   string
		isValid bool
	}{
		"\ufeff{\r\n\"model\": \"large\",} // comment": {"large", true},
		"{}":           {"default", true},
		" \n":          {"default", true},
		"{":            {"default", false},
		`{"model": 1}`: {"default", false},
	} {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		settings := struct{ Model string }{"default"}
		if err := ReadJSON(path, &settings); settings.Model != c.model || (err == nil) != c.isValid || err != nil && !strings.Contains(err.Error(), path) {
			t.Errorf("%q: got the model %q and the error %v, expected %+v", content, settings.Model, err, c)
		}
	}
}
