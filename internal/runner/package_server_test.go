package runner_test

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/drover/drover/internal/runner/runnertest"
	"github.com/drover/drover/internal/testenv"
)

const (
	registryToken = "m4deUp7okenForSetup"
	// privateModule is in the git repository acme/lib.git of a packageServer.
	privateModule = "git.test/acme/lib.git"
)

// packageServer is an npm registry at /npm/ and /private/, a Go module proxy at /go/, and a git server at /acme/.
// /private/ and /acme/ require registryToken. It ignores the host, so it also acts as the user's own HTTP proxy.
type packageServer struct {
	*httptest.Server

	mu    sync.Mutex
	hosts []string
}

func startPackageServer(t *testing.T, repository *runnertest.Repository) *packageServer {
	root := t.TempDir()
	repository.RunShell(`git init -q "$1"; cd "$1"; echo "module $2" >go.mod; echo package lib >lib.go; echo '{"name": "lib", "version": "1.0.0"}' >package.json
		git add .; git commit -qm lib; git tag v1.0.0`, filepath.Join(root, "acme", "lib.git"), privateModule)
	gitBackend := &cgi.Handler{Path: testenv.RequireProgram(t, "git"), Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1"}}

	mux := http.NewServeMux()
	mux.HandleFunc("/npm/{name...}", serveNpmPackage)
	mux.Handle("/private/{name...}", requireToken(http.HandlerFunc(serveNpmPackage)))
	mux.HandleFunc("/go/example.test/public/@v/{file}", serveGoModule)
	mux.Handle("/acme/", requireToken(gitBackend))
	s := &packageServer{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.hosts = append(s.hosts, r.Host)
		s.mu.Unlock()
		mux.ServeHTTP(response, r)
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *packageServer) hasServedHost(host string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Contains(s.hosts, host)
}

func requireToken(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password == registryToken || r.Header.Get("Authorization") == "Bearer "+registryToken {
			next.ServeHTTP(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", `Basic realm="packages"`)
		w.WriteHeader(http.StatusUnauthorized)
	})
}

// serveNpmPackage serves version 1.0.0 of any package. A failed write shows as a failed install.
func serveNpmPackage(w http.ResponseWriter, r *http.Request) {
	name, _, isTarball := strings.Cut(r.PathValue("name"), "/-/")
	if !isTarball {
		tarball := fmt.Sprintf("http://%s%s/-/%s-1.0.0.tgz", r.Host, r.URL.Path, path.Base(name))
		fmt.Fprintf(w, `{"name": %q, "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": {"name": %[1]q, "version": "1.0.0", "dist": {"tarball": %q}}}}`, name, tarball)
		return
	}
	manifest := fmt.Sprintf(`{"name": %q, "version": "1.0.0"}`, name)
	compressed := gzip.NewWriter(w)
	defer compressed.Close()
	archive := tar.NewWriter(compressed)
	defer archive.Close()
	_ = archive.WriteHeader(&tar.Header{Name: "package/package.json", Mode: 0o644, Size: int64(len(manifest))})
	_, _ = io.WriteString(archive, manifest)
}

func serveGoModule(w http.ResponseWriter, r *http.Request) {
	const goMod = "module example.test/public\n"
	switch r.PathValue("file") {
	case "v1.0.0.info":
		fmt.Fprint(w, `{"Version": "v1.0.0"}`)
	case "v1.0.0.mod":
		fmt.Fprint(w, goMod)
	case "v1.0.0.zip":
		archive := zip.NewWriter(w)
		defer archive.Close()
		file, _ := archive.Create("example.test/public@v1.0.0/go.mod")
		fmt.Fprint(file, goMod)
	default:
		http.NotFound(w, r)
	}
}
