package input

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"github.com/snakeq/snakeq/internal/input/bracket"
	"github.com/snakeq/snakeq/internal/input/npy"
	"github.com/snakeq/snakeq/internal/input/rowpack"
	"github.com/snakeq/snakeq/internal/storage"
)

// A Layout says whether a file can be read in ranges, and how.
type Layout string

// The layouts.
const (
	Whole  Layout = ""       // it can only be read from its start
	Lines  Layout = "lines"  // JSON Lines
	Stack  Layout = "stack"  // a stack of NumPy grids in C order
	Groups Layout = "groups" // the row groups of Parquet
)

// A Part is a file, or a range of one, that can be read apart from all others.
//
// Ranges may be cut at any bytes. Each moves its ends to the next place where a record
// begins, so the ranges that cover a file give its records, each once.
type Part struct {
	Source string
	Size   int64 // of the file; -1 for stdin, a pipe, or a URL whose server gives no ranges
	// Modified is its time as it was listed. It is zero for a stream, and may be for an object.
	Modified time.Time
	Walked   bool  // it was found in a folder, so it may be skipped
	Err      error // if set, there is no file, and this is the error of the part's one record
	// Included means that Options.Include has chosen the file, with all that it holds.
	Included bool
	Side     Side

	Layout     Layout
	Start, End int64 // unless the layout is Whole

	object *storage.Object // nil for a file of this machine
}

// A File is open for reading at any offset.
type File = storage.File

// IsRemote reports whether the part is an object in S3, on the web or on the Hub, as a [Reader] has listed it.
func (p *Part) IsRemote() bool { return p.object != nil }

// Open opens the part's file, for [OpenPart] or [LayoutOf]. An object is opened with the
// credentials that it was listed with, and a file must still have its size and time. Stdin and pipes cannot be opened.
func (p *Part) Open(ctx context.Context) (File, error) {
	if p.object != nil {
		return p.object.Open(ctx), nil
	}
	return storage.OpenListed(p.Source, storage.Stamp{Size: p.Size, Modified: p.Modified})
}

func (p *Part) entry() entry {
	return entry{name: p.Source, walked: p.Walked, included: p.Included, side: p.Side}
}

// Files returns the reader's files in order, each as one whole part.
func (r *Reader) Files() []Part { return slices.Clone(r.files) }

// Options returns the reader's options.
func (r *Reader) Options() Options { return r.opts }

// LayoutOf looks at the start of a file that would be read with opts.
func LayoutOf(p Part, file io.ReaderAt, opts Options) (Layout, error) {
	head := make([]byte, min(p.Size, headSize))
	if _, err := file.ReadAt(head, 0); err != nil {
		return Whole, readError(p.Source, err)
	}
	r, err := Open(nil, opts)
	if err != nil {
		return Whole, err
	}
	s := &reading{Reader: r}
	if s.container(head) != nil || !p.Side.IsZero() || p.Walked && mayDescribeDataset(p.Source) {
		return Whole, nil
	}
	d := s.newDecoder(p.entry(), nil)
	f := d.formatOf(head)
	if f.canCut == nil || !f.canCut(d, head, io.NewSectionReader(watched{io.NewSectionReader(file, 0, p.Size), s, uncounted}, 0, p.Size)) {
		f.layout = Whole
	}
	if s.failure != nil {
		return Whole, readError(p.Source, s.failure)
	}
	return f.layout, nil
}

// OpenPart returns a reader of one part. Its records count their Index, and the lines in
// their errors, from the start of the part. If file is nil, a whole part is opened by its name.
func OpenPart(p Part, file io.ReaderAt, opts Options) (*Reader, error) {
	r, err := Open(nil, opts)
	if err != nil {
		return nil, err
	}
	isRange := slices.Contains([]Layout{Lines, Stack, Groups}, p.Layout) && file != nil && 0 <= p.Start && p.Start < p.End && p.End <= p.Size
	if p.Layout != Whole && !isRange {
		return nil, fmt.Errorf("bytes %d to %d, as %q, are no range of a file of %d", p.Start, p.End, p.Layout, p.Size)
	}
	r.add(p)
	r.opened = file
	return r, nil
}

// An Ending says how the reading of a range has ended.
type Ending struct {
	// Lines is how many lines of the file the range has.
	Lines int
	// Overran means that a value went on past the range's end. The reader then goes on to the
	// end of the file, and what any later range of that file gives must be thrown away.
	Overran bool
	// GaveUp means that the rest of the range is given up, because it is past a limit.
	GaveUp bool
}

// Ending may be called after All, or from inside its loop. Overran and GaveUp are set
// before the records that they concern.
func (r *Reader) Ending() Ending { return r.ending }

func (s *reading) readRange(p Part, file watched) error {
	var err error
	switch d := s.newDecoder(p.entry(), s.sink(p.entry())); p.Layout {
	case Stack:
		err = npy.ReadRange(file, p.Start, p.End, d.arrayRules(), d.out)
	case Groups:
		err = d.readParquet(io.NewSectionReader(file, 0, p.Size), p.Start, p.End)
	default:
		err = s.readLines(p, file, d)
	}
	if p.Start > 0 && err == nil {
		return nil // only a file's first range must hold something
	}
	return s.endEntry(p.entry(), 0, s.spoolFailed(err))
}

// readLines reads from the first cut of a range to the first cut after it.
func (s *reading) readLines(p Part, file watched, d decoder) error {
	search := watched{file.Reader, s, uncounted}
	start, found, err := firstLine(p, search)
	if err != nil || !found {
		return err
	}
	lines := bracket.Range{IsLines: d.isNamedLines(), Continues: p.Start > 0, Length: math.MaxInt64, Overran: &s.ending.Overran}
	end, found, err := bracket.FindCut(search, p.End, p.Size)
	if err != nil {
		return err
	}
	if found {
		lines.Length = end - start
	}
	s.ending.Lines, err = bracket.ReadRange(io.NewSectionReader(file, start, math.MaxInt64-start), lines, d.rules, d.out)
	if rowpack.IsLimit(err) && found && !s.ending.Overran {
		s.ending.GaveUp = true
		s.ending.Lines = bracket.CountLines(io.NewSectionReader(search, start, lines.Length))
	}
	return err
}

func firstLine(p Part, file io.ReaderAt) (start int64, found bool, _ error) {
	if p.Start > 0 {
		return bracket.FindCut(file, p.Start, p.End)
	}
	mark := make([]byte, len(rowpack.BOM))
	if _, err := file.ReadAt(mark, 0); err == nil && string(mark) == rowpack.BOM {
		return int64(len(mark)), true, nil
	}
	return 0, true, nil
}
