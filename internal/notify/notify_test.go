package notify

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/drover/drover/internal/config"
	"github.com/drover/drover/internal/notify/notifytest"
	"github.com/drover/drover/internal/sanitize"
	"github.com/drover/drover/internal/secret"
)

const (
	recipient  = "me@example.com"
	secretPath = notifytest.WebhookPath
)

type fakeEnv map[string]string

func (e fakeEnv) get(name string) string { return e[name] }

func newTestNotifier(t *testing.T, c config.Notify, e fakeEnv) *Notifier {
	t.Helper()
	n, err := New(c, e.get)
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func sendText(ctx context.Context, n *Notifier, subject, body string) error {
	filter := sanitize.NewFilter(secret.NewFinder())
	return n.Send(ctx, filter.SanitizeBody(subject), filter.SanitizeBody(body))
}

func assertError(t *testing.T, err error, expected string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), expected) || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v, expected %q and no secret", err, expected)
	}
}

func TestNew_RejectsInvalidSettings(t *testing.T) {
	for expected, c := range map[string]config.Notify{
		"set notify.smtp, or RESEND_API_KEY": {Email: recipient},
		"the recipient's address":            {SMTP: "smtp://localhost"},
		"notify.email must be":               {Email: "me@example.com\r\nBcc: you@example.com", SMTP: "smtp://localhost"},
		"notify.from must be":                {Email: recipient, From: "drover", SMTP: "smtp://localhost"},
		"notify.smtp must be a URL":          {Email: recipient, SMTP: "mail.example.com:587"},
		"characters in SMTP_PASSWORD":        {Email: recipient, SMTP: "smtp://me:12/hunter2@mail.example.com"},
		"from 1 to 65535":                    {Email: recipient, SMTP: "smtp://me:hunter2@mail.example.com:70000"},
		"start notify.smtp with smtps://":    {Email: recipient, SMTP: "smtp://mail.example.com:465"},
		"set SMTP_PASSWORD":                  {Email: recipient, SMTP: "smtp://me@mail.example.com"},
		"names no user":                      {Email: recipient, SMTP: "smtp://:hunter2@mail.example.com"},
		"notify.webhook":                     {Webhook: "hooks.example.com" + secretPath},
	} {
		_, err := New(c, fakeEnv{}.get)
		assertError(t, err, expected)
	}
}

func TestNotifier_IsDisabledWithOnlyResendKey(t *testing.T) {
	n := newTestNotifier(t, config.Notify{}, fakeEnv{"RESEND_API_KEY": "re_hunter2"})
	if n.Enabled() || n.CheckMailLogin(t.Context()) != nil || sendText(t.Context(), n, "a", "b") != nil || !slices.Equal(n.ListSecrets(), []string{"re_hunter2"}) {
		t.Errorf("got %+v, expected a disabled notifier with one secret", n)
	}
}

func TestNew_ResolvesSMTPServer(t *testing.T) {
	for smtp, expected := range map[string]string{
		"":                                 "smtp.resend.com:465 resend re_key from onboarding@resend.dev, implicit true, local false",
		"smtp://me@example.com@a.example":  "a.example:587 me@example.com from-env from me@example.com, implicit false, local false",
		"SMTPS://me:p%40ss@localhost/":     "localhost:465 me p@ss from me@example.com, implicit true, local false",
		"smtp://me@[::1]":                  "[::1]:25 me from-env from me@example.com, implicit false, local true",
		"smtp://me@localhost.a.example:25": "localhost.a.example:25 me from-env from me@example.com, implicit false, local false",
	} {
		n := newTestNotifier(t, config.Notify{Email: recipient, SMTP: smtp}, fakeEnv{"RESEND_API_KEY": "re_key\n", "SMTP_PASSWORD": "from-env"})
		m := n.mailer
		actual := fmt.Sprintf("%s %s %s from %s, implicit %t, local %t", m.address(), m.user, m.password, m.from.Address, m.implicitTLS, m.isLoopback)
		if actual != expected || !slices.Contains(n.ListSecrets(), m.password) {
			t.Errorf("%q:\n got %s\nexpected %s\nsecrets %q", smtp, actual, expected, n.ListSecrets())
		}
	}
}

func TestSend_DeliversOneMailAndOneWebhookPost(t *testing.T) {
	t.Parallel()
	mailbox := notifytest.StartMailpit(t)
	hook := notifytest.StartWebhook(t, http.StatusOK)
	n := newTestNotifier(t, config.Notify{Email: "Me <me@example.com>, you@example.com", SMTP: mailbox.URL}, fakeEnv{"DROVER_WEBHOOK": hook.URL})
	if err := n.CheckMailLogin(t.Context()); err != nil {
		t.Fatal(err)
	}
	if err := sendText(t.Context(), n, "Café\nBcc: x@example.com", "a <b> & é\n.\nend"); err != nil {
		t.Fatal(err)
	}
	expected := []notifytest.Message{{From: recipient, To: []string{recipient, "you@example.com"}, Subject: "Café Bcc: x@example.com", Text: "a <b> & é\n.\nend\n"}}
	if diff := cmp.Diff(expected, mailbox.Messages()); diff != "" {
		t.Error(diff)
	}
	if text := <-hook.Posts; text != "Café Bcc: x@example.com\n\na &lt;b&gt; &amp; é\n.\nend" || len(hook.Posts) != 0 {
		t.Errorf("got %q and %d more posts, expected one escaped post", text, len(hook.Posts))
	}
	if !n.Enabled() || !slices.Equal(n.ListSecrets(), []string{hook.URL, secretPath}) {
		t.Errorf("got %+v, expected an enabled notifier with the URL and path as secrets", n)
	}
}

