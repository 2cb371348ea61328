// Package notifytest runs mail and webhook servers for tests.
package notifytest

import (
	"bytes"
	"encoding/json"
	"net"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/drover/drover/internal/testenv"
)

// Mailbox is a Mailpit server on loopback that stops when the test ends.
type Mailbox struct {
	URL string // the value for notify.smtp

	t      testing.TB
	apiURL string
}

// Message is a received mail.
type Message struct {
	From    string
	To      []string
	Subject string
	Text    string // with LF line endings
	HTML    string
}

// StartMailpit runs Mailpit with the additional flags and waits until it accepts connections. It skips the test with -short.
func StartMailpit(t testing.TB, flags ...string) *Mailbox {
	t.Helper()
	testenv.SkipIfShort(t)
	program := testenv.RequireProgram(t, "mailpit")
	web, smtp := findFreeAddresses(t)
	cmd := exec.Command(program, append([]string{"--listen", web, "--smtp", smtp, "--disable-version-check", "--smtp-disable-rdns"}, flags...)...)
	// Do not inherit the environment: a user's MP_* variables could make Mailpit relay the mail.
	cmd.Env = []string{"TMPDIR=" + t.TempDir()}
	var log bytes.Buffer
	cmd.Stdout, cmd.Stderr = &log, &log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	stop := func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	t.Cleanup(stop)
	for deadline := time.Now().Add(time.Minute); !isListening(web) || !isListening(smtp); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			stop()
			t.Fatalf("Mailpit did not start:\n%s", &log)
		}
	}
	return &Mailbox{URL: "smtp://" + smtp, t: t, apiURL: "http://" + web + "/api/v1/"}
}

func findFreeAddresses(t testing.TB) (web, smtp string) {
	var addresses [2]string
	for i := range addresses {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		defer l.Close() // held until both are chosen, so that they differ
		addresses[i] = l.Addr().String()
	}
	return addresses[0], addresses[1]
}

func isListening(address string) bool {
	conn, err := net.Dial("tcp", address)
	return err == nil && conn.Close() == nil
}

// Messages returns the mail received so far, oldest first.
func (m *Mailbox) Messages() []Message {
	m.t.Helper()
	var list struct{ Messages []struct{ ID string } }
	m.getJSON("messages?limit=500", &list)
	var messages []Message
	for _, summary := range slices.Backward(list.Messages) {
		var full struct {
			From                struct{ Address string }
			To                  []struct{ Address string }
			Subject, Text, HTML string
		}
		m.getJSON("message/"+summary.ID, &full)
		message := Message{From: full.From.Address, Subject: full.Subject, Text: strings.ReplaceAll(full.Text, "\r\n", "\n"), HTML: full.HTML}
		for _, to := range full.To {
			message.To = append(message.To, to.Address)
		}
		messages = append(messages, message)
	}
	return messages
}

func (m *Mailbox) getJSON(path string, result any) {
	m.t.Helper()
	resp, err := http.Get(m.apiURL + path)
	if err != nil {
		m.t.Fatal(err)
	}
	defer resp.Body.Close()
	if err = json.NewDecoder(resp.Body).Decode(result); err != nil || resp.StatusCode != http.StatusOK {
		m.t.Fatalf("Mailpit's %s: %s: %v", path, resp.Status, err)
	}
}
