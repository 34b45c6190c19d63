package gridfile

import (
	"errors"
	"fmt"
	"io"
	"os"
)

var (
	errStopped = errors.New("stopped by the caller")
	errNoGrid  = errors.New("holds no grid")
)

// readError is the error of a record for a file that could not be read.
func readError(name string, cause error) error {
	var ofPath *os.PathError
	if errors.As(cause, &ofPath) {
		cause = ofPath.Err
	}
	return fmt.Errorf("%w: %s: %w", ErrRead, name, cause)
}

// A reading is the reading of one file.
type reading struct {
	*Reader
	name  string
	yield func(Record) bool
	index int
	// failure is the first error in getting the file's bytes. It is kept here, since
	// a decoder may report it as damage of its own, or not at all.
	failure error
}

func (s *reading) readFile(f file) error {
	if f.err != nil {
		return s.emit("", Record{Err: f.err})
	}
	e := entry{name: f.path, walked: f.walked}
	in := watched{s.opts.Stdin, s}
	if f.path != "-" {
		file, err := os.Open(f.path)
		if err != nil {
			return s.emit("", Record{Err: readError(f.path, err)})
		}
		defer file.Close()
		in.Reader = file
		if f.size >= 0 {
			e.whole = io.NewSectionReader(in, 0, f.size)
		}
	}
	return s.finish(s.readEntry(in, e))
}

// finish ends a file whose entry ended with err.
func (s *reading) finish(err error) error {
	if s.failure == nil || errors.Is(err, errStopped) {
		return err
	}
	return s.emit("", Record{Err: readError(s.name, s.failure)})
}

// ended reports whether nothing more of the file is to be read, after a part of it ended with err.
func (s *reading) ended(err error) bool { return s.failure != nil || errors.Is(err, errStopped) }

func (s *reading) emit(member string, rec Record) error {
	rec.Source, rec.Member, rec.Index = s.name, member, s.index
	s.index++
	if rec.Err == nil {
		rec.Grid, rec.Err = transform(rec.Grid, &s.opts)
	}
	if !s.yield(rec) {
		return errStopped
	}
	return nil
}

// A watched reader counts a file's bytes, and notes its failure.
type watched struct {
	io.Reader
	file *reading
}

func (w watched) Read(p []byte) (int, error) { return w.note(w.Reader.Read(p)) }

// ReadAt is only for a regular file.
func (w watched) ReadAt(p []byte, off int64) (int, error) {
	return w.note(w.Reader.(io.ReaderAt).ReadAt(p, off))
}

func (w watched) note(n int, err error) (int, error) {
	w.file.read.Add(int64(n))
	if err != nil && err != io.EOF && w.file.failure == nil { //nolint:errorlint // only a bare EOF is the end
		w.file.failure = err
	}
	return n, err
}
