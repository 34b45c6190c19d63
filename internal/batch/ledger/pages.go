package ledger

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/snakeq/snakeq/internal/batch/redisconn"
	"github.com/snakeq/snakeq/internal/batch/task"
	"github.com/snakeq/snakeq/internal/output/record"
)

// A PageID names a page of a shared batch.
type PageID struct{ Shard, Page int }

func (p PageID) field() string { return strconv.Itoa(p.Shard) + "." + strconv.Itoa(p.Page) }

// Before reports whether p comes before other.
func (p PageID) Before(other PageID) bool {
	return p.Shard < other.Shard || p.Shard == other.Shard && p.Page < other.Page
}

func parsePageID(text, separator string) PageID {
	shard, page, _ := strings.Cut(text, separator)
	return PageID{number(shard), number(page)}
}

// What a draining reader needs soon: so many pages of each of so many shards.
const neededShards, neededPages = 4, 2

// Needs reports whether the batch's reader drains it, and needs this page next or soon.
// Such a page must always find room, or the rows after it could never be freed.
func (b *Batch) Needs(p PageID) bool {
	switch next := b.DrainedTo; {
	case !b.Drained:
		return false
	case p.Shard == next.Shard:
		return p.Page < next.Page+neededPages
	default:
		return p.Shard < next.Shard || p.Shard < next.Shard+neededShards && p.Page < neededPages
	}
}

// ShardProgress is what has been stored of a shard.
type ShardProgress struct {
	Pages    int
	IsOpen   bool
	counters counters // of those pages
}

// ShardProgress reads that.
func (l *Ledger) ShardProgress(ctx context.Context, ref Ref, shard int) (ShardProgress, error) {
	name := strconv.Itoa(shard)
	pipe := l.conn.Pipeline()
	counts, data := pipe.HGet(ctx, ref.key("rows"), name+":tally"), pipe.Exists(ctx, ref.data(shard))
	if _, err := pipe.Exec(ctx); err != nil && !errors.Is(err, redis.Nil) {
		return ShardProgress{}, err
	}
	stored := parseCounters(counts.Val())
	return ShardProgress{Pages: stored["pages"], IsOpen: data.Val() > 0, counters: stored}, nil
}

// A Page is rows of a shard, ready to commit.
type Page struct {
	Number    int
	Rows      []byte
	Counts    *record.Counts
	BytesRead int64
	// TakesRest means that the shard reads the rest of its file, whose later ranges are void.
	TakesRest bool
	Closing   *task.Closing // in the last page
	Needed    bool          // by a draining reader, so even a full Redis must take it
}

// A PageResult is what became of a commit.
type PageResult string

// The results of a commit.
const (
	PageStored  PageResult = "first"
	PageKnown   PageResult = "known"   // another try has stored it
	ShardClosed PageResult = "closed"  // or void, or its batch is cancelled or gone
	PagesLost   PageResult = "gap"     // Redis has lost the pages before it
	FileChanged PageResult = "changed" // see MarkChanged
)

// MarkChanged refuses further pages from every range of a shard's file, until a failed shard is revived.
// A range that opens the file after an edit in its middle cannot see that edit for itself.
func (l *Ledger) MarkChanged(ctx context.Context, s *task.Shard) error {
	return l.do(ctx, changedScript, Ref{s.Batch, s.Generation}, s.Last)
}

// Fence refuses further pages of a shard's file from workers of 614aaa1, which would read it in
// another way and cannot tell. To them it looks like MarkChanged, so they fail the batch by the file's name.
func (l *Ledger) Fence(ctx context.Context, s *task.Shard) error {
	return l.do(ctx, fenceScript, Ref{s.Batch, s.Generation}, s.Last)
}

