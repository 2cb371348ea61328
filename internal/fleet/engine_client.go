package fleet

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"go.temporal.io/sdk/client"
)

var errUnreachable = errors.New("cannot reach the engine")

// engineClient is a worker's HTTP client for the engine of one request.
type engineClient struct {
	http             *http.Client
	temporal         client.Client
	requestID        string
	maxQueryInterval time.Duration // upper bound of queryInterval

	mu            sync.Mutex
	address       string
	lastQueryAt   time.Time
	queryInterval time.Duration
}

// sendRequest sends an HTTP request for requestID to the engine, and passes the response body to read, if non-nil.
func (l *engineClient) sendRequest(ctx context.Context, method, path string, body io.Reader, read func(io.Reader) error) error {
	l.mu.Lock()
	engine := l.address
	l.mu.Unlock()
	req, err := http.NewRequestWithContext(ctx, method, "https://"+engine+"/errands/"+l.requestID+path, body)
	if err != nil {
		return err
	}
	resp, err := l.http.Do(req)
	if err != nil {
		l.refreshAddress(ctx)
		return fmt.Errorf("%w at %s (%w): check fleet.listen and fleet.advertise, and that %s is the same on the engine and the worker", errUnreachable, engine, errors.Unwrap(err), SecretVariable)
	}
	defer resp.Body.Close()
	if resp.StatusCode == statusCodeByError[errUnknownRequest] {
		l.refreshAddress(ctx)
	}
	for rejection, status := range statusCodeByError {
		if resp.StatusCode == status {
			return rejection
		}
	}
	if resp.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(io.LimitReader(resp.Body, 2<<10))
		return fmt.Errorf("the engine responded with an error: %s", strings.TrimSpace(string(text)))
	}
	if read == nil {
		return nil
	}
	return read(resp.Body)
}

// refreshAddress queries the workflow for the engine's current address, because a restarted engine has a different
// port. It backs off exponentially, because Temporal meters each query and the engine may stay offline.
func (l *engineClient) refreshAddress(ctx context.Context) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.lastQueryAt) < l.queryInterval {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	if answer, err := l.temporal.QueryWorkflow(ctx, l.requestID, "", engineAddressName); err == nil {
		_ = answer.Get(&l.address) // on error, keep the old address
	}
	l.lastQueryAt, l.queryInterval = time.Now(), min(2*l.queryInterval+reportInterval, l.maxQueryInterval)
}

func encodeJSON(value any) io.Reader {
	data, _ := json.Marshal(value) // these types always encode
	return bytes.NewReader(data)
}

func newJSONDecoder(value any) func(io.Reader) error {
	return func(r io.Reader) error { return json.NewDecoder(r).Decode(value) }
}
