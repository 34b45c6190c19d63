package input

import (
	"context"
	"io"
	"time"

	"github.com/snakeq/snakeq/internal/base/fault"
)

// A stream reads a pipe on a goroutine of its own, so that a decoder can ask whether more
// is coming. If not, it hands on the records that it has, and does not wait to fill a buffer.
type stream struct {
	filled chan piece
	empty  chan []byte
	// Once ctx has ended, a Read returns at once. The goroutine ends when its own read has returned.
	ctx    context.Context
	stop   context.CancelFunc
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

// startStream also opens the pipe on that goroutine, since that waits for its writer.
func startStream(ctx context.Context, open func() (io.ReadCloser, error)) *stream {
	s := &stream{filled: make(chan piece, maxPieces+1), empty: make(chan []byte, maxPieces)}
	s.ctx, s.stop = context.WithCancel(ctx)
	for range maxPieces {
		s.empty <- make([]byte, pieceSize)
	}
	go func() { s.filled <- piece{err: fault.Catch(func() error { return s.fill(open) })} }()
	return s
}

// fill returns the error that has ended the pipe.
func (s *stream) fill(open func() (io.ReadCloser, error)) error {
	pipe, err := open()
	if err != nil {
		return err
	}
	context.AfterFunc(s.ctx, func() { pipe.Close() })
	for {
		select {
		case buf := <-s.empty:
			n, err := io.ReadAtLeast(pipe, buf, 1)
			if err != nil {
				return err
			}
			s.filled <- piece{data: buf[:n]}
		case <-s.ctx.Done():
			return s.ctx.Err()
		}
	}
}

func (s *stream) Read(p []byte) (int, error) {
	if len(s.unread) == 0 && s.piece.err == nil {
		select {
		case next := <-s.filled:
			s.take(next)
		case <-s.ctx.Done():
			s.take(piece{err: s.ctx.Err()})
		}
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
