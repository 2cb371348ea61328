package modelproxy

import (
	"fmt"
	"io"
	"net/http"
	"strings"
)

const (
	maxErrorBytes = 1 << 20
	// minSecretLength keeps a dummy key, such as "x" for a local server, from corrupting error messages.
	minSecretLength = 8
)

// filterResponse passes a successful response's body through meter, and redacts secrets from
// headers and from the body of an error, in which gateways quote the key that they refuse.
func filterResponse(response *http.Response, meter *replyMeter, secrets []string) error {
	meter.status = response.StatusCode
	if response.StatusCode/100 == 3 {
		return fmt.Errorf("status %d is a redirect, which is not followed: correct the base URL", response.StatusCode)
	}
	if encoding := response.Header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
		return fmt.Errorf("the reply has the unsupported Content-Encoding %q", encoding)
	}
	var replacements []string
	for _, secret := range secrets {
		if len(secret) >= minSecretLength {
			replacements = append(replacements, secret, "[redacted]")
		}
	}
	redactor := strings.NewReplacer(replacements...)
	for _, values := range response.Header {
		for i, value := range values {
			values[i] = redactor.Replace(value)
		}
	}
	// Without a length, the client sees the end of the body only after it has been counted.
	response.Header.Del("Content-Length")
	response.ContentLength = -1

	body := io.TeeReader(response.Body, meter)
	if response.StatusCode/100 != 2 {
		text, err := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes))
		if err != nil {
			return err
		}
		body = strings.NewReader(redactor.Replace(string(text)))
	}
	response.Body = struct {
		io.Reader
		io.Closer
	}{body, response.Body}
	return nil
}
