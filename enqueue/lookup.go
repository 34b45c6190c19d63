package enqueue

import (
	"context"
	"errors"
	"iter"
	"time"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/grid/gridfile"
	"github.com/snakeq/snakeq/internal/base/fault"
	"github.com/snakeq/snakeq/internal/batch/cache"
	"github.com/snakeq/snakeq/internal/batch/task"
	"github.com/snakeq/snakeq/internal/input"
	"github.com/snakeq/snakeq/internal/output/record"
	"github.com/snakeq/snakeq/internal/pipeline"
)

// LookupOptions configure a look-up in the cache. The zero value is the default.
type LookupOptions struct {
	// Paths asks for routes. A solved grid that is cached without one is then NotCached.
	Paths bool
}

// LookupHash reads one grid's answer from the cache.
func (c *Client) LookupHash(ctx context.Context, hash grid.Hash, opts LookupOptions) (Row, error) {
	answers := []task.Answer{{Hash: hash}}
	err := c.cache().Lookup(ctx, answers, opts.Paths)
	return Row(record.NewRow(&task.Label{}, &answers[0])), err
}

// Lookup reads the records' answers from the cache, and passes them to emit in
// order. It needs no worker and enqueues nothing. emit must not keep the slice.
// It stops at a record whose error is [gridfile.ErrRead].
func (c *Client) Lookup(ctx context.Context, records iter.Seq[gridfile.Record], opts LookupOptions, emit func([]Row) error) error {
	return byPages(records, emit, func(p *pipeline.Page, _ int) error {
		p.HashGrids()
		return c.cache().Lookup(ctx, p.Answers, opts.Paths)
	})
}

// AnswerOptions configure [Client.Answer]. The zero value is the default.
type AnswerOptions struct {
	// Paths asks for one shortest route for each solved grid.
	Paths bool
	// CacheTTL is how long new cache entries are kept. Default: for ever.
	CacheTTL time.Duration
}

// Answer is [Client.Lookup] that solves the grids which are not cached, in this process and on one core, and caches
// them. It leaves no batch. A cache that fails, is full or is silent for a second costs no grid its answer:
// uncached counts those that it did not take.
func (c *Client) Answer(ctx context.Context, records iter.Seq[gridfile.Record], opts AnswerOptions, emit func([]Row) error) (uncached int, _ error) {
	shared := cache.Impatient{Redis: &cache.Redis{Conn: c.conn, TTL: opts.CacheTTL, HasRoom: c.cacheMayGrow}, SilentUntil: &c.silentUntil}
	err := byPages(records, emit, func(p *pipeline.Page, gridBytes int) error {
		release, err := c.engine.Hold(ctx, gridBytes)
		if err != nil {
			return err
		}
		defer release()
		defer clear(p.Grids)
		p.Cache, p.Paths = shared, opts.Paths
		err = fault.Catch(func() error { return c.engine.Answer(ctx, &p.Job) })
		uncached += max(p.CacheFailed, p.CacheFull)
		return err
	})
	return uncached, err
}

// cacheMayGrow asks once a beat whether Redis has a limit, as a worker's heartbeat does.
func (c *Client) cacheMayGrow(ctx context.Context, bytes int64) (bool, error) {
	if time.Since(time.Unix(0, c.askedLimit.Load())) > c.conn.Timings.Beat {
		if _, err := c.conn.Memory(ctx); err != nil {
			return false, err
		}
		c.askedLimit.Store(time.Now().UnixNano())
	}
	return c.gauge.FitsCache(ctx, bytes)
}

// byPages gathers records, has answer fill in the answers of each page, and emits its rows.
func byPages(records iter.Seq[gridfile.Record], emit func([]Row) error, answer func(p *pipeline.Page, gridBytes int) error) error {
	var page pipeline.Page
	var gridBytes int
	var rows []Row
	flush := func() error {
		if len(page.Labels) == 0 {
			return nil
		}
		if err := answer(&page, gridBytes); err != nil {
			return err
		}
		rows = rows[:0]
		for label, answer := range page.Rows() {
			rows = append(rows, Row(record.NewRow(label, answer)))
		}
		clear(page.Grids)
		page.Labels, page.Grids, gridBytes = page.Labels[:0], page.Grids[:0], 0
		return emit(rows)
	}
	for rec := range records {
		if errors.Is(rec.Err, gridfile.ErrRead) {
			return errors.Join(flush(), rec.Err)
		}
		label, g := task.LabelOf((*input.Record)(&rec))
		if page.Labels = append(page.Labels, label); label.Error == "" {
			page.Grids, gridBytes = append(page.Grids, g), gridBytes+len(g.PBM())
		}
		if len(page.Labels) == chunkGrids || gridBytes >= 2*chunkBytes {
			if err := flush(); err != nil {
				return err
			}
		}
	}
	return flush()
}
