package worker_test

import (
	"context"
	"fmt"
	"log"
	"slices"

	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/grid/gridfile"
	"github.com/snakeq/snakeq/internal/embedded"
	"github.com/snakeq/snakeq/solver"
	"github.com/snakeq/snakeq/worker"
)

func ExampleRun() {
	// The example brings its own store. A program would name its server, as in
	// worker.Redis{URL: "localhost:6379"}, and end ctx on a signal.
	redis, stopStore := storeWithOneGrid()
	defer stopStore()
	ctx, stop := context.WithCancel(context.Background())
	defer stop()

	err := worker.Run(ctx, worker.Options{
		Redis: redis,
		OnChunk: func(c worker.Chunk) {
			fmt.Println("solved:", c.Outcomes[solver.Solved])
			stop()
		},
	})
	fmt.Println("error:", err)
	// Output:
	// solved: 1
	// error: <nil>
}

func storeWithOneGrid() (worker.Redis, func()) {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	ctx := context.Background()
	redis, stop, err := embedded.Start()
	check(err)
	client, err := enqueue.Connect(ctx, enqueue.Options{Redis: redis})
	check(err)
	defer client.Close()
	g, err := grid.FromCells([][]int{{0, 0}, {0, 0}})
	check(err)
	batch, err := client.Open(ctx, enqueue.BatchOptions{})
	check(err)
	check(batch.Submit(ctx, slices.Values([]gridfile.Record{{Grid: g}})))
	return redis, stop
}
