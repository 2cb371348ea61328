package fleet

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/drover/drover/internal/runner"
)

// maxReportBytes is the maximum size of a worker's report. The output in it is truncated to the much smaller
// maxOutputBytes.
const maxReportBytes = 32 << 20

// endpoint is the engine's HTTPS server for workers.
type endpoint struct {
	address string // the address that workers dial
	server  *http.Server
}

func (d *Dispatcher) startEndpoint() (*endpoint, error) {
	tlsConfig, err := newMutualTLSConfig()
	if err != nil {
		return nil, err
	}
	listener, address, err := d.listen()
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.Handle("GET /errands/{id}", d.newHandler(d.serveAssignment))
	mux.Handle("POST /errands/{id}/objects", d.newHandler(d.serveObjects))
	mux.Handle("PUT /errands/{id}/objects", d.newHandler(func(_ http.ResponseWriter, r *http.Request, _ *pendingRequest) error {
		return d.Mirror.ImportPack(r.Context(), r.Body)
	}))
	mux.Handle("POST /errands/{id}/reports", d.newHandler(d.receiveReport))
	mux.Handle("GET /errands/{id}/large/{hash}", d.newHandler(func(w http.ResponseWriter, r *http.Request, _ *pendingRequest) error {
		http.ServeFile(w, r, d.Mirror.LFSObjectPath(r.PathValue("hash")))
		return nil
	}))
	mux.Handle("PUT /errands/{id}/large/{hash}", d.newHandler(func(_ http.ResponseWriter, r *http.Request, _ *pendingRequest) error {
		return d.Mirror.AddLFSObject(r.PathValue("hash"), r.Body)
	}))
	e := &endpoint{address, &http.Server{Handler: mux, ReadHeaderTimeout: time.Minute, IdleTimeout: 5 * time.Minute, ErrorLog: log.New(io.Discard, "", 0)}}
	go e.server.Serve(tls.NewListener(listener, tlsConfig)) //nolint:errcheck // it ends with close
	return e, nil
}

// listen listens on fleet.listen or, by default, on a free port of the local address that routes to Temporal.
func (d *Dispatcher) listen() (net.Listener, string, error) {
	host, port, _ := net.SplitHostPort(cmp.Or(d.Config.Listen, ":0")) // already validated by the config
	localIP := host
	if host == "" || net.ParseIP(host).IsUnspecified() {
		route, err := net.Dial("udp", d.Config.Address) // a UDP dial sends no packet
		if err != nil {
			return nil, "", fmt.Errorf("%w: cannot reach Temporal at %s (%w): check fleet.address", runner.ErrNoRunner, d.Config.Address, err)
		}
		defer route.Close()
		localIP = route.LocalAddr().(*net.UDPAddr).IP.String()
	}
	if d.Config.Listen == "" {
		host = localIP
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, "", fmt.Errorf("cannot listen for workers: %w; set fleet.listen to an address of this machine, with a port that is free or 0", err)
	}
	return listener, cmp.Or(d.Config.Advertise, net.JoinHostPort(localIP, fmt.Sprint(listener.Addr().(*net.TCPAddr).Port))), nil
}

// close shuts the server down gracefully, so that pending acknowledgments are sent.
func (e *endpoint) close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = e.server.Shutdown(ctx)
}

// statusCodeByError maps the rejections that a worker handles to HTTP status codes.
var statusCodeByError = map[error]int{errUnknownRequest: http.StatusTooEarly, errCompleted: http.StatusGone, errAlreadyAssigned: http.StatusConflict}

func (d *Dispatcher) newHandler(handle func(http.ResponseWriter, *http.Request, *pendingRequest) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		id, err := url.PathEscape(r.PathValue("id")), errUnknownRequest
		if e, ok := d.pending.Load(id); ok {
			err = handle(w, r, e.(*pendingRequest))
		} else if _, ok := d.completed.Load(id); ok {
			err = errCompleted
		}
		for rejection, status := range statusCodeByError {
			if errors.Is(err, rejection) {
				http.Error(w, err.Error(), status)
				return
			}
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	}
}

func (d *Dispatcher) serveAssignment(w http.ResponseWriter, r *http.Request, e *pendingRequest) (err error) {
	o := assignment{Request: e.request}
	if o.Repository, err = d.GetRepositorySpec(); err != nil {
		return err
	}
	objects := e.request.ListObjects()
	if o.LFSHashes, err = d.Mirror.ListLFSObjects(r.Context(), objects[0], objects[len(objects)-1]); err != nil {
		return err
	}
	return json.NewEncoder(w).Encode(o)
}

func (d *Dispatcher) serveObjects(w http.ResponseWriter, r *http.Request, e *pendingRequest) error {
	var requested packRequest
	if err := json.NewDecoder(io.LimitReader(r.Body, maxReportBytes)).Decode(&requested); err != nil {
		return err
	}
	offered := slices.Concat(e.request.ListObjects(), e.request.ListRefObjects())
	if i := slices.IndexFunc(requested.Want, func(id string) bool { return !slices.Contains(offered, id) }); i >= 0 {
		return fmt.Errorf("the object %.64q in Want is not among the input objects of the request %q", requested.Want[i], r.PathValue("id"))
	}
	return d.Mirror.WritePack(r.Context(), requested.Want, requested.Have, w)
}

func (d *Dispatcher) receiveReport(w http.ResponseWriter, r *http.Request, e *pendingRequest) error {
	var message report
	if err := json.NewDecoder(io.LimitReader(r.Body, maxReportBytes)).Decode(&message); err != nil {
		return err
	}
	// An interrupted call is resent with the same ID, and must not receive the previous run's result again.
	if _, ok := d.completed.Load(message.RunID); ok {
		return errCompleted
	}
	for _, secret := range message.Secrets {
		d.secrets.Store(secret, true)
	}
	ack, err := e.handleReport(message)
	if err != nil {
		return err
	}
	return json.NewEncoder(w).Encode(ack)
}