func TestSend_AuthenticatesOverSTARTTLS(t *testing.T) {
	t.Parallel()
	users := filepath.Join(t.TempDir(), "users")
	if err := os.WriteFile(users, []byte("me:right/one\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	mailbox := notifytest.StartMailpit(t, "--smtp-auth-file", users, "--smtp-require-starttls", "--smtp-tls-cert", "sans:localhost", "--smtp-tls-key", "sans:localhost")
	hook := notifytest.StartWebhook(t, http.StatusOK)
	c := config.Notify{Email: recipient, SMTP: strings.Replace(mailbox.URL, "//", "//me@", 1), Webhook: hook.URL}

	wrong := newTestNotifier(t, c, fakeEnv{"SMTP_PASSWORD": "hunter2"})
	assertError(t, wrong.CheckMailLogin(t.Context()), "535")
	assertError(t, sendText(t.Context(), wrong, "a", "b"), "535")
	if len(hook.Posts) != 1 {
		t.Errorf("got %d posts, expected 1 despite the rejected mail", len(hook.Posts))
	}

	right := newTestNotifier(t, c, fakeEnv{"SMTP_PASSWORD": "right/one"})
	if err := sendText(t.Context(), right, "a", "b"); err != nil || len(mailbox.Messages()) != 1 {
		t.Errorf("got %v and %v, expected one mail", err, mailbox.Messages())
	}
	right.mailer.isLoopback = false
	assertError(t, right.CheckMailLogin(t.Context()), "certificate")
}

func TestSend_RequiresTLSForRemoteServer(t *testing.T) {
	t.Parallel()
	n := newTestNotifier(t, config.Notify{Email: recipient, SMTP: notifytest.StartMailpit(t).URL}, nil)
	n.mailer.isLoopback = false
	assertError(t, sendText(t.Context(), n, "a", "b"), "does not support STARTTLS")
}

func TestSend_SupportsImplicitTLS(t *testing.T) {
	t.Parallel()
	mailbox := notifytest.StartMailpit(t, "--smtp-auth-accept-any", "--smtp-require-tls", "--smtp-tls-cert", "sans:localhost", "--smtp-tls-key", "sans:localhost")
	n := newTestNotifier(t, config.Notify{Email: recipient, SMTP: strings.Replace(mailbox.URL, "smtp://", "smtps://me:hunter2@", 1)}, nil)
	assertError(t, n.CheckMailLogin(t.Context()), "certificate")
	n.mailer.isLoopback = true // accepts the self-signed certificate
	if err := sendText(t.Context(), n, "a", "b"); err != nil || len(mailbox.Messages()) != 1 {
		t.Errorf("got %v and %v, expected one mail", err, mailbox.Messages())
	}
}

func TestSend_DeliversMailWhenWebhookFails(t *testing.T) {
	t.Parallel()
	mailbox := notifytest.StartMailpit(t)
	failures := map[string]http.HandlerFunc{
		"410 Gone (channel_is_archived)": func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusGone)
			fmt.Fprint(w, "channel_is_archived")
		},
		"404 Not Found": func(w http.ResponseWriter, r *http.Request) { http.Error(w, "no "+r.URL.Path, http.StatusNotFound) },
		"302 Found":     func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/login", http.StatusFound) },
		"webhook at":    func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	}
	for expected, handler := range failures {
		server := httptest.NewServer(handler)
		assertError(t, sendText(t.Context(), newTestNotifier(t, config.Notify{Email: recipient, SMTP: mailbox.URL, Webhook: server.URL + secretPath}, nil), "a", "b"), expected)
		server.Close()
	}
	if actual := len(mailbox.Messages()); actual != len(failures) {
		t.Errorf("got %d mails, expected %d", actual, len(failures))
	}
}

func TestCheckMailLogin_AbortsOnContextCancellation(t *testing.T) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go func() {
		if conn, err := l.Accept(); err == nil {
			cancel()
			<-t.Context().Done()
			conn.Close()
		}
	}()
	assertError(t, newTestNotifier(t, config.Notify{Email: recipient, SMTP: "smtp://" + l.Addr().String()}, nil).CheckMailLogin(ctx), "context canceled")
}

func TestFormatSlackText_TruncatesToLimit(t *testing.T) {
	const splitLength = 4000 // Slack splits a longer text into several messages
	for _, filler := range []string{"x", "&", "é<"} {
		actual := formatSlackText("first" + strings.Repeat(filler, 50_000) + "last")
		isIntact := strings.Count(actual, "&") == strings.Count(actual, ";") && utf8.ValidString(actual)
		if len(actual) > splitLength || len(actual) < splitLength/2 || !isIntact || !strings.HasPrefix(actual, "first") || !strings.HasSuffix(actual, "last") {
			t.Errorf("%q: got %d bytes (intact: %t), expected intact text of at most %d bytes", filler, len(actual), isIntact, splitLength)
		}
	}
}
