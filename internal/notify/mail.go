package notify

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	netmail "net/mail"
	"net/url"
	"strconv"
	"strings"

	"github.com/wneessen/go-mail"

	"github.com/drover/drover/internal/config"
)

const (
	resendServer = "smtps://resend@smtp.resend.com:465"
	// resendSender needs no verified domain, but can send only to the account's own address.
	resendSender = "drover <onboarding@resend.dev>"
)

type mailer struct {
	from           *netmail.Address
	to             []*netmail.Address
	host           string
	port           int
	user, password string
	tokenCommand   string // prints the token for XOAUTH2, which then replaces the password login
	implicitTLS    bool
	// isLoopback is set for smtp:// to this machine. No data crosses a network, and such servers rarely have a verifiable
	// certificate.
	isLoopback bool
}

func newMailer(c config.Notify, password, tokenCommand, resendKey string) (*mailer, error) {
	switch {
	case c.Email == "":
		return nil, errors.New("notify.smtp is set, but notify.email is not: set notify.email to the recipient's address")
	case c.SMTP == "" && resendKey == "":
		return nil, errors.New("notify.email needs a mail server: set notify.smtp, or RESEND_API_KEY in the environment")
	case c.SMTP == "":
		c.SMTP, c.From, password, tokenCommand = resendServer, cmp.Or(c.From, resendSender), resendKey, ""
	}
	m := &mailer{tokenCommand: tokenCommand}
	var err error
	if m.to, err = netmail.ParseAddressList(c.Email); err != nil || len(m.to) == 0 {
		return nil, errors.New(`notify.email must be an address such as "me@example.com", or a comma-separated list of addresses`)
	}
	m.from = &netmail.Address{Name: "drover", Address: m.to[0].Address}
	if c.From != "" {
		if m.from, err = netmail.ParseAddress(c.From); err != nil {
			return nil, errors.New(`notify.from must be one address, such as "drover <drover@example.com>"`)
		}
	}
	return m, m.setServer(c.SMTP, password)
}

// setServer parses the SMTP URL address into m. Errors never quote address, which may contain the password.
func (m *mailer) setServer(address, password string) error {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || u.Scheme != "smtp" && u.Scheme != "smtps" || u.Hostname() == "" || strings.Trim(u.Path, "/")+u.RawQuery+u.Fragment != "" {
		return errors.New(`notify.smtp must be a URL such as "smtp://user@mail.example.com:587" or "smtps://user@mail.example.com:465"; ` +
			"put a password with special characters in SMTP_PASSWORD")
	}
	m.host, m.implicitTLS = u.Hostname(), u.Scheme == "smtps"
	m.isLoopback = !m.implicitTLS && (strings.EqualFold(m.host, "localhost") || net.ParseIP(m.host).IsLoopback())
	port := "587"
	if m.implicitTLS {
		port = "465"
	} else if m.isLoopback {
		port = "25"
	}
	if m.port, err = strconv.Atoi(cmp.Or(u.Port(), port)); err != nil || m.port < 1 || m.port > 65535 {
		return errors.New("the port in notify.smtp must be from 1 to 65535")
	}
	urlPassword, _ := u.User.Password()
	m.user, m.password = u.User.Username(), cmp.Or(urlPassword, password)
	switch {
	case m.port == 465 && !m.implicitTLS:
		return errors.New("port 465 uses implicit TLS: start notify.smtp with smtps://")
	case m.user != "" && m.password == "" && m.tokenCommand == "":
		return errors.New("notify.smtp names a user, but no password is set: set SMTP_PASSWORD, or SMTP_TOKEN_COMMAND for OAuth")
	case m.user == "" && m.password+m.tokenCommand != "" && !m.isLoopback:
		return errors.New(`an SMTP password or SMTP_TOKEN_COMMAND is set, but notify.smtp names no user: use the form "smtp://user@mail.example.com"`)
	}
	return nil
}

