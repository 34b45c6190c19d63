package remote

import (
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/cespare/xxhash/v2"

	"github.com/snakeq/snakeq/internal/storage"
)

// A streamFile is an object whose server gives no ranges, or no length. Beyond its head, it can only be read in order.
type streamFile struct {
	*version

	reading sync.Mutex
	span    *span
	head    []byte // as much as its stamp has read
}

func (*streamFile) Expect(_, _ int64) {}

// Stamp cannot reach the end, so without an ETag it covers the start, and the length and the time if those are given.
func (f *streamFile) Stamp() (storage.Stamp, error) {
	if f.listed.ETag != "" {
		return storage.Stamp{Size: -1, ETag: f.listed.ETag}, nil
	}
	head := make([]byte, storage.EndSize)
	n, err := f.ReadAt(head, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return storage.Stamp{}, err
	}
	f.head = head[:n]
	modified := f.modifiedAt()
	f.mu.Lock()
	defer f.mu.Unlock()
	return storage.Stamp{Size: -1, Modified: modified, Ends: xxhash.Sum64(fmt.Append(head[:n:n], f.size))}, nil
}

func (f *streamFile) ReadAt(p []byte, offset int64) (total int, err error) {
	f.reading.Lock()
	defer f.reading.Unlock()
	if f.span == nil {
		f.span = f.startSpan(Whole)
	}
	if offset < int64(len(f.head)) {
		total = copy(p, f.head[offset:])
	}
	if total < len(p) && offset+int64(total) != f.span.start {
		return total, errors.New("its server gives no ranges, so it can only be read in order")
	}
	for total < len(p) && err == nil {
		var n int
		n, err = f.span.Read(p[total:])
		total += n
	}
	return total, err
}
