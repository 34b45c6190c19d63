package store

import (
	"context"
	"errors"
	"math/bits"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/snakeq/snakeq/internal/task"
	"github.com/snakeq/snakeq/solver"
)

// ARGV: the chunk, its digest, its rows, whether some are invalid, then counters and their steps.
// Returns 'first' if this call made the commit.
//
// The digest keeps out a task whose admission a failover lost. The first write is
// a delete, after which Redis lets a script write even when it is full.
var commitScript = ledgerScript(`
if get('cancelled') then return {'cancelled'} end
local chunk = ARGV[2]
local entry = redis.call('HGET', open, chunk)
if not entry or string.sub(redis.call('HGET', digests, chunk) or '', 1, #ARGV[3]) ~= ARGV[3] then return {'ok'} end
redis.call('HDEL', open, chunk)
redis.call('DEL', data(chunk))
redis.call('HDEL', meta, 'failed:' .. chunk)
redis.call('HSET', rows, chunk, ARGV[4])
if ARGV[5] == '1' then redis.call('ZADD', invalid, chunk, chunk) end
for i = 6, #ARGV, 2 do add(ARGV[i], ARGV[i + 1]) end
add('committed', 1)
add('backlog', '-' .. string.match(entry, '^%d+ %d+ (%d+)'))
if count('chunks') == count('committed') then settle() end
return {'ok', 'first'}`)

// A Tally counts the rows of one chunk.
type Tally struct {
	Outcomes        [len(task.Outcomes)]int
	Cached, Invalid int
	rotations       map[int]int
}

// Count tallies a chunk.
func Count(h task.Header, answers []task.Answer) Tally {
	t := Tally{Invalid: h.Count - len(answers), rotations: map[int]int{}}
	for i := range answers {
		a := &answers[i]
		t.Outcomes[slices.Index(task.Outcomes[:], a.Outcome)]++
		if a.Cached {
			t.Cached++
		}
		if a.Outcome == solver.Solved {
			least, _ := RotationBucket(a.Rotations())
			t.rotations[least]++
		}
	}
	return t
}

// RotationBucket returns the range that n is counted in. Rotations come in pairs:
// below 16 each even number has a bucket, and then each power of two.
func RotationBucket(n int) (least, most int) {
	if n < 16 {
		return n, n
	}
	least = 1 << (bits.Len(uint(n)) - 1)
	return least, 2*least - 2
}

// Commit stores a chunk's rows and moves the counters, exactly once. It reports
// whether this call did. A batch that is gone or cancelled takes nothing.
func (s *Store) Commit(ctx context.Context, h task.Header, rows []byte, t Tally) (bool, error) {
	args := []any{h.Number, h.Digest, rows, t.Invalid > 0, "done", h.Count, "cached", t.Cached, "invalid", t.Invalid}
	for i, n := range t.Outcomes {
		args = append(args, "outcome:"+string(task.Outcomes[i]), n)
	}
	for least, n := range t.rotations {
		args = append(args, "rotations:"+strconv.Itoa(least), n)
	}
	reply, err := s.run(ctx, commitScript, Ref{h.Batch, h.Generation}, args...)
	if errors.Is(err, ErrUnknown) || errors.Is(err, ErrCancelled) {
		return false, nil
	}
	return len(reply) > 0, err
}

// Rows reads the rows of some chunks. Those that are not committed are left out.
func (s *Store) Rows(ctx context.Context, ref Ref, chunks []int) (map[int][]byte, error) {
	args := []any{"hmget", ref.key("rows")}
	for _, chunk := range chunks {
		args = append(args, chunk)
	}
	cmd := redis.NewStringSliceCmd(ctx, args...)
	err := s.rdb.Process(ctx, cmd)
	rows := map[int][]byte{}
	for i, data := range cmd.Val() {
		if data != "" {
			rows[chunks[i]] = []byte(data)
		}
	}
	return rows, err
}

// DropRows frees the rows of one chunk, which stays committed.
func (s *Store) DropRows(ctx context.Context, ref Ref, chunk int) error {
	return s.rdb.HDel(ctx, ref.key("rows"), strconv.Itoa(chunk)).Err()
}

// FirstRow returns the place in its batch of a chunk's first row.
func (s *Store) FirstRow(ctx context.Context, ref Ref, chunk int) (int, error) {
	value, err := s.rdb.HGet(ctx, ref.key("digests"), strconv.Itoa(chunk)).Result()
	_, first, _ := strings.Cut(value, " ")
	return int(number(first)), err
}

// ChunkOf returns the chunk that holds a row, or the last one.
func (s *Store) ChunkOf(ctx context.Context, b *Batch, row int) (chunk int, err error) {
	after := sort.Search(b.Chunks, func(chunk int) bool {
		if err != nil {
			return true
		}
		var first int
		first, err = s.FirstRow(ctx, b.Ref, chunk)
		return first > row
	})
	return max(after-1, 0), err
}

// InvalidChunks returns the first committed chunks that have invalid rows.
func (s *Store) InvalidChunks(ctx context.Context, ref Ref, limit int) ([]int, error) {
	var chunks []int
	err := s.rdb.ZRange(ctx, ref.key("invalid"), 0, int64(limit-1)).ScanSlice(&chunks)
	return chunks, err
}
