package storage

import (
	"cmp"
	"compress/gzip"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// Endings returns a name's ending in lower case, and after that the one of its compression or "".
func Endings(name string) (format, compression string) {
	name = strings.ToLower(name)
	compression = filepath.Ext(name)
	if compression != ".gz" && compression != ".zst" {
		return compression, ""
	}
	return filepath.Ext(strings.TrimSuffix(name, compression)), compression
}

// An Output is a file that gets its name only when it is whole. It is compressed as that name says.
// Abort may be called while another goroutine writes.
type Output struct {
	name string // to give it; empty for a device or a pipe, which is written in place
	// These act on the file under its temporary name.
	rename func(name string) error
	remove func()

	mu         sync.Mutex
	file       *os.File
	compressor compressor // or nil
	isPending  bool       // the compressor has a stream to end
	saved      int64      // bytes that Abort must keep
	err        error      // the first, since nothing can be read past it
	isEnded    bool
}

type compressor interface {
	io.WriteCloser
	Reset(io.Writer)
}

// OutputOptions say how an Output is written.
type OutputOptions struct {
	// IsInput says whether a file that exists must not be replaced.
	IsInput func(fs.FileInfo) bool
	// Partial writes it under a visible name that no other file has, and not under a hidden one. It is for Save.
	Partial bool
}

// CreateOutput begins a file.
func CreateOutput(name string, opts OutputOptions) (*Output, error) {
	o := newOutput()
	if err := o.open(name, opts); err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", Redact(name), Cause(err))
	}
	o.compress(name)
	return o, nil
}

func newOutput() *Output {
	o := new(Output)
	o.rename = func(name string) error { return os.Rename(o.Path(), name) }
	o.remove = func() { os.Remove(o.Path()) }
	return o
}

// compress goes by the name that was asked for, since a link may lead to one with another ending.
func (o *Output) compress(name string) {
	switch _, compression := Endings(name); compression {
	case ".gz":
		o.compressor = gzip.NewWriter(o.file)
	case ".zst":
		o.compressor, _ = zstd.NewWriter(o.file, zstd.WithEncoderConcurrency(2)) // only an option could be wrong
	}
	o.isPending = o.compressor != nil
}

func (o *Output) open(name string, opts OutputOptions) (err error) {
	if IsURL(name) {
		return errors.New("it is a URL, and only a file of this machine can be written")
	}
	old, missing := os.Stat(name)
	if missing == nil {
		if old.Mode().IsRegular() && opts.IsInput != nil && opts.IsInput(old) {
			return errors.New("it is an input")
		}
		// This also refuses a folder, and a file that may not be written.
		if o.file, err = os.OpenFile(name, os.O_WRONLY, 0); err != nil || !old.Mode().IsRegular() {
			return err
		}
		o.file.Close()
		if name, err = filepath.EvalSymlinks(name); err != nil {
			return err
		}
	}
	o.name = name
	if opts.Partial {
		o.file, err = createPartial(name, "")
	} else {
		o.file, err = createNew(filepath.Join(filepath.Dir(name), ".snakeq-"+rand.Text()[:12]))
	}
	if err == nil && missing == nil {
		_ = o.file.Chmod(old.Mode().Perm()) // some file systems have no modes
	}
	return err
}

func createNew(name string) (*os.File, error) {
	return os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
}

// createPartial creates the first that is free of NAME.partial, NAME.partial.2 and so on, each followed by ending.
func createPartial(name, ending string) (*os.File, error) {
	file, err := createNew(name + ".partial" + ending)
	for n := 2; errors.Is(err, fs.ErrExist); n++ {
		file, err = createNew(name + ".partial." + strconv.Itoa(n) + ending)
	}
	return file, err
}

// CreateJournal begins a visible file beside the output, for its rows to wait in as JSON Lines. It is never committed.
func (o *Output) CreateJournal() (*Output, error) {
	file, err := createPartial(o.name, ".jsonl")
	if err != nil {
		return nil, err
	}
	journal := newOutput()
	journal.name, journal.file = o.name, file
	return journal, nil
}

// IsFile is false for a device or a pipe.
func (o *Output) IsFile() bool { return o.name != "" }

// Path returns the name under which it is being written.
func (o *Output) Path() string { return o.file.Name() }

// Dir returns a folder that has room for as much as the file, or "" for the usual temporary one.
func (o *Output) Dir() string {
	if !o.IsFile() {
		return ""
	}
	return filepath.Dir(o.Path())
}

// step does one thing to the file, unless an earlier one has failed.
func (o *Output) step(do func() error) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.err == nil {
		o.err = do()
	}
	return o.err
}

func (o *Output) Write(p []byte) (n int, _ error) {
	err := o.step(func() (err error) {
		if o.compressor == nil {
			n, err = o.file.Write(p)
		} else {
			n, err = o.compressor.Write(p)
			o.isPending = true
		}
		return err
	})
	return n, err
}

// endStream ends the compressed data so far. Readers of gzip and zstd go on with a stream that follows.
func (o *Output) endStream() error {
	if !o.isPending {
		return nil
	}
	o.isPending = false
	defer o.compressor.Reset(o.file)
	return o.compressor.Close()
}

// Sync puts all that has been written on the disk, in a form that can be read.
func (o *Output) Sync() error { return o.step(o.sync) }

func (o *Output) sync() error { return cmp.Or(o.endStream(), o.file.Sync()) }

// Stamp returns the one that the file is going to have, if it has been synced and nothing more is written.
func (o *Output) Stamp() (string, error) {
	info, err := o.file.Stat()
	if err != nil {
		return "", err
	}
	return StampOf(info), nil
}

// Save is Sync for a visible file. From then on, nothing removes that part of it.
func (o *Output) Save() error {
	return o.step(func() error {
		if err := o.sync(); err != nil {
			return err
		}
		size, err := o.file.Seek(0, io.SeekCurrent)
		o.saved = max(o.saved, size)
		return err
	})
}

// Commit gives the file its name.
func (o *Output) Commit() error { return o.commit(func() (string, error) { return o.name, nil }) }

// CommitPartial gives it a name as OutputOptions.Partial does, and returns that.
func (o *Output) CommitPartial() (name string, _ error) {
	err := o.commit(func() (string, error) {
		placeholder, err := createPartial(o.name, "")
		if err != nil {
			return "", err
		}
		name = placeholder.Name()
		return name, placeholder.Close()
	})
	return name, err
}

func (o *Output) commit(chooseName func() (string, error)) error {
	return o.step(func() error {
		if err := errors.Join(o.endStream(), o.file.Close()); err != nil || !o.IsFile() {
			return err
		}
		name, err := chooseName()
		if err == nil {
			err = o.rename(name)
		}
		o.isEnded = err == nil
		return err
	})
}

// Abort removes the file unless it has been committed. If a part of it has been saved, it keeps that part, and returns its name.
func (o *Output) Abort() (kept string) { return o.abort(true) }

// Remove is Abort for a journal whose rows are safe elsewhere.
func (o *Output) Remove() { o.abort(false) }

func (o *Output) abort(keepsSaved bool) (kept string) {
	if !o.IsFile() {
		return "" // a write to a pipe may hold the lock for ever
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.isEnded {
		return ""
	}
	o.isEnded, o.err = true, cmp.Or(o.err, fs.ErrClosed)
	o.file.Close()
	if !keepsSaved || o.saved == 0 {
		o.remove()
		return ""
	}
	_ = os.Truncate(o.Path(), o.saved) // at worst, the saved rows are followed by some that Redis still has
	return o.Path()
}
