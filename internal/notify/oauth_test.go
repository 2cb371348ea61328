package notify

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover/drover/internal/config"
	"github.com/drover/drover/internal/notify/notifytest"
)

func TestCheckMailLogin_ReportsCauseOfExchangeLoginFailure(t *testing.T) {
	address, _ := notifytest.StartExchange(t, recipient, "valid")
	for expected, variables := range map[string]fakeEnv{
		"accepts no passwords: set SMTP_TOKEN_COMMAND":     {"SMTP_PASSWORD": "hunter2"},
		"the token that SMTP_TOKEN_COMMAND prints":         {"SMTP_TOKEN_COMMAND": "printf %s hunter 2"},
		"SMTP_TOKEN_COMMAND failed: exit status 3: log in": {"SMTP_TOKEN_COMMAND": "echo hunter2; echo log in >&2; exit 3"},
		"SMTP_TOKEN_COMMAND must print":                    {"SMTP_TOKEN_COMMAND": `echo '{"token": "hunter2"}'`},
		"only the access token":                            {"SMTP_TOKEN_COMMAND": "true"},
	} {
		assertError(t, newTestNotifier(t, config.Notify{Email: recipient, SMTP: "smtp://" + recipient + "@" + address}, variables).CheckMailLogin(t.Context()), expected)
	}
}

func TestSend_RunsTokenCommandForEachMail(t *testing.T) {
	address, mails := notifytest.StartExchange(t, recipient, "renewed")
	tokenFile := filepath.Join(t.TempDir(), "token")
	n := newTestNotifier(t, config.Notify{Email: recipient, SMTP: "smtp://" + recipient + "@" + address}, fakeEnv{"SMTP_TOKEN_COMMAND": "cat '" + tokenFile + "'", "SMTP_PASSWORD": "unused"})
	sendWithToken := func(token string) error {
		if err := os.WriteFile(tokenFile, []byte(token+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		return sendText(t.Context(), n, "Report", "One job")
	}
	assertError(t, sendWithToken("hunter2"), "535")
	if err := sendWithToken("renewed"); err != nil {
		t.Fatal(err)
	}
	if mail := <-mails; !strings.Contains(mail, "Subject: Report") || len(mails) > 0 {
		t.Errorf("got %q and %d more, expected one report", mail, len(mails))
	}
}

func TestNew_RequiresUserForTokenCommand(t *testing.T) {
	_, err := New(config.Notify{Email: recipient, SMTP: "smtp://mail.example.com"}, fakeEnv{"SMTP_TOKEN_COMMAND": "true"}.get)
	assertError(t, err, "names no user")
}
