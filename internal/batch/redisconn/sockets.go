package redisconn

import (
	"bytes"
	"maps"
	"net"
	"sync"
	"syscall"
)

// sockets are the open connections of a pool, which go-redis has no way to drop all at once.
type sockets struct {
	mu   sync.Mutex
	open map[net.Conn]string // the address of each
}

func (s *sockets) track(conn net.Conn, addr string) net.Conn {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open == nil {
		s.open = map[net.Conn]string{}
	}
	s.open[conn] = addr
	tracked := &trackedSocket{Conn: conn, sockets: s}
	if raw, ok := conn.(syscall.Conn); ok {
		return trackedRawSocket{tracked, raw}
	}
	return tracked
}

func (s *sockets) closeAll() { s.close(func(string) bool { return true }) }

func (s *sockets) closeTo(addr string) { s.close(func(to string) bool { return to == addr }) }

func (s *sockets) close(picks func(addr string) bool) {
	s.mu.Lock()
	open := maps.Clone(s.open)
	s.mu.Unlock()
	for conn, addr := range open {
		if picks(addr) {
			conn.Close()
		}
	}
}

type trackedSocket struct {
	net.Conn
	sockets *sockets
	greeted bool
}

// Read turns a refusal at the client limit into an error. go-redis would take it for the
// reply of a server without HELLO, and report only that the connection then broke.
func (t *trackedSocket) Read(p []byte) (int, error) {
	n, err := t.Conn.Read(p)
	if !t.greeted && n > 0 {
		t.greeted = true
		if refused := refusedAtLimit(p[:n]); refused != nil {
			return 0, refused
		}
	}
	return n, err
}

func refusedAtLimit(firstReply []byte) error {
	if bytes.HasPrefix(firstReply, []byte("-ERR "+clientLimitWord)) {
		return errClientLimit
	}
	return nil
}

func (t *trackedSocket) Close() error {
	t.sockets.mu.Lock()
	delete(t.sockets.open, t.Conn)
	t.sockets.mu.Unlock()
	return t.Conn.Close()
}

// A trackedRawSocket lets go-redis see that an idle connection has been closed, before it uses it.
type trackedRawSocket struct {
	*trackedSocket
	raw syscall.Conn
}

func (t trackedRawSocket) SyscallConn() (syscall.RawConn, error) { return t.raw.SyscallConn() }
