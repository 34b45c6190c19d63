package ledger

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// checkAgainst fails a batch whose counters disagree with each other, or with how
// many open chunks, digests and commits of pages it has. Nothing would ever finish such a batch.
func (b *Batch) checkAgainst(open, digests, commits int) {
	counted := b.Invalid
	for _, n := range b.Outcomes {
		counted += n
	}
	var how string
	switch {
	case open != b.Open():
		how = fmt.Sprintf("of %d chunks, %d are committed and %d are open", b.Chunks, b.Committed, open)
	case digests != b.Chunks && b.State != Done: // a finished batch can do without them
		how = fmt.Sprintf("%d chunks have %d digests", b.Chunks, digests)
	case commits != b.Commits:
		how = fmt.Sprintf("%d pages were stored, and %d counted", commits, b.Commits)
	case counted != b.Done:
		how = fmt.Sprintf("%d grids are done, but %d have an outcome", b.Done, counted)
	case open == 0 && b.Done != b.Total:
		how = fmt.Sprintf("every chunk is committed, but %d of %d grids are done", b.Done, b.Total)
	default:
		return
	}
	b.State = Failed
	b.Damage = "its ledger disagrees with itself, as after a torn write: " + how
}

const lostChunk = "Redis lost its record"

// Repair makes a damaged batch agree with the rows that it has. A chunk that was
// neither open nor committed becomes a failed one, which Revive or a resume can run.
func (l *Ledger) Repair(ctx context.Context, b *Batch) error {
	// A chunk's rows never change, so a try that a worker got in the way of need not count them again.
	tallies := map[int]counters{}
	for {
		pipe := l.conn.Pipeline()
		enlist(ctx, pipe, b)
		commits := pipe.HMGet(ctx, b.key("rows"), "commits")
		digests, fields := pipe.HKeys(ctx, b.key("digests")), pipe.HKeys(ctx, b.key("rows"))
		if _, err := pipe.Exec(ctx); err != nil {
			return err
		}
		chunks := countFromZero(digests.Val())
		var sum counters
		var err error
		switch b.Format {
		case Shared:
			sum, err = l.sumOfTallies(ctx, b, chunks, ":tally")
		case Written:
			sum, err = l.sumOfTallies(ctx, b, chunks, "")
		default:
			sum, err = l.sumOfChunks(ctx, b, chunks, fields.Val(), tallies)
		}
		if err != nil {
			return err
		}
		changed, err := l.run(ctx, repairScript, b.Ref, len(digests.Val()), len(fields.Val()), chunks, sum.String(), lostChunk, firstText(commits))
		if err != nil || len(changed) == 0 {
			return err
		}
	}
}

// sumOfTallies reads each from the field that has its shard's number and a suffix.
func (l *Ledger) sumOfTallies(ctx context.Context, b *Batch, shards int, suffix string) (counters, error) {
	fields := []string{"none"} // HMGET needs one
	for shard := range shards {
		fields = append(fields, strconv.Itoa(shard)+suffix)
	}
	tallies, err := l.readFields(ctx, b.Ref, fields)
	sum := counters{}
	for _, counts := range tallies {
		sum.add(parseCounters(counts))
	}
	return sum, err
}

func (l *Ledger) sumOfChunks(ctx context.Context, b *Batch, chunks int, fields []string, known map[int]counters) (counters, error) {
	sum := counters{}
	for _, field := range fields {
		name, _, _ := strings.Cut(field, ":")
		chunk := number(name)
		if chunk >= chunks {
			continue
		}
		if known[chunk] == nil {
			counts, err := l.recount(ctx, b, chunk)
			if err != nil {
				return nil, err
			}
			known[chunk] = counts
		}
		sum.add(known[chunk])
	}
	return sum, nil
}

// countFromZero returns how many of the numbers 0, 1, 2... are there before one is missing.
func countFromZero(fields []string) int {
	numbers := make([]int, len(fields))
	for i, field := range fields {
		numbers[i] = number(field)
	}
	slices.Sort(numbers)
	for i, n := range numbers {
		if n != i {
			return i
		}
	}
	return len(numbers)
}

// recount returns the counts of a committed chunk.
func (l *Ledger) recount(ctx context.Context, b *Batch, chunk int) (counters, error) {
	field := strconv.Itoa(chunk)
	values, err := l.readFields(ctx, b.Ref, []string{field, field + ":tally"})
	if err != nil {
		return nil, err
	}
	if values[0] == "" {
		return parseCounters(values[1]), nil
	}
	counts, err := countStored([]byte(values[0]))
	if err != nil {
		return nil, fmt.Errorf("chunk %d: %w", chunk, err)
	}
	if counts.Invalid > 0 {
		err = l.markInvalid(ctx, b.Ref, chunk)
	}
	return countersOf(counts), err
}
