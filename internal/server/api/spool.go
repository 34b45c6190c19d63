package api

import (
	"bytes"
	"io"
	"net/http"

	"github.com/snakeq/snakeq/internal/report"
	"github.com/snakeq/snakeq/internal/storage"
)

const maxInMemory, maxSpooled = 1 << 20, 1 << 30

// A spool holds a reply until it is whole: its start in memory, and the rest in a temporary file. The zero value is empty.
type spool struct {
	start []byte
	rest  *storage.Temporary
	size  int64
}

func (s *spool) Write(p []byte) (_ int, err error) {
	s.size += int64(len(p))
	switch {
	case s.size > maxSpooled:
		return 0, problemf(http.StatusRequestEntityTooLarge, "too_large", "the rows of one request may have %s; send fewer grids", report.Size(maxSpooled))
	case s.size <= maxInMemory:
		s.start = append(s.start, p...)
		return len(p), nil
	case s.rest == nil:
		if s.rest, err = storage.CreateTemporary(""); err != nil {
			return 0, err
		}
	}
	return s.rest.Write(p)
}

func (s *spool) content() io.Reader {
	if s.rest == nil {
		return bytes.NewReader(s.start)
	}
	return io.MultiReader(bytes.NewReader(s.start), io.NewSectionReader(s.rest, 0, s.size))
}

func (s *spool) remove() {
	if s.rest != nil {
		s.rest.Close()
	}
}
