package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/drover/drover/internal/textutil"
)

// maxSlackTextLength is the length above which Slack splits a text into several messages.
const maxSlackTextLength = 4000

// webhook is a Slack-compatible incoming webhook. The URL is a credential, so errors contain only the host.
type webhook struct{ url *url.URL }

func newWebhook(address string) (*webhook, error) {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Hostname() == "" {
		return nil, errors.New(`notify.webhook (or DROVER_WEBHOOK) must be a URL such as "https://hooks.slack.com/services/..."`)
	}
	return &webhook{u}, nil
}

func (w *webhook) secrets() []string {
	// A short path such as /webhook is not a secret, and would cause false positives in ordinary code.
	const minSecretPathLength = 24
	secrets := []string{w.url.String()}
	if path := w.url.RequestURI(); len(path) >= minSecretPathLength {
		secrets = append(secrets, path)
	}
	return secrets
}

func (w *webhook) post(ctx context.Context, text string) error {
	err := w.sendRequest(ctx, text)
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		err = urlErr.Err
	}
	if err != nil {
		return fmt.Errorf("cannot post to the webhook at %s: %w; check notify.webhook", w.url.Host, err)
	}
	return nil
}

func (w *webhook) sendRequest(ctx context.Context, text string) error {
	payload, err := json.Marshal(struct {
		Text     string `json:"text"`
		Markdown bool   `json:"mrkdwn"`
	}{Text: formatSlackText(text)})
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, w.url.String(), bytes.NewReader(payload))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	// Following a redirect would turn the POST into a GET, which succeeds and delivers nothing.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	resp, err := client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 == 2 {
		return nil
	}
	// Slack returns a one-word error code. Other response bodies are omitted, because they often quote the secret path.
	if reason, _ := io.ReadAll(io.LimitReader(resp.Body, 64)); regexp.MustCompile(`^[a-z_]+$`).Match(reason) {
		return fmt.Errorf("unexpected HTTP status %s (%s)", resp.Status, reason)
	}
	return fmt.Errorf("unexpected HTTP status %s", resp.Status)
}

// formatSlackText escapes the characters that Slack uses for links and broadcasts. It truncates text before escaping,
// so that no escape sequence is split.
func formatSlackText(text string) string {
	escape := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	for limit := maxSlackTextLength; ; limit -= limit / 10 {
		if escaped := escape.Replace(textutil.TruncateMiddle(text, limit)); len(escaped) <= maxSlackTextLength {
			return escaped
		}
	}
}
