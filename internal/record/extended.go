package record

import (
	"errors"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/grid/gridfile"
	"github.com/snakeq/snakeq/internal/parquetmeta"
	"github.com/snakeq/snakeq/internal/storage"
)

// ErrCannotExtend means that a file must be labelled record by record.
var ErrCannotExtend = errors.New("the Parquet file cannot be copied with more columns")

// Extended copies a Parquet file byte for byte, and adds the columns of a shard's
// answers. So the file's own columns keep their types and are not decoded. It must get a row for each record.
type Extended struct {
	table   *parquetmeta.Table
	out     io.Writer
	added   *parquetWriter
	pass    gate // to out
	pages   pageFiles
	columns Columns[Record]
	values  []Value

	group int
	rows  int64 // of that
}

// maxRowsInMemory bounds the row groups whose added columns wait in memory, and not in temporary files.
const maxRowsInMemory = 200_000

// NewExtended copies all of the input but its footer.
func NewExtended(to Target, input io.ReaderAt, size int64, paths bool) (*Extended, error) {
	table, err := parquetmeta.ReadTable(input, size)
	if err != nil || len(slices.Compact(slices.Sorted(slices.Values(table.Columns)))) < len(table.Columns) {
		return nil, ErrCannotExtend
	}
	added := answerColumns(true)
	table.Columns = freeNames(table.Columns, added)
	w := &Extended{table: table, out: to.Out, pass: gate{to.Out}, pages: pageFiles{dir: to.Dir}, columns: withPathIf(paths, added)}
	options := []parquet.WriterOption{parquet.WriteBufferSize(0)}
	if slices.ContainsFunc(table.Rows, func(rows int64) bool { return rows > maxRowsInMemory }) {
		options = append(options, parquet.ColumnPageBuffers(&w.pages))
	}
	if w.added, err = newParquet(&w.pass, w.columns.Types(), options...); err != nil {
		return nil, err
	}
	_, err = io.CopyBuffer(to.Out, io.NewSectionReader(input, 0, table.Start), make([]byte, min(table.Start, 1<<20)))
	return w, err
}

// Add takes the row of the next record.
func (w *Extended) Add(r *Record) error {
	if w.group == len(w.table.Rows) || r.Outcome == Invalid && errors.Is(r.Input.Err, parquetmeta.ErrGroupLost) {
		return ErrCannotExtend
	}
	w.values = w.columns.Values(w.values, r)
	err := w.added.addToGroup(w.values, grid.Grid{})
	if w.rows++; err != nil || w.rows < w.table.Rows[w.group] {
		return err
	}
	w.group, w.rows = w.group+1, 0
	return w.added.writer.Flush()
}

// LeaveOut is for the error of a file without records, which needs nothing.
func (*Extended) LeaveOut(*gridfile.Record) {}

// Close writes the footer.
func (w *Extended) Close() error {
	if w.group < len(w.table.Rows) {
		return ErrCannotExtend
	}
	w.pass.Writer = io.Discard // the added columns need no footer of their own
	if err := w.added.Close(); err != nil {
		return err
	}
	end, err := w.table.Extend(w.added.writer.File().Metadata())
	if err == nil {
		_, err = w.out.Write(end)
	}
	return err
}

// Abort frees the temporary files of an output that is not going to be closed.
func (w *Extended) Abort() {
	for _, file := range w.pages.open {
		file.Close()
	}
}

// A gate is a writer whose target can be changed.
type gate struct{ io.Writer }

// pageFiles is a parquet.BufferPool of temporary files. The library's own would stay on the disk after a crash.
type pageFiles struct {
	dir  string
	open []*storage.Temporary
}

func (p *pageFiles) GetBuffer() io.ReadWriteSeeker {
	file, err := storage.CreateTemporary(p.dir)
	if err != nil {
		return failedBuffer{err}
	}
	p.open = append(p.open, file)
	return file
}

func (p *pageFiles) PutBuffer(buffer io.ReadWriteSeeker) {
	if file, isFile := buffer.(*storage.Temporary); isFile {
		file.Close()
		p.open = slices.DeleteFunc(p.open, func(other *storage.Temporary) bool { return other == file })
	}
}

type failedBuffer struct{ err error }

func (b failedBuffer) Read([]byte) (int, error)       { return 0, b.err }
func (b failedBuffer) Write([]byte) (int, error)      { return 0, b.err }
func (b failedBuffer) Seek(int64, int) (int64, error) { return 0, b.err }