// CommitPage stores a shard's next page and moves the counters, exactly once.
func (l *Ledger) CommitPage(ctx context.Context, s *task.Shard, p Page) (PageResult, error) {
	var lastVoid, closing string
	if p.TakesRest && s.Last > s.Number {
		lastVoid = strconv.Itoa(s.Last)
	}
	if p.Closing != nil {
		closing = p.Closing.String()
	}
	ref := Ref{s.Batch, s.Generation}
	args := func(rows []byte, key string) []any {
		return []any{
			ref.Generation, s.Number, s.Digest, p.Number, rows, p.Counts.Invalid > 0, countersOf(p.Counts).String(),
			p.BytesRead, lastVoid, closing, p.Needed, key, s.Last,
		}
	}
	// The rows go beside the script, which only renames them: through Lua they would cost Redis
	// more than all else of a batch without a cache. Their key lapses if this process dies.
	key := ref.key("newpage:" + rand.Text())
	pipe := l.conn.Pipeline()
	pipe.Set(ctx, key, p.Rows, time.Minute)
	commit := pageScript().EvalSha(ctx, pipe, ref.scriptKeys(), args(nil, key)...)
	pipe.Unlink(ctx, key)
	if _, err := pipe.Exec(ctx); redisconn.IsTransient(err) {
		return "", err
	}
	reply, err := results(commit)
	// Redis may not know the script yet, or be too full for the key. Any other error comes again.
	if commit.Err() != nil || slices.Contains(reply, "nodata") {
		reply, err = results(pageScript().Run(ctx, l.conn, ref.scriptKeys(), args(p.Rows, "")...))
	}
	switch {
	case errors.Is(err, ErrUnknown) || errors.Is(err, ErrCancelled):
		return ShardClosed, nil
	case err != nil:
		return "", err
	}
	return PageResult(reply[0]), nil
}

// Closings returns those of up to count shards, and stops at the first that is open.
// A later one could still become void; these cannot, if the shards before them are closed.
func (l *Ledger) Closings(ctx context.Context, ref Ref, first, count int) ([]task.Closing, error) {
	fields := make([]string, count)
	for i := range fields {
		fields[i] = strconv.Itoa(first + i)
	}
	values, err := l.readFields(ctx, ref, fields)
	var closings []task.Closing
	for i, value := range values {
		if value == "" {
			break
		}
		closing, err := task.ParseClosing(value)
		if err != nil {
			return nil, fmt.Errorf("chunk %d: %w", first+i, err)
		}
		closings = append(closings, closing)
	}
	return closings, err
}

// Pages reads some pages. It has nil for one that is not committed, or drained.
func (l *Ledger) Pages(ctx context.Context, ref Ref, ids []PageID) ([][]byte, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	args := []any{"mget"}
	for _, id := range ids {
		args = append(args, ref.page(id))
	}
	return asBytes(l.readStrings(ctx, args))
}

// DrainPages frees pages, and tells the workers which one is needed next.
func (l *Ledger) DrainPages(ctx context.Context, ref Ref, ids []PageID, next PageID) error {
	args := []any{next.Shard, next.Page}
	for _, id := range ids {
		args = append(args, id.field())
	}
	return l.do(ctx, drainPagesScript, ref, args...)
}

// LocatePage returns the page that holds a row of a shard, or else its last one, and that page's first row.
func (l *Ledger) LocatePage(ctx context.Context, ref Ref, shard, row int) (page, firstRow int, err error) {
	stored, err := l.ShardProgress(ctx, ref, shard)
	sort.Search(stored.Pages, func(candidate int) bool {
		if err != nil {
			return true
		}
		var values []string
		values, err = l.readFields(ctx, ref, []string{PageID{shard, candidate}.field()})
		if err != nil || number(values[0]) > row {
			return true
		}
		page, firstRow = candidate, number(values[0])
		return false
	})
	return page, firstRow, err
}

// InvalidPages returns the first committed pages that have invalid rows.
func (l *Ledger) InvalidPages(ctx context.Context, ref Ref, limit int) ([]PageID, error) {
	fields, err := l.conn.ZRange(ctx, ref.key("invalid"), 0, int64(limit-1)).Result()
	ids := make([]PageID, len(fields))
	for i, field := range fields {
		ids[i] = parsePageID(field, ".")
	}
	return ids, err
}
