package disk

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/snakeq/snakeq/internal/base/fault"
	"github.com/snakeq/snakeq/internal/storage"
)

// An openFile is an os.File. Tests have others, which behave as the files of some mounts do.
type openFile interface {
	io.WriteCloser
	io.Seeker
	Sync() error
	Name() string
}

// An outputFile is written under a temporary name, and renamed when it is whole.
type outputFile struct {
	openFile
	name  string // to give it
	saved int64  // bytes that Abort must keep
}

// Create writes a device or a pipe in place.
func (Store) Create(_ context.Context, l storage.Location, opts storage.OutputOptions) (storage.Destination, error) {
	to, err := create(l.String(), opts)
	if err != nil {
		return nil, fault.Mark(storage.Cause(err), storage.ErrUnusable)
	}
	return to, nil
}

func create(name string, opts storage.OutputOptions) (storage.Destination, error) {
	old, err := os.Stat(name)
	if err != nil {
		return createTemporary(name, opts, nil)
	}
	if old.Mode().IsRegular() && isOneOf(old, opts.Inputs) {
		return nil, storage.ErrIsInput
	}
	// This also refuses a folder, and a file that may not be written.
	f, err := os.OpenFile(name, os.O_WRONLY, 0)
	if err != nil || !old.Mode().IsRegular() {
		return stream{f}, err
	}
	f.Close()
	if name, err = filepath.EvalSymlinks(name); err != nil {
		return nil, err
	}
	return createTemporary(name, opts, old)
}

// createTemporary takes the mode of the file that is going to be replaced, which may be nil.
func createTemporary(name string, opts storage.OutputOptions, old fs.FileInfo) (_ *outputFile, err error) {
	var f *os.File
	if opts.Partial {
		f, err = createPartial(name, "")
	} else {
		f, err = createNew(filepath.Join(filepath.Dir(name), ".snakeq-"+rand.Text()[:12]))
	}
	if err == nil && old != nil {
		_ = f.Chmod(old.Mode().Perm()) // some file systems have no modes
	}
	return &outputFile{openFile: &eagerFile{File: f}, name: name}, err
}

func isOneOf(file fs.FileInfo, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		info, err := os.Stat(name)
		if name == "-" {
			info, err = os.Stdin.Stat()
		}
		return err == nil && os.SameFile(file, info)
	})
}

func createNew(name string) (*os.File, error) {
	return os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
}

// syncAndClose comes before every rename. Without the sync, a crash could leave an empty file in the place of the old one.
func syncAndClose(f openFile) error {
	if err := f.Sync(); err != nil && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return f.Close()
}

func (f *outputFile) Commit() (storage.Stamp, error) { return storage.Stamp{}, f.commitAs(f.name) }

func (f *outputFile) commitAs(name string) error {
	if err := syncAndClose(f); err != nil {
		return err
	}
	return os.Rename(f.Name(), name)
}

func (*outputFile) Interrupt() bool { return true }

func (f *outputFile) Abort() (kept string) {
	f.Close()
	if f.saved == 0 {
		os.Remove(f.Name())
		return ""
	}
	_ = os.Truncate(f.Name(), f.saved) // at worst, the saved rows are followed by some that Redis still has
	return f.Name()
}

func (f *outputFile) LocalName() string  { return f.name }
func (f *outputFile) TempDir() string    { return filepath.Dir(f.Name()) }
func (*outputFile) MayLeaveTraces() bool { return true }

// A stream is a device or a pipe.
type stream struct{ *os.File }

func (stream) Sync() error                      { return nil }
func (s stream) Commit() (storage.Stamp, error) { return storage.Stamp{}, s.Close() }

// Interrupt is false, since a write to a pipe may wait for ever.
func (stream) Interrupt() bool      { return false }
func (stream) Abort() (kept string) { return "" }
func (stream) LocalName() string    { return "" }
func (stream) TempDir() string      { return "" }
func (stream) MayLeaveTraces() bool { return false }
