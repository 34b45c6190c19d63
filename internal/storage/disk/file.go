package disk

import (
	"errors"
	"io/fs"
	"os"

	"github.com/snakeq/snakeq/internal/storage"
)

// A file is a regular file that is open for reading.
type file struct {
	*os.File
	opened fs.FileInfo
}

func open(name string, stat func(string) (fs.FileInfo, error), open func(string) (*os.File, error)) (*file, error) {
	// Opening a named pipe would wait for its writer.
	info, err := stat(name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, storage.ErrNotRegular
	}
	f, err := open(name)
	if err != nil {
		return nil, err
	}
	if info, err = f.Stat(); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return &file{f, info}, nil
}

// compareWith returns an error unless the file has the size and the time of its listing.
func (f *file) compareWith(listed storage.Stamp) error {
	err := listed.CheckSizeAndTime(storage.Stamp{Size: f.opened.Size(), Modified: f.opened.ModTime()})
	if err != nil && listed.Ends != 0 {
		return storage.Check(f, listed) // the ends tell another content from a copy that has only lost its time
	}
	return err
}

// Expect leaves the reading ahead to the system.
func (*file) Expect(_, _ int64) {}

func (f *file) Stamp() (storage.Stamp, error) {
	stamp, err := storage.StampOfEnds(f, f.opened.Size())
	stamp.Modified = f.opened.ModTime()
	return stamp, err
}

func (f *file) CheckUnchanged() error {
	now, err := f.Stat()
	if err == nil && (now.Size() != f.opened.Size() || !now.ModTime().Equal(f.opened.ModTime())) {
		return storage.ErrChanged
	}
	return err
}
