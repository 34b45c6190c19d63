package shard

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync/atomic"

	"github.com/snakeq/snakeq/grid/gridfile"
	"github.com/snakeq/snakeq/internal/storage"
	"github.com/snakeq/snakeq/internal/task"
	"github.com/snakeq/snakeq/internal/timing"
)

// A Reader reads one shard into pages.
type Reader struct {
	Shard task.Shard
	// Root is where a worker finds the files. It is nil for shards that this process has planned for itself.
	Root storage.Root
	// Emit gets each page, and must release it. An error ends the reading.
	Emit func(*Page) error
	// KeepsRecords fills each page's Records.
	KeepsRecords bool

	flusher  timing.Flusher
	page     *Page
	closing  task.Closing
	progress Progress // of the files before the current one
	file     *task.File
	opened   storage.File // nil if gridfile opens it
	input    *gridfile.Reader
	reads    atomic.Int64
	err      error // of a page that the flusher sent
}

// Reads returns a number that grows for as long as a file delivers bytes. It may be called while Run runs.
func (r *Reader) Reads() int64 { return r.reads.Load() }

// Run reads the shard. A file that cannot be read, or is not the one that was listed, is
// an error that is gridfile.ErrRead; no page holds anything that was read after it changed.
func (r *Reader) Run(ctx context.Context) error {
	r.newPage()
	files := storage.Lookahead{Count: len(r.Shard.Files), Open: func(i int) (storage.File, error) { return r.open(ctx, &r.Shard.Files[i]) }}
	defer files.Close()
	for i := range r.Shard.Files {
		r.file = &r.Shard.Files[i]
		var err error
		if r.opened, err = files.Next(); err == nil {
			err = r.readFile(ctx)
		}
		if err != nil && r.Root == nil && r.file.Layout == gridfile.Whole && errors.Is(err, gridfile.ErrRead) {
			return errors.Join(err, r.send()) // nobody tries again, so the rows so far are wanted
		}
		if err != nil {
			return err
		}
	}
	r.closing.Continues = r.Shard.Number < r.Shard.Last && !r.progress.TakesRest
	r.page.Closing = &r.closing
	return r.send()
}

// hasFingerprint reports whether the plan has taken a file's fingerprint.
func (r *Reader) hasFingerprint(f *task.File) bool {
	return f.Err == nil && (r.Root != nil || f.Layout != gridfile.Whole)
}

// open returns nil for a file that gridfile opens, which may be a stream.
func (r *Reader) open(ctx context.Context, f *task.File) (storage.File, error) {
	if !r.hasFingerprint(f) && storage.Linked(f) == nil {
		return nil, nil
	}
	return open(ctx, r.Root, f)
}

func (r *Reader) readFile(ctx context.Context) error {
	defer func() { r.opened, r.input = nil, nil }()
	var file io.ReaderAt
	if r.opened != nil {
		defer r.opened.Close()
		file = r
	}
	if r.hasFingerprint(r.file) {
		if err := storage.Check(r.opened, r.file.Fingerprint()); err != nil {
			return readError(r.file, err)
		}
	}
	if (r.file.Layout == gridfile.Lines || r.file.Layout == gridfile.Stack) && r.opened != nil {
		r.opened.Expect(r.file.Start, r.file.End)
	}
	var err error
	if r.input, err = gridfile.OpenPart(r.file.Part, file, r.Shard.Options); err != nil {
		return err
	}
	if err := r.readRecords(ctx); err != nil {
		return err
	}
	r.progress = Progress{r.progress.Bytes + r.file.Bytes(), r.takesRest()}
	r.page.Skipped += r.input.Skipped()
	r.page.Notes.Add(r.input.Notes())
	r.closing.Lines = r.input.Ending().Lines
	return r.checkUnchanged()
}

// ReadAt reads the current file.
func (r *Reader) ReadAt(p []byte, offset int64) (int, error) {
	defer r.reads.Add(1)
	return r.opened.ReadAt(p, offset)
}

func (r *Reader) readRecords(ctx context.Context) error {
	// A process that reads for itself never does so twice, so a stream's pages may be cut by time.
	isStream := r.file.Size < 0 && r.Root == nil
	if isStream {
		defer r.flusher.Start(func() {
			if r.page.Rows() > 0 && r.err == nil {
				r.err = r.send()
			}
		})()
	}
	done := ctx.Done()
	for rec := range r.input.All() {
		if isStream {
			r.flusher.Lock()
		}
		err := r.add(&rec)
		if isStream {
			r.flusher.Unlock()
		}
		if err != nil {
			return err
		}
		select {
		case <-done:
			return ctx.Err()
		default:
		}
	}
	return nil
}

func (r *Reader) add(rec *gridfile.Record) error {
	if rec.Err != nil && errors.Is(rec.Err, gridfile.ErrRead) {
		return rec.Err
	}
	// A full page waits for the next record, since a failed read may have cut its last one short.
	if r.err == nil && !r.page.hasRoomFor(rec.Grid, r.Shard.PageBytes) {
		r.err = r.send()
	}
	label, g := task.LabelOf(rec)
	if rec.Err != nil && r.Root != nil && r.input.Ending().GaveUp {
		label.Error = strings.Replace(label.Error, "the rest of the file is", "the rest of this range of the file is", 1)
	}
	r.page.add(&label, g)
	if r.KeepsRecords {
		r.page.Records, r.page.RecordBytes = append(r.page.Records, *rec), r.page.RecordBytes+RecordBytes(rec)
	}
	return r.err
}

// takesRest also holds after a limit, in a process that reads for itself: its rows must not
// depend on where it has chosen to cut.
func (r *Reader) takesRest() bool {
	ending := r.input.Ending()
	return ending.Overran || ending.GaveUp && r.Root == nil
}

func (r *Reader) checkUnchanged() error {
	if r.opened == nil {
		return nil
	}
	if err := r.opened.CheckUnchanged(); err != nil {
		return readError(r.file, err)
	}
	return nil
}

func (r *Reader) send() error {
	if err := r.checkUnchanged(); err != nil {
		return err
	}
	page := r.page
	page.Progress = r.progress
	if r.input != nil && r.file.Size > 0 {
		page.Bytes += int64(r.input.Progress() * float64(r.file.Bytes()))
		page.TakesRest = r.takesRest()
	}
	r.closing.Pages++
	r.closing.Rows += page.Rows()
	r.newPage()
	return r.Emit(page)
}

func (r *Reader) newPage() {
	r.page = pages.Get().(*Page)
	r.page.Number, r.page.Paths = r.closing.Pages, r.Shard.Paths
}
