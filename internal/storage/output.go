package storage

import (
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strings"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/snakeq/snakeq/internal/base/fault"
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

// An Output is a file or an object that gets its name only when it is whole. It is compressed as that name says.
// Abort may be called while another goroutine writes.
type Output struct {
	to     destination
	stored io.Writer // is that, and whatever else is to see the bytes as they are stored

	mu         sync.Mutex
	compressor compressor // or nil
	isPending  bool       // the compressor has a stream to end
	stamp      Stamp
	err        error // the first, since nothing can be read past it
	isEnded    bool
}

// A destination is an outputFile or an upload.
type destination interface {
	io.Writer
	// Sync makes what has been written outlast a crash, if a commit does not.
	Sync() error
	// commit gives it its name. The stamp is that of this writer's bytes, even if another has replaced them at once.
	commit() (Stamp, error)
	// interrupt makes a write that is waiting return, or reports that it cannot.
	interrupt() bool
	// abort returns the name of what it has kept, or "".
	abort() string
}

type compressor interface {
	io.WriteCloser
	Reset(io.Writer)
}

// ErrOutputLost is for an output whose temporary file has been removed, or whose upload has been aborted, by another process.
var ErrOutputLost = errors.New("another process has removed or replaced it before it was whole")

// OutputOptions say how an Output is written.
type OutputOptions struct {
	// Inputs are the names of the files that must not be replaced. That of stdin is "-".
	Inputs []string
	// Partial writes a file under a visible name that no other file has, and not under a hidden one. It is for Save.
	Partial bool
}

var errIsInput = errors.New("it is an input")

// CreateOutput begins a file or an S3 object. A name that cannot be written is ErrUnusable, unless a server has refused it.
func (c *Client) CreateOutput(ctx context.Context, name string, opts OutputOptions) (*Output, error) {
	var to destination
	var err error
	if IsURL(name) {
		to, err = c.createObject(ctx, name, opts)
	} else if to, err = createFile(name, opts); err != nil {
		err = fault.Mark(Cause(err), ErrUnusable)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", Redact(name), err)
	}
	return newOutput(to, to, name), nil
}

// newOutput goes by the name that was asked for, since a link may lead to one with another ending.
func newOutput(to destination, stored io.Writer, name string) *Output {
	o := &Output{to: to, stored: stored}
	switch _, compression := Endings(name); compression {
	case ".gz":
		o.compressor = gzip.NewWriter(stored)
	case ".zst":
		o.compressor, _ = zstd.NewWriter(stored, zstd.WithEncoderConcurrency(2)) // only an option could be wrong
	}
	o.isPending = o.compressor != nil
	return o
}

// IsObject reports whether it goes to S3.
func (o *Output) IsObject() bool {
	_, is := o.to.(*upload)
	return is
}

// IsStream reports whether it is a device or a pipe, which is written in place.
func (o *Output) IsStream() bool { return !o.IsObject() && o.file().name == "" }

// MayLeaveTraces reports whether another writer of the same bytes would leave something behind if it were killed.
func (o *Output) MayLeaveTraces() bool { return !o.IsObject() || o.to.(*upload).id != nil }

// file is for an output that is no object.
func (o *Output) file() *outputFile { return o.to.(*outputFile) }

// Dir returns a folder that has room for as much as the file, or "" for the usual temporary one.
func (o *Output) Dir() string {
	if o.IsObject() || o.IsStream() {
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
			n, err = o.stored.Write(p)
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
	defer o.compressor.Reset(o.stored)
	return o.compressor.Close()
}

// Sync puts all that has been written to a file on the disk, in a form that can be read.
func (o *Output) Sync() error { return o.step(o.sync) }

func (o *Output) sync() error { return cmp.Or(o.endStream(), o.to.Sync()) }

// Err returns the first error in writing it.
func (o *Output) Err() error { return o.step(func() error { return nil }) }

// Commit gives the file its name.
func (o *Output) Commit() error { return o.step(o.commit) }

func (o *Output) commit() (err error) {
	if err = o.endStream(); err == nil {
		o.stamp, err = o.to.commit()
	}
	o.isEnded = err == nil
	return err
}

// Stamp returns that of an output in an OutputDir, once it has been committed.
func (o *Output) Stamp() Stamp { return o.stamp }

// Abort removes the output unless it has been committed. If a part of it has been saved, it keeps that part, and returns its name.
func (o *Output) Abort() (kept string) {
	if !o.to.interrupt() {
		return ""
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.isEnded {
		return ""
	}
	o.isEnded, o.err = true, cmp.Or(o.err, fs.ErrClosed)
	return o.to.abort()
}
