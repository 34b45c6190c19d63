package embedded_test

import (
	"slices"
	"testing"

	"github.com/snakeq/snakeq/embedded"
	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/grid/gridfile"
	"github.com/snakeq/snakeq/internal/gen/seeded"
	"github.com/snakeq/snakeq/test/testenv"
)

func TestAFullCacheGrowsAgainOnceItIsCleared(t *testing.T) {
	settings, stop, err := embedded.Start()
	testenv.Check(t, err)
	defer stop()
	client := testenv.Must(enqueue.Connect(t.Context(), enqueue.Options{Redis: settings}))
	defer client.Close()
	source := seeded.New(1)
	// cache answers so many new grids, and returns how many entries there then are.
	cache := func(grids int) int {
		records := make([]gridfile.Record, grids)
		for i := range records {
			records[i].Grid = source.Random(10, 10, 0.3)
		}
		testenv.Must(client.Answer(t.Context(), slices.Values(records), enqueue.AnswerOptions{}, func([]enqueue.Row) error { return nil }))
		return testenv.Must(client.CacheStats(t.Context())).Entries
	}
	if full := cache(30_000); cache(10) != full {
		t.Fatalf("the cache grows beyond %d entries", full)
	}
	testenv.Must(client.ClearCache(t.Context()))
	if got := cache(10); got != 10 {
		t.Errorf("the cache has %d entries, want 10", got)
	}
}
