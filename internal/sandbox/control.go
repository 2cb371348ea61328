//go:build unix

package sandbox

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// controlSocket carries sockets of a network namespace from its supervisor to drover.
// Each reply is one byte, with a descriptor unless the operation failed.
type controlSocket struct {
	mu   sync.Mutex // held for one request and its reply
	conn *net.UnixConn
}

func newControlSocket() (control *controlSocket, supervisorEnd *os.File, err error) {
	syscall.ForkLock.RLock() // no child may inherit the pair before it is marked close-on-exec
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err == nil {
		unix.CloseOnExec(pair[0])
		unix.CloseOnExec(pair[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, fmt.Errorf("create the sandbox's control socket: %w", err)
	}
	supervisorEnd = os.NewFile(uintptr(pair[1]), "control")
	if control, err = openControlSocket(uintptr(pair[0])); err != nil {
		return nil, nil, errors.Join(err, supervisorEnd.Close())
	}
	return control, supervisorEnd, nil
}

// openControlSocket takes ownership of the descriptor fd.
func openControlSocket(fd uintptr) (*controlSocket, error) {
	file := os.NewFile(fd, "control")
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		return nil, err
	}
	return &controlSocket{conn: conn.(*net.UnixConn)}, nil
}

func (c *controlSocket) receiveFile() (*os.File, error) {
	header := make([]byte, unix.CmsgSpace(4))
	_, length, _, _, err := c.conn.ReadMsgUnix(make([]byte, 1), header)
	if err != nil {
		return nil, err
	}
	messages, err := unix.ParseSocketControlMessage(header[:length])
	if err != nil || len(messages) == 0 {
		return nil, syscall.ECONNREFUSED
	}
	descriptors, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(descriptors[0]), "socket"), nil
}

func (c *controlSocket) receiveListener() (net.Listener, error) {
	file, err := c.receiveFile()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return net.FileListener(file)
}

// dial has the supervisor connect to a port of the namespace's loopback.
func (c *controlSocket) dial(port int) (net.Conn, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := binary.Write(c.conn, binary.BigEndian, uint16(port)); err != nil {
		return nil, err
	}
	file, err := c.receiveFile()
	if err != nil {
		return nil, fmt.Errorf("connect to port %d in the sandbox: %w", port, err)
	}
	defer file.Close()
	return net.FileConn(file)
}

// sendSocket sends the descriptor of socket and closes this process's copy.
func (c *controlSocket) sendSocket(socket io.Closer) error {
	defer socket.Close()
	raw, err := socket.(syscall.Conn).SyscallConn()
	if err != nil {
		return err
	}
	controlErr := raw.Control(func(fd uintptr) { _, _, err = c.conn.WriteMsgUnix([]byte{0}, unix.UnixRights(int(fd)), nil) })
	return errors.Join(controlErr, err)
}

// serveDials answers drover's dial requests until it closes the socket.
func (c *controlSocket) serveDials() {
	for port := new(uint16); binary.Read(c.conn, binary.BigEndian, port) == nil; {
		if conn, err := new(net.Dialer).DialContext(context.Background(), "tcp", fmt.Sprint("127.0.0.1:", *port)); err != nil || c.sendSocket(conn) != nil {
			_, _ = c.conn.Write([]byte{0})
		}
	}
}
