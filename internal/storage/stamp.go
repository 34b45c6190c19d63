package storage

import (
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"
)

// A Stamp tells one version of a file from another without reading it whole. It is an object's ETag,
// or else the size, the modification time and a digest of both ends.
type Stamp struct {
	Size int64 // -1 for an object that can only be read from its start
	ETag string
	// Modified is zero if a server, or a stored shard, gives none. The file is then compared without it.
	Modified time.Time
	Ends     uint64 // the XXH64 of the first and the last EndSize bytes

	// InWholeSeconds is for a stamp that another host has taken, since many ways to copy a file keep no finer times.
	InWholeSeconds bool
}

// EndSize is how much of each end of a file a stamp covers.
const EndSize = 32 << 10

// CoversAll reports whether no byte of the file can change without changing the stamp.
func (s Stamp) CoversAll() bool { return s.ETag != "" || 0 <= s.Size && s.Size <= 2*EndSize }

// Text returns the stamp as it is stored. That is empty for one that has neither an ETag nor a time.
func (s Stamp) Text() string {
	switch {
	case s.ETag != "":
		return fmt.Sprint(s.Size, " ", s.ETag)
	case s.Modified.IsZero():
		return ""
	}
	return fmt.Sprintf("%d %d.%09d %016x", s.Size, s.Modified.Unix(), s.Modified.Nanosecond(), s.Ends)
}

var endBuffers = sync.Pool{New: func() any { return new([2 * EndSize]byte) }}

// StampOfEnds returns the stamp of a file, but for its time.
func StampOfEnds(file io.ReaderAt, size int64) (Stamp, error) {
	buf := endBuffers.Get().(*[2 * EndSize]byte)
	defer endBuffers.Put(buf)
	head := min(size, EndSize)
	tail := min(size-head, EndSize)
	_, err := file.ReadAt(buf[:head], 0)
	if err == nil {
		_, err = file.ReadAt(buf[head:head+tail], size-tail)
	}
	if err == io.EOF { // only a bare EOF is the end
		err = ErrChanged
	}
	return Stamp{Size: size, Ends: xxhash.Sum64(buf[:head+tail])}, err
}

// Check returns an error unless a file has the stamp that it was listed with.
func Check(file File, listed Stamp) error {
	now, err := file.Stamp()
	switch {
	case err != nil:
		return err
	case now.Size == listed.Size && (now.Ends != listed.Ends || now.ETag != listed.ETag):
		return errors.New(hasChanged + "its size is the same, but not its content")
	}
	return listed.CheckSizeAndTime(now)
}

const hasChanged = "it has changed since it was listed: "

// CheckSizeAndTime compares what a listing knows of a file that it has not opened.
func (s Stamp) CheckSizeAndTime(now Stamp) error {
	switch {
	case now.Size != s.Size:
		return fmt.Errorf(hasChanged+"it has %d bytes, and had %d", now.Size, s.Size)
	case s.Modified.IsZero(), now.Modified.Equal(s.Modified):
		return nil
	case !s.InWholeSeconds:
		return errors.New(hasChanged + "it has another modification time")
	case now.Modified.Unix() != s.Modified.Unix():
		return fmt.Errorf(hasChanged+"it was modified at %s, and the submitter's at %s; a copy must keep its times, as with cp -p or rsync -t",
			now.Modified.UTC().Format(time.RFC3339), s.Modified.UTC().Format(time.RFC3339))
	}
	return nil
}
