package source

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"

	"github.com/cespare/xxhash/v2"
)

// ErrChanged is for a file that was written to while it was open.
var ErrChanged = errors.New("it changed while it was being read")

// A File is a regular file that is open for reading.
type File struct {
	*os.File
	opened fs.FileInfo
}

// Open opens a regular file wherever it lies.
func Open(name string) (*File, error) { return open(name, os.Stat, os.Open) }

func open(name string, stat func(string) (fs.FileInfo, error), open func(string) (*os.File, error)) (*File, error) {
	// Opening a named pipe would wait for its writer.
	info, err := stat(name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	file, err := open(name)
	if err != nil {
		return nil, err
	}
	if info, err = file.Stat(); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &File{file, info}, nil
}

// CheckUnchanged returns ErrChanged unless all that has been read so far is what the file held when it was opened.
func (f *File) CheckUnchanged() error {
	now, err := f.Stat()
	if err == nil && (now.Size() != f.opened.Size() || !now.ModTime().Equal(f.opened.ModTime())) {
		return ErrChanged
	}
	return err
}

// A Fingerprint tells a file from most others without reading it whole. It has no
// time in it, since that differs between copies.
type Fingerprint struct {
	Size int64
	Ends uint64 // the XXH64 of the first and the last endSize bytes
}

const endSize = 32 << 10

var endBuffers = sync.Pool{New: func() any { return new([2 * endSize]byte) }}

// Fingerprint reads the file's ends.
func (f *File) Fingerprint() (Fingerprint, error) {
	buf := endBuffers.Get().(*[2 * endSize]byte)
	defer endBuffers.Put(buf)
	size := f.opened.Size()
	head := min(size, endSize)
	tail := min(size-head, endSize)
	_, err := f.ReadAt(buf[:head], 0)
	if err == nil {
		_, err = f.ReadAt(buf[head:head+tail], size-tail)
	}
	if errors.Is(err, io.EOF) {
		err = ErrChanged
	}
	return Fingerprint{size, xxhash.Sum64(buf[:head+tail])}, err
}

// Check returns an error unless the file has a fingerprint.
func (f *File) Check(want Fingerprint) error {
	got, err := f.Fingerprint()
	switch {
	case err != nil:
		return err
	case got.Size != want.Size:
		return fmt.Errorf("it has changed since it was listed: it has %d bytes, and had %d", got.Size, want.Size)
	case got != want:
		return errors.New("it has changed since it was listed: its size is the same, but not its content")
	}
	return nil
}
