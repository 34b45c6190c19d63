// Package gridfile turns files, folders and archives into a stream of grids.
//
// A file's format is told by its content. What cannot be read, or could be read
// in two ways, becomes a Record with an error, and reading goes on.
// docs/formats.md lists the formats, rules and limits.
package gridfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/snakeq/snakeq/grid"
)

// A Record is one grid, or one place where a grid could not be read.
type Record struct {
	Source   string // the file, as the caller named it
	Member   string // the entry, if Source is an archive
	Index    int    // the place among the records of Source, from 0
	ID       string // from the input, or empty
	Expected *int   // the answer that the input claims, or nil
	Grid     grid.Grid
	Err      error // where and what is wrong; Grid is then zero
}

// DefaultThreshold is the darkest grey that is free in a ROS map.
const DefaultThreshold = 206

// Options change how files are read. The zero value is the default.
type Options struct {
	// Format is one of [Formats]. Default: told by each file's content.
	Format string
	// Threshold is the darkest grey, from 1 to 255, that is free in a picture.
	// Default: [DefaultThreshold].
	Threshold int
	// Invert swaps free cells and walls.
	Invert bool
	// Crop keeps one window of each grid. Default: all of it.
	Crop Crop
	// Stdin is read for the path "-". Default: os.Stdin.
	Stdin io.Reader
}

// Formats returns the values of Options.Format.
func Formats() []string {
	return []string{"auto", "json", "jsonl", "brackets", "csv", "tsv", "table", "map", "pbm", "pgm", "png", "npy"}
}

// A Reader reads a list of paths.
type Reader struct {
	opts    Options
	files   []file
	size    int64 // of all files, or -1 if one has no size
	read    atomic.Int64
	skipped atomic.Int64
}

// Open checks the options and lists the files under paths. A path is a file,
// a folder (walked in name order) or "-". A missing path is an error.
func Open(paths []string, opts Options) (*Reader, error) {
	if opts.Format != "" && !slices.Contains(Formats(), opts.Format) {
		return nil, fmt.Errorf("unknown input format %q: use one of %s", opts.Format, strings.Join(Formats(), ", "))
	}
	if opts.Threshold < 0 || opts.Threshold > 255 {
		return nil, fmt.Errorf("threshold %d is not from 1 to 255", opts.Threshold)
	}
	opts.Threshold = cmp.Or(opts.Threshold, DefaultThreshold)
	if opts.Stdin == nil {
		opts.Stdin = os.Stdin
	}
	r := &Reader{opts: opts}
	for _, path := range paths {
		if err := r.list(path); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// All streams the records in input order. They stay valid afterwards.
func (r *Reader) All() iter.Seq[Record] {
	return func(yield func(Record) bool) {
		for _, f := range r.files {
			src := source{Reader: r, name: f.path, yield: yield}
			if errors.Is(src.readFile(f), errStopped) {
				return
			}
		}
	}
}

// Progress returns the share of the input read so far, from 0 to 1, or -1 if
// its size is unknown. It may be called while All runs.
func (r *Reader) Progress() float64 {
	if r.size <= 0 {
		return -1
	}
	return min(1, float64(r.read.Load())/float64(r.size))
}

// Skipped returns how many files of folders and archives were passed over.
func (r *Reader) Skipped() int { return int(r.skipped.Load()) }

// A sink takes records, and returns errStopped once the caller has had enough.
// A format's reader sends it every grid, good or bad. The reader returns an
// error only when it cannot go on, and that becomes the file's last record.
type sink func(Record) error

var (
	errStopped = errors.New("stopped by the caller")
	errNoGrid  = errors.New("holds no grid")
)

// A limitError ends the reading of a file that is past one of the limits.
type limitError struct{ cause string }

func (e limitError) Error() string { return e.cause + "; the rest of the file is given up" }

func pastLimit(line int, what string) error {
	return limitError{fmt.Sprintf("line %d: %s", line, what)}
}

// A source is the reading of one file.
type source struct {
	*Reader
	name  string
	yield func(Record) bool
	index int
}

func (s *source) readFile(f file) error {
	if f.err != nil {
		return s.emit("", Record{Err: f.err})
	}
	e := entry{name: f.path, walked: f.walked}
	in := counter{s.opts.Stdin, &s.read}
	if f.path != "-" {
		file, err := os.Open(f.path)
		if err != nil {
			return s.emit("", Record{Err: err})
		}
		defer file.Close()
		if in.Reader = file; f.size >= 0 {
			e.whole = io.NewSectionReader(in, 0, f.size)
		}
	}
	return s.readEntry(in, e)
}

func (s *source) emit(member string, rec Record) error {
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

// A counter adds the bytes that pass through it to a total.
type counter struct {
	io.Reader
	total *atomic.Int64
}

func (c counter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.total.Add(int64(n))
	return n, err
}

// ReadAt is only for a counter of a regular file.
func (c counter) ReadAt(p []byte, off int64) (int, error) {
	n, err := c.Reader.(io.ReaderAt).ReadAt(p, off)
	c.total.Add(int64(n))
	return n, err
}
