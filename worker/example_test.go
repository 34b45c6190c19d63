package worker_test

import (
	"context"
	"fmt"
	"log"

	"github.com/snakeq/snakeq/embedded"
	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/solver"
	"github.com/snakeq/snakeq/worker"
)

// The example brings its own store, with one grid in it. A program would name its server, as in
// worker.Redis{URL: "localhost:6379"}, and end the context on a signal.
func ExampleRun() {
	ctx := context.Background()
	redis, stopStore, err := embedded.Start()
	if err != nil {
		log.Panic(err)
	}
	defer stopStore()
	client, err := enqueue.Connect(ctx, enqueue.Options{Redis: redis})
	if err != nil {
		log.Panic(err)
	}
	defer client.Close()
	g, err := grid.FromCells([][]int{{0, 0}, {0, 0}})
	if err != nil {
		log.Panic(err)
	}
	batch, err := client.Open(ctx, enqueue.BatchOptions{})
	if err != nil {
		log.Panic(err)
	}
	err = batch.SubmitGrids(ctx, g)
	if err != nil {
		log.Panic(err)
	}

	working, stop := context.WithCancel(ctx)
	defer stop()
	err = worker.Run(working, worker.Options{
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
