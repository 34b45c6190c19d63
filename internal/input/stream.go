package input

import (
	"io"
	"time"

	"github.com/snakeq/snakeq/internal/base/fault"
)

// A stream reads a pipe on a goroutine of its own, so that a decoder can ask whether more
// is coming. If not, it hands on the records that it has, and does not wait to fill a buffer.
type stream struct {
	filled chan piece
	empty  chan []byte
	done   chan struct{}
	piece  piece
	unread []byte // of piece
}

type piece struct {
	data []byte
	err  error
}

const (
	pieceSize = 128 << 10
	maxPieces = 4
)

// mayPause reports whether a reader can keep its caller waiting, unlike a file or memory.
func mayPause(r io.Reader) bool {
	seeker, ok := r.(io.Seeker)
	if !ok {
		return true
	}
	_, err := seeker.Seek(0, io.SeekCurrent)
	return err != nil
}

func startStream(r io.Reader) *stream {
	s := &stream{filled: make(chan piece, maxPieces), empty: make(chan []byte, maxPieces), done: make(chan struct{})}
	for range maxPieces {
		s.empty <- make([]byte, pieceSize)
	}
	go func() {
		for {
			select {
			case buf := <-s.empty:
				n := 0
				err := fault.Catch(func() (err error) {
					n, err = io.ReadAtLeast(r, buf, 1)
					return err
				})
				s.filled <- piece{buf[:n], err}
				if err != nil {
					return
				}
			case <-s.done:
				return
			}
		}
	}()
	return s
}

// stop ends the goroutine, once any read that it is in has returned.
func (s *stream) stop() { close(s.done) }

func (s *stream) Read(p []byte) (int, error) {
	if len(s.unread) == 0 && s.piece.err == nil {
		s.take(<-s.filled)
	}
	if len(s.unread) == 0 {
		return 0, s.piece.err
	}
	n := copy(p, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}

func (s *stream) take(next piece) {
	if s.piece.data != nil {
		s.empty <- s.piece.data[:pieceSize]
	}
	fault.Rethrow(next.err)
	s.piece, s.unread = next, next.data
}

// ready reports whether a Read would return at once, after waiting so long for that.
func (s *stream) ready(within time.Duration) bool {
	if len(s.unread) > 0 || s.piece.err != nil || len(s.filled) > 0 {
		return true
	}
	select {
	case next := <-s.filled:
		s.take(next)
		return true
	case <-time.After(within):
		return false
	}
}