func (m *mailer) address() string { return net.JoinHostPort(m.host, strconv.Itoa(m.port)) }

func (m *mailer) send(ctx context.Context, subject, body string) error {
	msg := mail.NewMsg(mail.WithNoDefaultUserAgent())
	msg.FromMailAddress(m.from)
	msg.ToMailAddress(m.to...)
	msg.Subject(subject)
	msg.SetGenHeader("Auto-Submitted", "auto-generated") // no out-of-office replies
	msg.SetBodyString(mail.TypeTextPlain, body)
	return m.deliver(ctx, msg)
}

// deliver connects, logs in and sends the messages, if any.
func (m *mailer) deliver(ctx context.Context, messages ...*mail.Msg) (err error) {
	var token string
	if m.user != "" && m.tokenCommand != "" {
		if token, err = fetchToken(ctx, m.tokenCommand); err != nil {
			return err
		}
	}
	client, err := mail.NewClient(m.host, m.buildClientOptions(ctx, token)...)
	if err == nil {
		err = client.DialWithContext(ctx)
	}
	if err == nil {
		err = client.Send(messages...)
		_ = client.Close() // a server that disconnects early has still accepted the mail
	}
	if err != nil {
		return m.explainFailure(cmp.Or(ctx.Err(), err), token)
	}
	return nil
}

// explainFailure adds the likely fix to err, and removes token from it.
func (m *mailer) explainFailure(err error, token string) error {
	cause, fix := err.Error(), "check the [notify] settings and the password"
	switch {
	case token != "":
		cause, fix = strings.ReplaceAll(cause, token, redacted), "check the [notify] settings and the token that SMTP_TOKEN_COMMAND prints"
	case strings.Contains(cause, "5.7.30 "), strings.Contains(strings.ToLower(cause), "basic authentication is disabled"): // Microsoft 365
		fix = "this server accepts no passwords: set SMTP_TOKEN_COMMAND to a command that prints an OAuth access token"
	}
	return fmt.Errorf("cannot send mail through %s: %s; %s", m.address(), cause, fix)
}

// buildClientOptions selects XOAUTH2 if token is not empty.
func (m *mailer) buildClientOptions(ctx context.Context, token string) []mail.Option {
	tlsConfig := &tls.Config{ServerName: m.host, InsecureSkipVerify: m.isLoopback}
	options := []mail.Option{
		mail.WithPort(m.port), mail.WithTimeout(deliveryTimeout), mail.WithTLSConfig(tlsConfig), mail.WithTLSPolicy(mail.TLSMandatory),
		mail.WithDialContextFunc(func(dialCtx context.Context, network, address string) (net.Conn, error) {
			conn, err := new(net.Dialer).DialContext(dialCtx, network, address)
			if err != nil {
				return nil, err
			}
			// The client honors the context only while dialing, and leaves the connection open when a login fails.
			context.AfterFunc(ctx, func() { conn.Close() })
			if m.implicitTLS {
				return tls.Client(conn, tlsConfig), nil
			}
			return conn, nil
		}),
	}
	authTypes := []mail.SMTPAuthType{mail.SMTPAuthPlain, mail.SMTPAuthLogin}
	if m.implicitTLS {
		options = append(options, mail.WithSSL())
	}
	if m.isLoopback {
		options = append(options, mail.WithTLSPolicy(mail.TLSOpportunistic))
		authTypes = []mail.SMTPAuthType{mail.SMTPAuthPlainNoEnc, mail.SMTPAuthLoginNoEnc}
	}
	if token != "" {
		options = append(options, mail.WithUsername(m.user), mail.WithPassword(token), mail.WithSMTPAuth(mail.SMTPAuthXOAUTH2))
	} else if m.user != "" {
		options = append(options, mail.WithUsername(m.user), mail.WithPassword(m.password), mail.WithOpportunisticSMTPAuth(authTypes...))
	}
	return options
}
