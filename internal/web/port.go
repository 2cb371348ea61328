package web

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"path/filepath"

	"strconv"
	"strings"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"github.com/drover/drover/internal/lazyregexp"
)

// Port is a dashboard's listener and the location of its token.
type Port struct {
	net.Listener
	requested netip.AddrPort
	tokenPath string
}

// Listen listens on address, which must come from ParseAddress. Call LoadAddress before URL or Serve.
func Listen(address netip.AddrPort) (*Port, error) {
	listener, err := net.Listen("tcp", address.String())
	if err != nil {
		return nil, fmt.Errorf("the dashboard cannot start: %w (specify another port, or 0 for any free port)", err)
	}
	return &Port{Listener: listener, requested: address}, nil
}

// LoadAddress restores the address of an earlier dashboard from directory: its token and, if port 0 was requested,
// its port. It creates a token if there is no valid one, or if rotateToken is set.
func (p *Port) LoadAddress(directory string, rotateToken bool) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("cannot store the dashboard's address: %w (set DROVER_STATE_DIR to use another state directory)", err)
		}
	}()
	p.tokenPath = filepath.Join(directory, "token")
	lock := flock.New(filepath.Join(directory, "lock"))
	defer lock.Close()
	if err := os.MkdirAll(directory, 0o700); err != nil {
		return err
	}
	if err := lock.Lock(); err != nil {
		return err
	}
	if rotateToken || p.readToken() == "" {
		if err := renameio.WriteFile(p.tokenPath, []byte(rand.Text()+"\n"), 0o600, renameio.WithStaticPermissions(0o600)); err != nil {
			return err
		}
	}
	if p.requested.Port() != 0 {
		return nil
	}
	return p.reuseLastPort(filepath.Join(directory, "port"))
}

// reuseLastPort moves the listener to the port that is stored at path. If that port is taken, it stores the current one.
func (p *Port) reuseLastPort(path string) error {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if port, _ := strconv.ParseUint(string(data), 10, 16); port != 0 {
		if listener, err := net.Listen("tcp", netip.AddrPortFrom(p.requested.Addr(), uint16(port)).String()); err == nil {
			defer p.Listener.Close()
			p.Listener = listener
			return nil
		}
	}
	_, port, _ := net.SplitHostPort(p.Addr().String()) // a TCP address always has a port
	return os.WriteFile(path, []byte(port), 0o600)
}

// Close closes the current listener, which LoadAddress may have replaced.
func (p *Port) Close() error { return p.Listener.Close() }

var tokenPattern = lazyregexp.Regexp(`^[A-Z2-7]{26,}$`)

// readToken returns the token, or "" if its file is missing or invalid. It is
// called for each request, so a rotation by another process applies at once.
func (p *Port) readToken() string {
	data, _ := os.ReadFile(p.tokenPath)
	return tokenPattern().FindString(strings.TrimSpace(string(data)))
}

// URL is the dashboard's address, with its token.
func (p *Port) URL() string { return fmt.Sprintf("http://%s/%s/", p.Addr(), p.readToken()) }
