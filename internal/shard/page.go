package shard

import (
	"sync"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/grid/gridfile"
	"github.com/snakeq/snakeq/internal/field"
	"github.com/snakeq/snakeq/internal/solve"
	"github.com/snakeq/snakeq/internal/task"
)

// A Page is some records of a shard, which are solved and committed together.
type Page struct {
	Number int
	solve.Job
	// Progress is how far the reading had come when the page was full.
	Progress
	// Closing is set in a shard's last page.
	Closing *task.Closing
	// Skipped counts the files that were passed over since the page before.
	Skipped int
	Notes   gridfile.Notes
	// Records has each row's own, if the Reader keeps them. They outlive the page.
	Records     []gridfile.Record
	RecordBytes int

	labels              task.Labels
	gridBytes, rowBytes int
}

// Progress is how far the reading of a shard has come.
type Progress struct {
	Bytes int64
	// TakesRest means that the shard reads the rest of its file, whose later ranges are void.
	TakesRest bool
}

// gridsPerRows bounds the bytes of a page's grids, but for one that is larger alone, by those of its rows.
const gridsPerRows = 16

// recordsPerRows does the same for the records that it keeps.
const recordsPerRows = 4

var pages = sync.Pool{New: func() any { return new(Page) }}

// Rows returns how many records the page has.
func (p *Page) Rows() int { return p.labels.Count() }

// Labels returns those of its records.
func (p *Page) Labels() *task.Labels { return &p.labels }

// GridBytes returns the size of its grids.
func (p *Page) GridBytes() int { return p.gridBytes }

// Encode returns the page's rows, once its job has been answered.
func (p *Page) Encode() []byte {
	const headerBytes = 32
	return p.labels.AppendRows(make([]byte, 0, headerBytes+p.rowBytes), p.Answers)
}

// Release lets a later page use this one's memory.
func (p *Page) Release() {
	clear(p.Grids)
	clear(p.Answers)
	p.labels.Reset()
	*p = Page{Job: solve.Job{Grids: p.Grids[:0], Answers: p.Answers[:0]}, labels: p.labels}
	pages.Put(p)
}

// hasRoomFor depends only on the records, so that every try cuts the same pages.
func (p *Page) hasRoomFor(g grid.Grid, maxRowBytes int) bool {
	return p.Rows() == 0 || p.rowBytes < maxRowBytes && p.RecordBytes < recordsPerRows*maxRowBytes && p.gridBytes+len(g.PBM()) <= gridsPerRows*maxRowBytes
}

func (p *Page) add(label *task.Label, g grid.Grid) {
	p.rowBytes += p.labels.Add(label)
	if label.Error != "" {
		return
	}
	p.Grids = append(p.Grids, g)
	p.gridBytes += len(g.PBM())
	p.rowBytes += task.RowSize(g, p.Paths)
}

// RecordBytes returns about how much memory a record holds.
func RecordBytes(rec *gridfile.Record) int {
	const perRecord, perField = 192, 128
	size := perRecord + len(rec.Grid.PBM()) + len(rec.ID)
	for _, f := range field.Of(rec) {
		size += perField + len(f.JSON) + len(f.Stored)
	}
	return size
}
