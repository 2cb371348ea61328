package httpclient

import (
	"context"
	"errors"
	"fmt"
	"github.com/drover/drover/internal/forge"
	"io"
	"net/http"
	"net/url"
	"strings"
)

// OpenDownload streams the file at address, which the caller must have validated. authorization, which may be empty, is
// the Authorization header of the first request only: no redirect receives it, even on the same host. An error
// contains no query string, which can hold a signature.
func OpenDownload(ctx context.Context, client *http.Client, address, authorization string) (io.ReadCloser, error) {
	req, err := http.NewRequestWithContext(AsStream(ctx), http.MethodGet, address, nil)
	if err != nil {
		return nil, errors.New("the URL of the file is invalid")
	}
	req.Header.Set("User-Agent", "drover")
	if authorization != "" {
		req.Header.Set("Authorization", authorization)
	}
	downloader := *client
	downloader.CheckRedirect = func(next *http.Request, via []*http.Request) error {
		next.Header.Del("Authorization")
		next.Header.Del("Referer")
		return checkRedirect(next, via)
	}
	resp, err := downloader.Do(req)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, failure.Err
	} else if err != nil {
		return nil, err
	}
	if err := checkDownload(resp); err != nil {
		_ = resp.Body.Close()
		return nil, err
	}
	return resp.Body, nil
}

// checkDownload returns an error unless resp contains an uploaded file.
func checkDownload(resp *http.Response) error {
	// A forge serves an uploaded HTML file with a Content-Disposition.
	isWebPage := strings.HasPrefix(resp.Header.Get("Content-Type"), "text/html") && resp.Header.Get("Content-Disposition") == ""
	switch {
	case resp.StatusCode == http.StatusNotFound:
		return fmt.Errorf("the file is %w, or the token may not read the file (HTTP 404)", forge.ErrNotFound)
	case resp.StatusCode/100 == 2 && isWebPage:
		return fmt.Errorf("%w: the server sent a web page, such as a sign-in page, instead of the file", forge.ErrDenied)
	case resp.StatusCode != http.StatusOK:
		const hint = "the token may not read the file"
		return NewStatusError(resp.StatusCode, "", AccessHints{Unauthorized: hint, Forbidden: hint})
	}
	return nil
}
