package input

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/snakeq/snakeq/internal/base/field"
	"github.com/snakeq/snakeq/internal/input/rowpack"
	"github.com/snakeq/snakeq/internal/storage"
)

var (
	errStopped = errors.New("stopped by the caller")
	errNoGrid  = errors.New("holds no grid")
)

// ReadError returns the error for a file that could not be read, which is ErrRead.
func ReadError(name string, cause error) error {
	return fmt.Errorf("%w: %s: %w", ErrRead, name, storage.Cause(cause))
}

// A reading is the reading of one file.
type reading struct {
	*Reader
	name    string
	yield   func(Record) bool
	index   int
	isBlank bool // the latest entry
	// symbolAdvice is set if the latest entry gave no grid, but seems to have rows in other symbols.
	symbolAdvice string
	// lastSample is that of the latest member of an archive.
	lastSample     string
	lastSampleRank int
	members        tally
	// hasGrid is set by each record that has a grid, or something like one.
	hasGrid bool
	// empty is set while an entry is read that is known to have no records.
	empty *field.NoRecords
	// failure is the first error in getting the file's bytes. It is kept here, since
	// a decoder may report it as damage of its own, or not at all.
	failure error
}

// readFile closes the file, which is nil for a part that has none, or that could not be opened.
func (s *reading) readFile(p Part, file storage.File) error {
	switch {
	case s.failure != nil:
		return nil
	case p.Err != nil:
		return s.emit("", &rowpack.Found{Err: p.Err})
	case p.IsStream:
		return s.readStream(p)
	case file == nil:
		return s.readEntry(strings.NewReader(""), p.entry())
	}
	defer file.Close()
	if c := cutOf(p.Layout); c != nil && c.isContiguous {
		file.Expect(p.Start, p.End)
	}
	err := s.readOpened(p, io.NewSectionReader(file, 0, math.MaxInt64))
	if s.failure == nil {
		s.failure = file.CheckUnchanged()
	}
	return err
}

func (s *reading) readStream(p Part) error {
	open := func() (io.ReadCloser, error) { return io.NopCloser(s.opts.Stdin), nil }
	switch {
	case p.content != nil: // the records of OpenReader never depend on timing
		return s.readOpened(p, p.content)
	case p.Source != "-":
		open = func() (io.ReadCloser, error) { return os.Open(p.Source) }
	case !mayPause(s.opts.Stdin):
		return s.readOpened(p, s.opts.Stdin)
	}
	e := p.entry()
	e.stream = startStream(s.ctx, open)
	defer e.stream.stop()
	return s.readEntry(watched{e.stream, s, counted}, e)
}

func (s *reading) readOpened(p Part, file io.Reader) error {
	e := p.entry()
	in := watched{file, s, counted}
	if p.Layout != Whole {
		return s.readRange(p, in)
	}
	if p.Size >= 0 {
		e.whole = io.NewSectionReader(in, 0, p.Size)
	}
	return s.readEntry(in, e)
}

// finish ends a file whose entry ended with err.
func (s *reading) finish(err error) error {
	if s.failure == nil || errors.Is(err, errStopped) {
		return err
	}
	return s.emit("", &rowpack.Found{Err: ReadError(s.name, s.failure)})
}

// ended reports whether nothing more of the file is to be read, after a part of it ended with err.
func (s *reading) ended(err error) bool { return s.failure != nil || errors.Is(err, errStopped) }

// nameOf names a member of the file, or else the file.
func (s *reading) nameOf(member string) string { return strings.TrimSuffix(s.name+"/"+member, "/") }

func (s *reading) emit(member string, found *rowpack.Found) error {
	// What a failed read has cut short is no bad content. Readers read ahead, so good records may follow, which would get its index.
	if s.failure != nil && found.Err != nil && !errors.Is(found.Err, ErrRead) {
		return s.failure
	}
	rec := Record{
		Source: s.name, Member: member, Index: s.index,
		ID: found.ID, Expected: found.Expected, Err: found.Err, Fields: s.kept(found.Fields),
	}
	if s.empty != nil && rec.Err != nil && s.failure == nil {
		rec.Err = &field.NoRecords{Err: rec.Err, Columns: s.empty.Columns}
	}
	if found.IsOtherObject && s.nameOf(member) != "-" { // it has no field that could show where it came from
		rec.Err = fmt.Errorf("%s: %w", path.Base(filepath.ToSlash(s.nameOf(member))), rec.Err)
	}
	if found.HasOtherNumber {
		s.note(func(n *Notes) { AddName(&n.OtherNumbers, s.nameOf(member)) })
	}
	s.index++
	switch {
	case rec.Err != nil:
	case s.opts.Crop == Crop{} && !s.opts.Invert && found.Marks == rowpack.Marks{}:
		rec.Grid = found.Grid
	default:
		rec.Grid, rec.Err = transform(found.Grid, found.Marks, &s.opts)
		s.keepGiven(&rec, *found)
	}
	s.hasGrid = s.hasGrid || found.Err == nil || found.IsLikeGrid
	if !s.yield(rec) {
		return errStopped
	}
	return nil
}

// kept returns the fields that the options ask for.
func (r *Reader) kept(fields []field.Field) []field.Field {
	if len(fields) == 0 || r.opts.KeepFields == "*" {
		return fields
	}
	return slices.DeleteFunc(slices.Clone(fields), func(f field.Field) bool { return !r.rules.Keeps(f.Name) })
}

// A watched reader counts a file's bytes, and notes its failure.
type watched struct {
	io.Reader
	file   *reading
	counts bool
}

// Bytes that are read only to find a range's ends are no progress.
const counted, uncounted = true, false

func (w watched) Read(p []byte) (int, error) { return w.note(w.Reader.Read(p)) }

// ReadAt is only for a regular file.
func (w watched) ReadAt(p []byte, off int64) (int, error) {
	return w.note(w.Reader.(io.ReaderAt).ReadAt(p, off))
}

func (w watched) note(n int, err error) (int, error) {
	if w.counts {
		w.file.read.Add(int64(n))
	}
	if err != nil && err != io.EOF && w.file.failure == nil { //nolint:errorlint // only a bare EOF is the end
		w.file.failure = err
	}
	return n, err
}
