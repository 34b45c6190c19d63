// Package room decides what fits in a Redis with a memory limit. A full Redis refuses
// even to hand out tasks, so everything that writes stops short of the limit, and counts
// the rows that are owed to every batch as if they were there.
package room

import (
	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/batch/redisconn"
	"github.com/snakeq/snakeq/internal/batch/task"
)

// The shares of the limit, in percent, at which each kind of write stops.
const (
	cacheShare = 50
	bulkShare  = 70 // tasks, many at a time, and pages
	lastShare  = 90 // one task of a batch that has no other open, or those of a small one
)

// smallShare is the most, in percent, that the open tasks of a small batch take.
const smallShare = 1

// Reserved is the memory that unfinished batches use or will need. All are bytes of Redis's memory.
type Reserved struct {
	// Growth is how much more memory is in use once they have their rows.
	Growth int64
	// Backlog is the grids that workers are going to take out.
	Backlog int64
	// Freed is how much less is in use then, in batches whose rows are smaller than their grids.
	Freed int64
}

// A Reading is Redis's memory and what is reserved of it.
type Reading struct {
	redisconn.Memory
	Reserved
}

// allocated allows for the sizes that Redis's allocator rounds up to.
func allocated(bytes int64) int64 { return bytes * 5 / 4 }

func (r Reading) fits(bytes, share int64) bool {
	return r.Limit == 0 || r.Used+r.Growth+bytes <= r.Limit/100*share
}

// FitsCache reports whether the cache may grow by so many bytes.
func (r Reading) FitsCache(bytes int64) bool { return r.fits(bytes, cacheShare) }

// A Page is rows that are going to be committed.
type Page struct {
	Bytes int
	// IsFromEnqueuer is for the own worker of an attended batch. It may go as far as it could by value.
	IsFromEnqueuer bool
}

// PageOf returns a page of a batch, as its own worker or another commits it.
func PageOf(b *ledger.Batch, isOwn bool) Page {
	return Page{Bytes: b.PageBytes, IsFromEnqueuer: isOwn && b.Attended}
}

// need allows for the buffer that the page is in on its way.
func (p Page) need() int64 { return 2 * allocated(int64(p.Bytes)) }

// FitsPage reports whether a page may be committed.
func (r Reading) FitsPage(p Page) bool {
	if p.IsFromEnqueuer {
		return r.fits(p.need(), lastShare)
	}
	return r.fits(p.need(), bulkShare)
}

const minPageBytes, maxPageBytes = 16 << 10, 256 << 10

// PageBytes returns how large a batch's pages should be. Workers commit without a lock,
// so many pages must fit between where they stop and the limit.
func PageBytes(limit int64) int {
	if limit == 0 {
		return maxPageBytes
	}
	return int(min(max(limit/256, minPageBytes), maxPageBytes))
}

// WithTask returns the reading after a task of so many bytes has been enqueued.
func (r Reading) WithTask(payload int) Reading {
	const overhead = 1 << 10
	r.Used += 2*allocated(int64(payload)) + overhead // while it runs, its worker's heartbeat has the payload too
	return r
}

// FitTasks returns how many of the tasks may be admitted now, to a batch whose open tasks take backlog bytes.
// A batch that needs next to nothing is not held to one task at a time by those that have filled the bulk share.
func (r Reading) FitTasks(tasks []task.Packed, backlog int64) int {
	var need int64
	for n, c := range tasks {
		data, rows := allocated(int64(len(c.Data))), allocated(int64(c.RowsSize))
		need += data + max(data, rows) // on its way in, its input is in a buffer too
		isSmall := backlog+need <= r.Limit/100*smallShare
		if !r.fits(need, bulkShare) && (!isSmall || !r.fits(need+r.Backlog/4, lastShare)) {
			return n
		}
	}
	return len(tasks)
}

// needAlone allows for the input, its copies in the buffers of two connections, and its rows.
func needAlone(c task.Packed) int64 { return int64(3*len(c.Data) + c.RowsSize) }

// FitsAlone reports whether a batch that has no open task may admit one. It leaves
// room for the buffers through which workers read the others.
func (r Reading) FitsAlone(c task.Packed) bool { return r.fits(needAlone(c)+r.Backlog/4, lastShare) }

// StopsEnqueuers reports whether even a modest task has to wait.
func (r Reading) StopsEnqueuers() bool {
	const modestNeed = 1 << 20
	return !r.fits(modestNeed+r.Backlog/4, lastShare)
}

// StopsNothing reports whether neither an enqueuer nor a page has to wait.
func (r Reading) StopsNothing() bool {
	return !r.StopsEnqueuers() && r.FitsPage(Page{Bytes: maxPageBytes})
}

// CouldEverFit reports whether an empty Redis would take the task.
func (r Reading) CouldEverFit(c task.Packed) bool {
	return Reading{Memory: redisconn.Memory{Limit: r.Limit}}.FitsAlone(c)
}

// WillFit reports whether the task fits once workers have done all that waits.
func (r Reading) WillFit(c task.Packed) bool { return r.willFit(needAlone(c)) }

// WillFitPage is WillFit for a page from an enqueuer.
func (r Reading) WillFitPage(p Page) bool { return r.willFit(p.need()) }

func (r Reading) willFit(need int64) bool {
	freed := r.Freed
	if r.Backlog > 0 {
		freed += r.Buffers
	}
	return r.fits(need-freed, lastShare)
}
