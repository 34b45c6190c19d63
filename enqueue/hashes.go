package enqueue

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/batch/cache"
	"github.com/snakeq/snakeq/internal/batch/task"
	"github.com/snakeq/snakeq/internal/output/record"
)

// LookupHashes reads a row from the cache for each hash, which is 12 to 64 hex digits.
// If any is short, that takes one pass over all of Redis's keys. The row of a short hash
// that fits no entry is [NotCached], and of one that fits several [Invalid]; both have an Error.
func (c *Client) LookupHashes(ctx context.Context, hashes []string, opts LookupOptions) ([]Row, error) {
	answers := make([]task.Answer, len(hashes))
	var short []string
	for i, digits := range hashes {
		var err error
		digits = strings.ToLower(digits)
		if answers[i].Hash, err = grid.ParseHash(digits); err == nil {
			continue
		}
		if len(digits) < cache.MinDigits || len(digits) > 64 || strings.Trim(digits, "0123456789abcdef") != "" {
			return nil, fmt.Errorf("%w: %.70q is not 12 to 64 hex digits", ErrOptions, digits)
		}
		short = append(short, digits)
	}
	whole, err := c.cache().Complete(ctx, short)
	if err != nil {
		return nil, err
	}
	for i, digits := range hashes {
		if fits := whole[strings.ToLower(digits)]; len(fits) == 1 {
			answers[i].Hash = fits[0]
		}
	}
	for some := range slices.Chunk(answers, chunkGrids) {
		if err := c.cache().Lookup(ctx, some, opts.Paths); err != nil {
			return nil, err
		}
	}
	rows := make([]Row, len(hashes))
	for i, digits := range hashes {
		switch fits := whole[strings.ToLower(digits)]; {
		case len(digits) == 64 || len(fits) == 1:
			rows[i] = Row(record.NewRow(&task.Label{}, &answers[i]))
		case len(fits) == 0:
			rows[i] = Row{Outcome: NotCached, Error: "no hash in the cache begins with " + digits}
		default:
			rows[i] = Row{Outcome: Invalid, Error: fmt.Sprintf("%d hashes in the cache begin with %s: give more digits", len(fits), digits)}
		}
	}
	return rows, nil
}
