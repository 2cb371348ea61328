package gitserver

import (
	"compress/gzip"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path"
	"strings"
)

// Hooks holds a fake forge's callbacks for authentication, authorization and push notification.
type Hooks struct {
	// Authenticate returns the login for password, or "" if password is invalid.
	Authenticate func(password string) string
	CanPush      func(login string) bool
	// OnPush is called after each push, before the response is sent to git.
	OnPush func(login string)
}

// Handler serves git's smart HTTP protocol, under whatever path it is mounted at.
func (r *Repository) Handler(hooks Hooks) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		_, password, _ := req.BasicAuth()
		login := hooks.Authenticate(password)
		if login == "" {
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			http.Error(w, "Invalid username or token.", http.StatusUnauthorized)
			return
		}
		isPush := strings.HasSuffix(req.URL.RequestURI(), "git-receive-pack")
		if isPush && !hooks.CanPush(login) {
			http.Error(w, "Write access to repository not granted.", http.StatusForbidden)
			return
		}
		recorder := httptest.NewRecorder()
		r.runService(recorder, req)
		if isPush && req.Method == http.MethodPost {
			hooks.OnPush(login)
		}
		WriteRecordedResponse(w, recorder)
	})
}

// runService runs upload-pack or receive-pack for req. `git http-backend` would cost one more process for each request.
func (r *Repository) runService(w http.ResponseWriter, req *http.Request) {
	service, contentKind, args := path.Base(req.URL.Path), "result", []string{"--stateless-rpc", r.dir}
	isAdvertisement := strings.HasSuffix(req.URL.Path, "/info/refs")
	if isAdvertisement {
		service, contentKind, args = req.URL.Query().Get("service"), "advertisement", append(args, "--advertise-refs")
	}
	if service != "git-upload-pack" && service != "git-receive-pack" {
		http.NotFound(w, req)
		return
	}
	protocol := req.Header.Get("Git-Protocol")
	cmd := exec.Command(r.gitPath, append([]string{strings.TrimPrefix(service, "git-")}, args...)...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout = r.dir, append(r.env(), "GIT_PROTOCOL="+protocol), req.Body, w
	if req.Header.Get("Content-Encoding") == "gzip" {
		var err error
		if cmd.Stdin, err = gzip.NewReader(req.Body); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
	}
	w.Header().Set("Content-Type", "application/x-"+service+"-"+contentKind)
	if isAdvertisement {
		line := "# service=" + service + "\n"
		fmt.Fprintf(w, "%04x%s0000", len(line)+4, line) // one pkt-line, whose length includes its prefix, and a flush
	}
	_ = cmd.Run() // the output reports a failure to the client
}

// WriteRecordedResponse copies the headers, status and body of recorder to w.
func WriteRecordedResponse(w http.ResponseWriter, recorder *httptest.ResponseRecorder) {
	maps.Copy(w.Header(), recorder.Header())
	w.WriteHeader(recorder.Code)
	_, _ = recorder.Body.WriteTo(w) // the client may have disconnected
}
