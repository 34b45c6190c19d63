package server

import (
	"net"
	"net/http"
	"time"
)

// A Stream is a reply that may take any time, as long as its reader keeps reading.
type Stream struct {
	w       http.ResponseWriter
	r       *http.Request
	started bool
}

// NewStream sends nothing yet.
func NewStream(w http.ResponseWriter, r *http.Request) *Stream { return &Stream{w: w, r: r} }

// Started reports whether it is too late for another status than 200.
func (s *Stream) Started() bool { return s.started }

// Write sends p at once, with the headers if it is the first.
func (s *Stream) Write(p []byte) (int, error) {
	if !s.started {
		s.w.Header().Set("X-Accel-Buffering", "no") // nginx would hold rows back
		s.started = true
	}
	AllowReply(s.w)
	n, err := s.w.Write(p)
	if err != nil {
		return n, err
	}
	return n, http.NewResponseController(s.w).Flush()
}

// BreakOff ends the reply so that no client takes it for a whole one. It does not return.
func (s *Stream) BreakOff() {
	// HTTP/1.0, which nginx may speak, marks no end. Only a reset tells a broken reply from a whole one.
	if !s.r.ProtoAtLeast(1, 1) {
		conn, _, _ := http.NewResponseController(s.w).Hijack() // an error leaves no connection
		if socket, isTCP := conn.(*net.TCPConn); isTCP {
			_, _ = socket.SetLinger(0), socket.Close() // nothing else could be done
		}
	}
	panic(http.ErrAbortHandler)
}

// AllowReply starts the time for writing anew, after a wait.
func AllowReply(w http.ResponseWriter) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(requestTime)) // a write meets a connection that is closed
}
