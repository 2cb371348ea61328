package e2e

import (
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"
)

var dashboardURLPattern = regexp.MustCompile(`http://127\.0\.0\.1:\d+/\w+/`)

// waitForDashboardURL waits until p prints its dashboard URL, and returns the URL.
func waitForDashboardURL(p *process) (address string) {
	p.t.Helper()
	waitUntil(p.t, "the dashboard's address is printed", func() bool {
		select {
		case <-p.done:
			p.t.Fatalf("%q exited:\n%s", p.cmd.Args[1:], p.stderr())
		default:
		}
		address = dashboardURLPattern.FindString(p.stdout() + p.stderr())
		return address != ""
	})
	return address
}

// waitForPageText polls address until the response body contains text, and returns the body.
func waitForPageText(t *testing.T, address, text string) (body string) {
	t.Helper()
	waitUntil(t, address+" contains "+text, func() bool {
		time.Sleep(80 * time.Millisecond) // rendering a page costs more than the other conditions of waitUntil
		_, body = sendHTTPGet(t, address)
		return strings.Contains(body, text)
	})
	return body
}

func sendHTTPGet(t *testing.T, address string) (status int, body string) {
	t.Helper()
	response, err := http.Get(address)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return response.StatusCode, string(data)
}
