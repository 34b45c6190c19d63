package storage

import (
	"errors"
	"io/fs"
	"os"
)

// A diskFile is a regular file of this machine.
type diskFile struct {
	*os.File
	opened fs.FileInfo
}

// Open opens a regular file wherever it lies.
func Open(name string) (File, error) { return open(name, os.Stat, os.Open) }

// OpenListed is Open for a file that must still have the size and the time of its listing.
func OpenListed(name string, listed Stamp) (File, error) {
	file, err := Open(name)
	if err != nil {
		return nil, err
	}
	opened := file.(*diskFile).opened
	if err := listed.CheckSizeAndTime(Stamp{Size: opened.Size(), Modified: opened.ModTime()}); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// ErrNotRegular is for a folder, a pipe or a link, where a file should be.
var ErrNotRegular = errors.New("it is not a regular file")

func open(name string, stat func(string) (fs.FileInfo, error), open func(string) (*os.File, error)) (File, error) {
	// Opening a named pipe would wait for its writer.
	info, err := stat(name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, ErrNotRegular
	}
	file, err := open(name)
	if err != nil {
		return nil, err
	}
	if info, err = file.Stat(); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &diskFile{file, info}, nil
}

// Expect leaves the reading ahead to the system.
func (*diskFile) Expect(_, _ int64) {}

func (f *diskFile) Stamp() (Stamp, error) {
	stamp, err := stampOfEnds(f, f.opened.Size())
	stamp.Modified = f.opened.ModTime()
	return stamp, err
}

func (f *diskFile) CheckUnchanged() error {
	now, err := f.Stat()
	if err == nil && (now.Size() != f.opened.Size() || !now.ModTime().Equal(f.opened.ModTime())) {
		return ErrChanged
	}
	return err
}

// IsOnDisk reports whether a file is one of this machine, which any number of goroutines may read at once.
func IsOnDisk(file File) bool {
	_, is := file.(*diskFile)
	return is
}

var errLeadsOut = errors.New("it is, or leads through, an absolute link or a place outside the folder that may be written")

// Cause returns an error of the file system without its paths. Any other stays as it is.
func Cause(err error) error {
	for {
		switch e := err.(type) { //nolint:errorlint // an outer error would be lost
		case *fs.PathError:
			err = e.Err
		case *os.LinkError:
			err = e.Err
		default:
			if err != nil && escapes(err) {
				return errLeadsOut
			}
			return err
		}
	}
}
