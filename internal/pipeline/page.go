package pipeline

import (
	"context"
	"iter"
	"sync"
	"time"

	"github.com/snakeq/snakeq/internal/batch/task"
	"github.com/snakeq/snakeq/internal/input"
)

// A Page is some records that are solved and passed on together.
type Page struct {
	Number int // in its source
	// Labels has one for each record, and the Job a grid and an answer for each of those that has no error.
	Labels []task.Label
	Job
	// Inputs has each record as it was read, if its source keeps them. They outlive the page.
	Inputs []input.Record
	// Encoded is for the sink's Prepare. Its memory is reused.
	Encoded []byte
	Began   time.Time // to be read

	// Chunk is the header that a chunk's data has.
	Chunk task.Header

	// These are set in the pages of a shard.
	Shard *task.Shard
	Progress
	Closing *task.Closing // in the last page
	// Skipped counts the files that were skipped since the page before, and Notes has what is new since then.
	Skipped int
	Notes   input.Notes

	data                            []byte // that a chunk's grids lie in
	gridBytes, rowBytes, inputBytes int
	weight                          int64
	release                         func() // of the room for large grids, or nil
	solved                          chan struct{}
	err                             error
}

// Progress is how far the reading of a shard had come when a page was full.
type Progress struct {
	Bytes int64
	// TakesRest means that the shard reads the rest of its file, whose later ranges are void.
	TakesRest bool
}

var pages = sync.Pool{New: func() any { return new(Page) }}

func newPage(number int, paths bool) *Page {
	p := pages.Get().(*Page)
	p.Number, p.Paths, p.Began = number, paths, time.Now()
	return p
}

// recycle lets a later page use this one's memory.
func (p *Page) recycle() {
	clear(p.Labels)
	clear(p.Answers)
	*p = Page{Labels: p.Labels[:0], Job: Job{Grids: p.Grids[:0], Answers: p.Answers[:0]}, Encoded: p.Encoded[:0], data: p.data}
	pages.Put(p)
}

// Rows returns each label with its answer, which is zero if the label has an error.
func (p *Page) Rows() iter.Seq2[*task.Label, *task.Answer] {
	return func(yield func(*task.Label, *task.Answer) bool) {
		answers := p.Answers
		for i := range p.Labels {
			answer := &noAnswer
			if p.Labels[i].Error == "" {
				answer, answers = &answers[0], answers[1:]
			}
			if !yield(&p.Labels[i], answer) {
				return
			}
		}
	}
}

var noAnswer task.Answer

// size returns about how much memory the page holds once it is solved.
func (p *Page) size() int64 {
	const perRow = 200
	return int64(perRow*len(p.Labels) + p.rowBytes + p.inputBytes)
}

// hold waits for room for the page's grids, unless it has that.
func (p *Page) hold(ctx context.Context, e *Engine, gridBytes int) (err error) {
	if p.release == nil {
		p.release, err = e.Hold(ctx, gridBytes)
	}
	return err
}

// dropGrids gives up that room.
func (p *Page) dropGrids() {
	clear(p.Grids)
	if isLarge(cap(p.data)) {
		p.data = nil
	}
	if p.release != nil {
		p.release()
	}
}
