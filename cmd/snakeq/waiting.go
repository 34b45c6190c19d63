package main

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/snakeq/snakeq/grid/gridfile"
	"github.com/snakeq/snakeq/internal/shard"
)

// maxWaiting bounds the bytes of records that wait for their rows.
const maxWaiting = 24 << 20

// A waitingRoom has the records that have gone to Redis, until their rows come back in the same order.
type waitingRoom struct {
	memory  *semaphore.Weighted
	mu      sync.Mutex
	records []gridfile.Record
}

func newWaitingRoom() *waitingRoom { return &waitingRoom{memory: semaphore.NewWeighted(maxWaiting)} }

func weightOf(rec *gridfile.Record) int64 { return int64(min(shard.RecordBytes(rec), maxWaiting)) }

// add waits for room. The batch must be eager, or the records that are in it might never be sent.
func (w *waitingRoom) add(ctx context.Context, rec *gridfile.Record) {
	_ = w.memory.Acquire(ctx, weightOf(rec)) // once ctx has ended, nobody takes the record
	w.mu.Lock()
	defer w.mu.Unlock()
	w.records = append(w.records, *rec)
}

// take appends the next n records to list.
func (w *waitingRoom) take(ctx context.Context, list []gridfile.Record, n int) []gridfile.Record {
	w.mu.Lock()
	defer w.mu.Unlock()
	list = append(list, w.records[:n]...)
	for i := 0; i < n && ctx.Err() == nil; i++ {
		w.memory.Release(weightOf(&w.records[i]))
	}
	clear(w.records[:n])
	w.records = w.records[n:]
	return list
}
