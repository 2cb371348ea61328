// Package notify sends a cycle's report by mail and to a webhook.
package notify

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/drover/drover/internal/config"
	"github.com/drover/drover/internal/sanitize"
	"github.com/drover/drover/internal/textutil"
)

// deliveryTimeout limits one delivery, from connecting to the last response.
const deliveryTimeout = 30 * time.Second

// redacted replaces a secret in an error.
const redacted = "[redacted]"

// Notifier delivers to the configured mail server and webhook. Both are optional.
type Notifier struct {
	mailer  *mailer
	webhook *webhook
	secrets []string
}

// New validates the settings without using the network. getenv looks up an environment variable.
func New(c config.Notify, getenv func(string) string) (*Notifier, error) {
	password, resendKey := getenv("SMTP_PASSWORD"), strings.TrimSpace(getenv("RESEND_API_KEY"))
	n := &Notifier{secrets: []string{password, resendKey}}
	var err error
	if c.Email != "" || c.SMTP != "" {
		if n.mailer, err = newMailer(c, password, strings.TrimSpace(getenv("SMTP_TOKEN_COMMAND")), resendKey); err != nil {
			return nil, err
		}
		n.secrets = append(n.secrets, n.mailer.password)
	}
	if address := cmp.Or(c.Webhook, getenv("DROVER_WEBHOOK")); address != "" {
		if n.webhook, err = newWebhook(address); err != nil {
			return nil, err
		}
		n.secrets = append(n.secrets, n.webhook.secrets()...)
	}
	n.secrets = slices.DeleteFunc(n.secrets, func(s string) bool { return s == "" })
	return n, nil
}

// Enabled reports whether a mail server or a webhook is configured.
func (n *Notifier) Enabled() bool { return n.mailer != nil || n.webhook != nil }

// ListSecrets returns the values that must never be published.
func (n *Notifier) ListSecrets() []string { return slices.Clone(n.secrets) }

// Send delivers one mail and one webhook request, independently of each other. Neither is retried, because an error
// can occur after a successful delivery.
func (n *Notifier) Send(ctx context.Context, subject, body sanitize.Text) error {
	ctx, cancel := context.WithTimeout(ctx, deliveryTimeout)
	defer cancel()
	title := strings.Join(strings.Fields(subject.String()), " ")
	var mailErr, hookErr error
	var wg sync.WaitGroup
	if n.mailer != nil {
		wg.Go(func() { mailErr = n.mailer.send(ctx, title, body.String()) })
	}
	if n.webhook != nil {
		wg.Go(func() { hookErr = n.webhook.post(ctx, title+"\n\n"+body.String()) })
	}
	wg.Wait()
	return n.redactError(errors.Join(mailErr, hookErr))
}

// CheckMailLogin connects and logs in to the mail server without sending a message. The webhook is not checked,
// because that would require a post.
func (n *Notifier) CheckMailLogin(ctx context.Context) error {
	if n.mailer == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, deliveryTimeout)
	defer cancel()
	return n.redactError(n.mailer.deliver(ctx))
}

// redactError removes secrets and invisible characters from err, because a server's response may echo the request.
func (n *Notifier) redactError(err error) error {
	if err == nil {
		return nil
	}
	message := textutil.StripInvisible(err.Error())
	for _, secret := range n.secrets {
		message = strings.ReplaceAll(message, secret, redacted)
	}
	return errors.New(message)
}
