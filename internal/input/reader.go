// Package input turns files, folders, archives and URLs into a stream of grids.
//
// A file's format is told by its content. What cannot be read, or could be read
// in two ways, becomes a Record with an error, and reading goes on.
// docs/formats.md lists the formats, rules and limits.
package input

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/base/field"
	"github.com/snakeq/snakeq/internal/input/keyed"
	"github.com/snakeq/snakeq/internal/input/rowpack"
	"github.com/snakeq/snakeq/internal/storage"
)

// A Record is one grid, or one place where a grid could not be read.
type Record struct {
	Source   string // the file, as the caller named it; a URL has lost its password and query
	Member   string // the entry, if Source is an archive
	Index    int    // the place among the records of Source, from 0
	ID       string // from the input, or empty
	Expected *int   // the answer that the input claims, or nil
	Grid     grid.Grid
	Err      error // where and what is wrong; Grid is then zero
	// Given is the grid before any crop or inversion. It is set only under [Options.KeepGrid], if no field has that.
	Given *grid.Grid
	// Fields are the record's keys or columns that [Options.KeepFields] asks for. Records may share them.
	Fields []Field
}

// A Field is a key or a column of a record. It has these fields:
//
//   - Name is the key, or the column's name.
//   - JSON is the value, in compact form. It may hold NaN and Infinity, and a zero byte that stands for the record's grid.
//   - Fault says why the value could not be kept. JSON is then nil.
//   - Type, Stored, Binary and Infinite say how Parquet has stored a value, where JSON cannot show that.
//   - KeepsGrid means that the value is or holds the grid, under [Options.KeepGrid].
type Field = field.Field

// ErrRead is in the error of a Record for a file that could not be opened or read to its
// end. Unlike other errors it says nothing of the content, and may not come again.
var ErrRead = errors.New("cannot read the input")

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
	// Key is the only key, column or variable that holds the grid. Default: grid, else
	// maze, board, map or matrix, else every matrix.
	Key string
	// Wall and Free are more symbols or numbers for a cell, comma-separated. Numbers, and
	// colours such as #ff0000, also replace Threshold in a picture. Default: none.
	Wall, Free string
	// Include and Exclude are globs, comma-separated, that choose the files of a folder
	// and the members of an archive. Default: all but those that plainly hold no grids.
	Include, Exclude string
	// KeepFields names the keys or columns to put into [Record.Fields], comma-separated and in any
	// letter case, or is "*" for all. Default: none.
	KeepFields string
	// KeepGrid leaves the grid in its field as the input has it. Default: a zero byte stands for it.
	KeepGrid bool
	// OutputDir is a folder or an s3:// prefix that the caller writes to. Nothing in it is found by walking another folder. Default: none.
	OutputDir string
	// KeepEmpty gives a file without records an invalid one, also among other files. Default: it is then skipped.
	KeepEmpty bool

	// Stdin is read for the path "-". Default: os.Stdin.
	Stdin io.Reader
	// InstanceRole lets S3 keys come from the cloud's metadata service, if the AWS variables
	// and files have none. Default: access is then anonymous.
	InstanceRole bool
	// Logger is told when a server keeps the reading waiting. Default: none.
	Logger *slog.Logger

	stdinName string // the Source that stands for Stdin, after OpenReader
}

// A Reader reads a list of paths.
type Reader struct {
	opts    Options
	ctx     context.Context // of its requests
	files   []Part
	opened  io.ReaderAt // the one file of OpenPart, or nil
	ending  Ending
	size    int64 // of all files, or -1 if one has no size
	read    atomic.Int64
	skipped atomic.Int64

	rules            keyed.Rules
	include, exclude globs

	noting sync.Mutex
	notes  Notes
}

// Open checks the options and lists the files under paths. A path is a file, a folder
// (walked in name order), "-", an http:// or https:// URL, an s3:// object or prefix, or an hf:// file or folder.
// A missing path is an error. One that a server does not let it list is [ErrRead].
func Open(paths []string, opts Options) (*Reader, error) {
	return OpenContext(context.Background(), paths, opts)
}

// OpenContext is [Open] with a context for the requests of the listing, and of the reading later.
func OpenContext(ctx context.Context, paths []string, opts Options) (*Reader, error) {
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
	symbols, symbolsErr := rowpack.ParseSymbols(opts.Wall, opts.Free)
	include, includeErr := parseGlobs(opts.Include)
	exclude, excludeErr := parseGlobs(opts.Exclude)
	if err := cmp.Or(symbolsErr, includeErr, excludeErr); err != nil {
		return nil, err
	}
	rules := keyed.Rules{Key: opts.Key, Symbols: symbols, KeepFields: opts.KeepFields, KeepGrid: opts.KeepGrid}
	r := &Reader{opts: opts, ctx: ctx, rules: rules, include: include, exclude: exclude}
	l := lister{Reader: r, client: sync.OnceValue(func() *storage.Client { return storage.ClientFor(ctx, opts.Logger, opts.InstanceRole) })}
	for _, path := range paths {
		if err := l.list(path); err != nil {
			return nil, err
		}
	}
	l.settle()
	return r, nil
}

// OpenReader is [Open] for the one file that content holds. It opens nothing: name is only the
// Source of the records, and its ending helps to tell the format, as a file's would. It may be empty.
func OpenReader(name string, content io.Reader, opts Options) (*Reader, error) {
	opts.Stdin, opts.stdinName = content, cmp.Or(name, "-")
	r, err := Open(nil, opts)
	if err != nil {
		return nil, err
	}
	r.add(Part{Source: opts.stdinName, Size: -1})
	return r, nil
}

// All streams the records in input order. They stay valid afterwards.
func (r *Reader) All() iter.Seq[Record] {
	return func(yield func(Record) bool) {
		objects := storage.Lookahead{Count: len(r.files), Open: r.openObject}
		defer objects.Close()
		for _, f := range r.files {
			src := reading{Reader: r, name: f.Source, yield: yield}
			object, _ := objects.Next() // opening one cannot fail
			if errors.Is(src.readFile(f, object), errStopped) {
				return
			}
		}
	}
}

// openObject returns nil for a file that is no object, or that the caller has opened.
func (r *Reader) openObject(i int) (storage.File, error) {
	if object := r.files[i].object; object != nil && r.opened == nil {
		return object.Open(r.ctx), nil
	}
	return nil, nil
}

// Progress returns the share of the input read so far, from 0 to 1, or -1 if
// its size is unknown. It may be called while All runs.
func (r *Reader) Progress() float64 {
	if r.size <= 0 {
		return -1
	}
	return min(1, float64(r.read.Load())/float64(r.size))
}
