package storage

import (
	"context"
	"errors"
	"io"

	"github.com/cespare/xxhash/v2"

	"github.com/snakeq/snakeq/internal/base/fault"
)

// A span is a stretch of an object that is read in order. Its request goes out at once,
// and after a failure it goes on from where it stopped.
type span struct {
	stretch // what is left of it
	file    *version
	ctx     context.Context
	close   context.CancelFunc
	retrier *retrier
	// seen is a digest of the bytes so far, if the object has to be read from its start again.
	seen *xxhash.Digest

	asked chan struct{} // closed when the first request has been answered
	body  io.ReadCloser // nil after an error
	err   error
}

func (v *version) startSpan(want stretch) *span {
	s := &span{stretch: want, file: v, retrier: v.client.newRetrier(v.location), asked: make(chan struct{})}
	s.ctx, s.close = context.WithCancel(v.ctx)
	if want == whole {
		s.seen = xxhash.New()
	}
	go func() {
		defer close(s.asked)
		s.err = fault.Catch(func() error { return s.retrier.do(s.ctx, s.ask) })
	}()
	return s
}

func (s *span) ask() error {
	want := s.stretch
	if s.seen != nil {
		want = whole
	}
	r, err := s.file.get(s.ctx, want)
	if err != nil {
		return err
	}
	if r.isUnframed && s.seen != nil {
		s.file.client.warn(s.file.location.origin() + " gives no length, so a reply that is cut short cannot be told from a whole one")
	}
	if err := s.skipToPlace(r); err != nil {
		r.body.Close()
		return err
	}
	s.body = r.body
	return nil
}

// skipToPlace reads past the bytes that a server without ranges sends again.
func (s *span) skipToPlace(r *reply) error {
	again := xxhash.New()
	_, err := io.CopyN(again, r.body, s.start-r.start)
	switch {
	case errors.Is(err, io.EOF):
		return errCutShort
	case err == nil && s.seen != nil && again.Sum64() != s.seen.Sum64():
		return errReplaced
	}
	return err
}

func (s *span) Read(p []byte) (n int, err error) {
	<-s.asked
	if s.end >= 0 {
		p = p[:min(int64(len(p)), s.end-s.start)]
	}
	for n == 0 && s.err == nil && len(p) > 0 {
		n, err = s.body.Read(p)
		s.start += int64(n)
		if n > 0 {
			s.retrier.noteProgress()
		}
		if s.seen != nil {
			_, _ = s.seen.Write(p[:n]) // it cannot fail
		}
		if err != nil || s.start == s.end {
			s.afterBody(err)
		}
	}
	if n > 0 {
		return n, nil
	}
	return 0, s.err
}

// afterBody ends the span, or asks for the rest of it.
func (s *span) afterBody(err error) {
	s.body.Close()
	s.body = nil
	isEnd := errors.Is(err, io.EOF)
	if s.start == s.end || isEnd && s.end < 0 {
		s.err = io.EOF
		return
	}
	if isEnd {
		err = errCutShort
	}
	if s.err = s.retrier.pause(s.ctx, err); s.err == nil {
		s.err = fault.Catch(func() error { return s.retrier.do(s.ctx, s.ask) })
	}
}

// skipTo skips some bytes.
func (s *span) skipTo(offset int64) error {
	_, err := io.CopyN(io.Discard, s, offset-s.start)
	return err
}
