package input

import (
	"cmp"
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

// readError is the error of a record for a file that could not be read.
func readError(name string, cause error) error {
	var ofPath *os.PathError
	if errors.As(cause, &ofPath) && !errors.Is(cause, storage.ErrTemporaryFile) {
		cause = ofPath.Err
	}
	return fmt.Errorf("%w: %s: %w", ErrRead, name, cause)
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

// readFile closes object, which is nil for a file of this machine.
func (s *reading) readFile(p Part, object storage.File) error {
	switch {
	case p.Err != nil:
		return s.emit("", &rowpack.Found{Err: p.Err})
	case s.opened != nil:
		return s.finish(s.readOpened(p, io.NewSectionReader(s.opened, 0, math.MaxInt64)))
	case object != nil:
		defer object.Close()
		return s.finish(s.readOpened(p, io.NewSectionReader(object, 0, math.MaxInt64)))
	case p.Source == cmp.Or(s.opts.stdinName, "-"):
		return s.finish(s.readOpened(p, s.opts.Stdin))
	case p.isEmptyShard():
		return s.readOpened(p, nil)
	case p.Size < 0:
		return s.finish(s.readPipe(p))
	}
	return s.finish(s.readRegular(p))
}

func (s *reading) readPipe(p Part) error {
	file, err := os.Open(p.Source)
	if err != nil {
		s.failure = err
		return nil
	}
	defer file.Close()
	return s.readOpened(p, file)
}

func (s *reading) readRegular(p Part) error {
	file, err := p.Open(s.ctx)
	if err != nil {
		s.failure = err
		return nil
	}
	defer file.Close()
	err = s.readOpened(p, io.NewSectionReader(file, 0, math.MaxInt64))
	if s.failure == nil {
		s.failure = file.CheckUnchanged()
	}
	return err
}

// isEmptyShard is for a file that is not read, since it may be this job's own output, and have grown since the listing.
func (p *Part) isEmptyShard() bool { return p.Size == 0 && p.Walked }

func (s *reading) readOpened(p Part, file io.Reader) error {
	e := p.entry()
	in := watched{file, s, counted}
	switch {
	case p.Layout != Whole:
		return s.readRange(p, in)
	case p.isEmptyShard():
		return s.readEntry(strings.NewReader(""), e)
	case p.Size >= 0:
		e.whole = io.NewSectionReader(in, 0, p.Size)
	case s.opts.stdinName == "" && mayPause(file): // the records of OpenReader never depend on timing
		e.stream = startStream(file)
		defer e.stream.stop()
		in.Reader = e.stream
	}
	return s.readEntry(in, e)
}

// finish ends a file whose entry ended with err.
func (s *reading) finish(err error) error {
	if s.failure == nil || errors.Is(err, errStopped) {
		return err
	}
	return s.emit("", &rowpack.Found{Err: readError(s.name, s.failure)})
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
	rec := Record{Source: s.name, Member: member, Index: s.index, ID: found.ID, Expected: found.Expected, Err: found.Err, Fields: s.kept(found.Fields)}
	if s.empty != nil && rec.Err != nil && s.failure == nil {
		rec.Err = &field.NoRecords{Err: rec.Err, Columns: s.empty.Columns}
	}
	if found.IsOtherObject && s.nameOf(member) != "-" { // it has no field that could show where it came from
		rec.Err = fmt.Errorf("%s: %w", path.Base(filepath.ToSlash(s.nameOf(member))), rec.Err)
	}
	if found.HasOtherNumber {
		s.note(func(n *Notes) { n.OtherNumbers.Add(s.nameOf(member)) })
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
func (r *Reader) kept(fields []Field) []Field {
	if len(fields) == 0 || r.opts.KeepFields == "*" {
		return fields
	}
	return slices.DeleteFunc(slices.Clone(fields), func(f Field) bool { return !r.rules.Keeps(f.Name) })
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
