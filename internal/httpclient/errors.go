package httpclient

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/textutil"
)

// StatusError is an unsuccessful HTTP response.
type StatusError struct {
	StatusCode int
	// Message is the server's sanitized message, which may be empty.
	Message string
	// Err describes the cause and wraps the matching error of package forge, if any. An adapter replaces it for a status
	// that has a specific meaning on its forge, such as 404.
	Err error
}

// AccessHints holds an adapter's explanation of each access failure, which names the credential and the fix.
type AccessHints struct {
	Unauthorized string // HTTP 401
	Forbidden    string // HTTP 403 and 423
}

// NewStatusError classifies a response by statusCode. message must have passed SanitizeMessage.
func NewStatusError(statusCode int, message string, hints AccessHints) *StatusError {
	e := &StatusError{StatusCode: statusCode, Message: message}
	switch {
	case statusCode == http.StatusUnauthorized:
		e.Err = fmt.Errorf("%w: %s (%s)", forge.ErrNoAccess, hints.Unauthorized, e.FormatResponse())
	case statusCode == http.StatusForbidden, statusCode == http.StatusLocked:
		e.Err = fmt.Errorf("%w: %s (%s)", forge.ErrDenied, hints.Forbidden, e.FormatResponse())
	case statusCode >= http.StatusInternalServerError, statusCode == http.StatusTooManyRequests, statusCode == http.StatusRequestTimeout:
		e.Err = fmt.Errorf("%w: %s", forge.ErrUnavailable, e.FormatResponse())
	default:
		e.Err = errors.New(e.FormatResponse())
	}
	return e
}

// FormatResponse formats the status code and the message, as in "HTTP 403: Forbidden".
func (e *StatusError) FormatResponse() string {
	if e.Message == "" {
		return fmt.Sprintf("HTTP %d", e.StatusCode)
	}
	return fmt.Sprintf("HTTP %d: %s", e.StatusCode, e.Message)
}

func (e *StatusError) Error() string { return e.Err.Error() }
func (e *StatusError) Unwrap() error { return e.Err }

// HasStatus reports whether err is a *StatusError with one of statusCodes.
func HasStatus(err error, statusCodes ...int) bool {
	e, ok := errors.AsType[*StatusError](err)
	return ok && slices.Contains(statusCodes, e.StatusCode)
}

// WrapNetworkError marks err, the error of a request that has no complete response, as forge.ErrUnavailable. It returns
// nil and a cancellation unchanged.
func WrapNetworkError(err error) error {
	if err == nil || errors.Is(err, context.Canceled) || errors.Is(err, forge.ErrUnavailable) {
		return err
	}
	return fmt.Errorf("%w: %w", forge.ErrUnavailable, err)
}

// IsDecodingError reports whether err means that a response is not the expected JSON.
func IsDecodingError(err error) bool {
	_, isSyntaxError := errors.AsType[*json.SyntaxError](err)
	_, isTypeError := errors.AsType[*json.UnmarshalTypeError](err)
	return isSyntaxError || isTypeError
}

// maxMessageLength is the length to which SanitizeMessage truncates.
const maxMessageLength = 400

// SanitizeMessage prepares a server's text for use in an error: it redacts tokens, and truncates the text to one line.
func SanitizeMessage(message string, tokens ...string) string {
	for _, token := range tokens {
		if token != "" {
			message = strings.ReplaceAll(message, token, "[token]")
		}
	}
	return textutil.TruncateLine(strings.TrimSpace(message), maxMessageLength)
}
