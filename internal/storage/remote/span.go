package remote

import (
	"context"
	"errors"
	"io"

	"github.com/cespare/xxhash/v2"

	"github.com/snakeq/snakeq/internal/base/fault"
)

// A span is a range of an object that is read in order. Its request goes out at once,
// and after a failure it goes on from where it stopped.
type span struct {
	Range // what is left of it
	file  *version
	ctx   context.Context
	close context.CancelFunc
	// seen is a digest of the bytes so far, if the object has to be read from its start again.
	seen *xxhash.Digest

	asked chan struct{} // closed when the first request has been answered
	body  io.ReadCloser // nil after an error
	err   error
}

func (v *version) startSpan(want Range) *span {
	s := &span{Range: want, file: v, asked: make(chan struct{})}
	s.ctx, s.close = context.WithCancel(v.ctx)
	if want == Whole {
		s.seen = xxhash.New()
	}
	go func() {
		defer close(s.asked)
		s.err = s.retry(s.ask)
	}()
	return s
}

func (s *span) ask() error {
	want := s.Range
	if s.seen != nil {
		want = Whole
	}
	r, err := s.file.get(s.ctx, want)
	if err != nil {
		return err
	}
	if r.isUnframed && s.seen != nil {
		s.file.client.Warn(Origin(s.file.location) + " gives no length, so a reply that is cut short cannot be told from a whole one")
	}
	if err := s.skipToPlace(r); err != nil {
		r.body.Close()
		return err
	}
	s.body = r.body
	return nil
}

// skipToPlace reads past the bytes that a server without ranges sends again.
func (s *span) skipToPlace(r *Reply) error {
	again := xxhash.New()
	_, err := io.CopyN(again, r.body, s.start-r.start)
	switch {
	case errors.Is(err, io.EOF):
		return ErrCutShort
	case err == nil && s.seen != nil && again.Sum64() != s.seen.Sum64():
		return errReplaced
	}
	return err
}

func (s *span) Read(p []byte) (n int, _ error) {
	<-s.asked
	if s.end >= 0 {
		p = p[:min(int64(len(p)), s.end-s.start)]
	}
	if s.err == nil && len(p) > 0 {
		s.err = s.retry(func() (err error) {
			n, err = s.readSome(p)
			return err
		})
	}
	if n > 0 {
		return n, nil
	}
	return 0, s.err
}

func (s *span) retry(try func() error) error {
	return fault.Catch(func() error { return s.file.client.Retry(s.ctx, s.file.location, try) })
}

// readSome reads at least one byte, or fails. If the last reply has broken off, it asks for the rest first.
func (s *span) readSome(p []byte) (int, error) {
	if s.body == nil {
		if err := s.ask(); err != nil {
			return 0, err
		}
	}
	n, err := io.ReadAtLeast(s.body, p, 1)
	s.start += int64(n)
	if s.seen != nil {
		_, _ = s.seen.Write(p[:n]) // it cannot fail
	}
	if err == nil && s.start != s.end {
		return n, nil
	}
	s.body.Close()
	s.body = nil
	switch isEnd := errors.Is(err, io.EOF); {
	case s.start == s.end, isEnd && s.end < 0:
		return n, io.EOF
	case isEnd:
		return 0, ErrCutShort
	}
	return 0, err
}

func (s *span) skipTo(offset int64) error {
	_, err := io.CopyN(io.Discard, s, offset-s.start)
	return err
}
