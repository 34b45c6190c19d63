package ledger

import (
	"context"
	"sort"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/snakeq/snakeq/internal/output/record"
)

// Rows reads the rows of some chunks. It has nil for one that is not committed, or drained.
func (l *Ledger) Rows(ctx context.Context, ref Ref, chunks []int) ([][]byte, error) {
	fields := make([]string, len(chunks))
	for i, chunk := range chunks {
		fields[i] = strconv.Itoa(chunk)
	}
	return asBytes(l.readFields(ctx, ref, fields))
}

// asBytes has nil for a value that is absent.
func asBytes(values []string, err error) ([][]byte, error) {
	rows := make([][]byte, len(values))
	for i, value := range values {
		if value != "" {
			rows[i] = []byte(value)
		}
	}
	return rows, err
}

// readFields reads fields of a batch's hash of rows. One that is absent is empty.
func (l *Ledger) readFields(ctx context.Context, ref Ref, fields []string) ([]string, error) {
	args := []any{"hmget", ref.key("rows")}
	for _, field := range fields {
		args = append(args, field)
	}
	return l.readStrings(ctx, args)
}

func (l *Ledger) readStrings(ctx context.Context, args []any) ([]string, error) {
	cmd := redis.NewStringSliceCmd(ctx, args...)
	err := l.conn.Process(ctx, cmd)
	return cmd.Val(), err
}

// Drain frees the rows of one chunk, which stays committed.
func (l *Ledger) Drain(ctx context.Context, ref Ref, chunk int, counts *record.Counts) error {
	return l.do(ctx, drainScript, ref, chunk, countersOf(counts).String())
}

// Locate returns the chunk that holds a row, or else the last one, and that chunk's first row.
func (l *Ledger) Locate(ctx context.Context, b *Batch, row int) (chunk, firstRow int, err error) {
	sort.Search(b.Chunks, func(candidate int) bool {
		if err != nil {
			return true
		}
		var value string
		value, err = l.conn.HGet(ctx, b.key("digests"), strconv.Itoa(candidate)).Result()
		_, first, _ := strings.Cut(value, " ")
		if number(first) > row {
			return true
		}
		chunk, firstRow = candidate, number(first)
		return false
	})
	return chunk, firstRow, err
}

// InvalidChunks returns the first committed chunks that have invalid rows.
func (l *Ledger) InvalidChunks(ctx context.Context, ref Ref, limit int) ([]int, error) {
	var chunks []int
	err := l.conn.ZRange(ctx, ref.key("invalid"), 0, int64(limit-1)).ScanSlice(&chunks)
	return chunks, err
}

func (l *Ledger) markInvalid(ctx context.Context, ref Ref, chunk int) error {
	return l.conn.ZAdd(ctx, ref.key("invalid"), redis.Z{Score: float64(chunk), Member: chunk}).Err()
}
