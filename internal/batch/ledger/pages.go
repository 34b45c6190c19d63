package ledger

import (
	"context"
	"errors"
	"fmt"
	"sort"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/snakeq/snakeq/internal/batch/redisconn"
	"github.com/snakeq/snakeq/internal/batch/task"
)

// A PageID names a page of rows.
type PageID struct{ Task, Page int }

func (p PageID) field() string { return strconv.Itoa(p.Task) + "." + strconv.Itoa(p.Page) }

// Before reports whether p comes before other.
func (p PageID) Before(other PageID) bool {
	return p.Task < other.Task || p.Task == other.Task && p.Page < other.Page
}

func parsePageID(text, separator string) PageID {
	task, page, _ := strings.Cut(text, separator)
	return PageID{number(task), number(page)}
}

// What a draining reader needs soon: so many pages of each of so many tasks.
const neededTasks, neededPages = 4, 2

// Needs reports whether the batch's reader drains it, and needs this page next or soon.
// Such a page must always find room, or the rows after it could never be freed.
func (b *Batch) Needs(p PageID) bool {
	switch next := b.DrainedTo; {
	case !b.Drained:
		return false
	case p.Task == next.Task:
		return p.Page < next.Page+neededPages
	default:
		return p.Task < next.Task || p.Task < next.Task+neededTasks && p.Page < neededPages
	}
}

// An Extent is how many pages and rows a task has. That of an open task has its pages so far,
// and its rows only if they were counted when it was admitted.
type Extent struct {
	task.Closing
	IsOpen bool
}

// Extents returns those of up to count tasks. It ends with the first open one, since the rows after that
// have no place yet, and their tasks could still become void. With pastGaps, it goes on if that task's rows are counted.
func (l *Ledger) Extents(ctx context.Context, ref Ref, first, count int, pastGaps bool) (extents []Extent, _ error) {
	fields := make([]string, count)
	for i := range fields {
		fields[i] = strconv.Itoa(first + i)
	}
	// In this order, a task that is closed meanwhile is in one of them.
	pipe := l.conn.Pipeline()
	open, closings := askFields(ctx, pipe, ref.Key("open"), fields...), askFields(ctx, pipe, ref.Key("rows"), fields...)
	if _, err := pipe.Exec(ctx); err != nil {
		return nil, err
	}
	for i, stored := range closings.Val() {
		if stored == "" {
			t := parseTask(first+i, open.Val()[i])
			extents = append(extents, Extent{Closing: task.Closing{Pages: t.Pages, Rows: t.Grids}, IsOpen: true})
			if !pastGaps || t.Grids == 0 {
				break
			}
			continue
		}
		closing, err := task.ParseClosing(stored)
		if err != nil {
			return nil, fmt.Errorf("task %d: %w", first+i, err)
		}
		extents = append(extents, Extent{Closing: closing})
	}
	return extents, nil
}

// Pages reads some pages. It has nil for one that is not there.
func (l *Ledger) Pages(ctx context.Context, ref Ref, ids []PageID) ([][]byte, error) {
	pipe := l.conn.Pipeline()
	cmds := make([]*redis.StringCmd, len(ids))
	for i, id := range ids {
		cmds[i] = pipe.Get(ctx, ref.page(id))
	}
	if _, err := pipe.Exec(ctx); err != nil && !errors.Is(err, redis.Nil) {
		return nil, err
	}
	pages := make([][]byte, len(ids))
	for i, cmd := range cmds {
		if page, err := cmd.Bytes(); err == nil {
			pages[i] = page
		}
	}
	return pages, nil
}

// IsGone reports whether a page has been drained or evicted. One that a failover has lost is not gone: it will come again.
func (l *Ledger) IsGone(ctx context.Context, ref Ref, id PageID) (bool, error) {
	pipe := l.conn.Pipeline()
	tally, exists := askFields(ctx, pipe, ref.Key("rows"), strconv.Itoa(id.Task)+":tally"), pipe.Exists(ctx, ref.page(id))
	if _, err := pipe.Exec(ctx); err != nil {
		return false, err
	}
	return id.Page < parseCounters(tally.Val()[0])["pages"] && exists.Val() == 0, nil
}

// Drain frees pages, and tells the workers which one is needed next. Their tasks keep their tallies.
func (l *Ledger) Drain(ctx context.Context, ref Ref, ids []PageID, next PageID) error {
	fields := make([]string, len(ids))
	for i, id := range ids {
		fields[i] = id.field()
	}
	return l.do(ctx, drainScript, ref, redisconn.Args{"pages": strings.Join(fields, " "), "next_task": next.Task, "next_page": next.Page})
}

// LocatePage returns which of a task's pages holds one of its rows, or else the last, and that page's first row.
func (l *Ledger) LocatePage(ctx context.Context, ref Ref, task, pages, row int) (page, firstRow int, err error) {
	sort.Search(pages, func(candidate int) bool {
		if err != nil {
			return true
		}
		cmd := hmget(ctx, ref.Key("rows"), PageID{task, candidate}.field())
		if err = l.conn.Process(ctx, cmd); err != nil || number(cmd.Val()[0]) > row {
			return true
		}
		page, firstRow = candidate, number(cmd.Val()[0])
		return false
	})
	return page, firstRow, err
}

// InvalidPages returns the first stored pages that have invalid rows.
func (l *Ledger) InvalidPages(ctx context.Context, ref Ref, limit int) ([]PageID, error) {
	fields, err := l.conn.ZRange(ctx, ref.Key("invalid"), 0, int64(limit-1)).Result()
	ids := make([]PageID, len(fields))
	for i, field := range fields {
		ids[i] = parsePageID(field, ".")
	}
	return ids, err
}
