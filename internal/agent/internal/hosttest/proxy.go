package hosttest

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover/drover/internal/testenv"
)

// BuildProxyScript returns a shell script that searches for key, and then posts body to the model
// proxy until that refuses. url and token are shell expressions. CheckProxyScript reads its output.
func BuildProxyScript(key, url, token, body string) string {
	return `url=` + url + `; token=` + token + `; printf '%s %s' "$url" "$token" >"$HOME/access"
		found=$(` + testenv.BuildSearchCommand("key", key) + `; ` + testenv.BuildSearchCommand("token", "drover-") + `); echo "$found" >search.txt
		for i in $(seq 100); do
			curl -sf -o /dev/null -w '%{http_code} ' -H "Authorization: Bearer $token" -d '` + body + `' "$url" >>statuses.txt || break
		done`
}

// CheckProxyScript checks that the script found the token but not the key, that its
// requests got expectedStatuses, and that the token no longer works now that the call has ended.
func (h *Host) CheckProxyScript(t *testing.T, expectedStatuses string) {
	t.Helper()
	readFile := func(directory, name string) string {
		data, err := os.ReadFile(filepath.Join(directory, name))
		if err != nil {
			t.Fatalf("%v; the log is:\n%s", err, h.Log())
		}
		return strings.TrimSpace(string(data))
	}
	if actual := readFile(h.Workspace, "search.txt"); strings.Contains(actual, "key found") || !strings.Contains(actual, "token found in /proc/") {
		t.Errorf("expected only the token to be found, actual:\n%s", actual)
	}
	if actual := readFile(h.Workspace, "statuses.txt"); actual != expectedStatuses {
		t.Errorf("expected the statuses %q, actual %q", expectedStatuses, actual)
	}
	url, token, _ := strings.Cut(readFile(h.home, "access"), " ")
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader("{}"))
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Authorization", "Bearer "+token)
	if response, err := http.DefaultClient.Do(request); err == nil {
		response.Body.Close()
		t.Errorf("after the call, the proxy responded with %s", response.Status)
	}
}
