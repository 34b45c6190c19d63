package enqueue_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/grid/gridfile"
	"github.com/snakeq/snakeq/internal/embedded"
	"github.com/snakeq/snakeq/worker"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func printRows(rows []enqueue.Row) error {
	for _, row := range rows {
		fmt.Println(row.ID, row.Outcome, row.Moves)
	}
	return nil
}

func Example() {
	// The example brings its own store and worker. A program would name its
	// server, as in enqueue.Redis{URL: "localhost:6379"}.
	ctx, stopWorker := context.WithCancel(context.Background())
	redis, stopStore, err := embedded.Start()
	check(err)
	defer stopStore()
	defer stopWorker()
	go func() { _ = worker.Run(ctx, worker.Options{Redis: redis}) }()

	client, err := enqueue.Connect(ctx, enqueue.Options{Redis: redis})
	check(err)
	defer client.Close()

	input, err := gridfile.Open([]string{"-"}, gridfile.Options{Stdin: strings.NewReader(`
		{"id": "open", "grid": [[0,0,0], [0,0,0]]}
		{"id": "shut", "grid": [[0,0,1], [1,0,0]]}`)})
	check(err)
	batch, err := client.Open(ctx, enqueue.BatchOptions{})
	check(err)
	check(batch.Submit(ctx, input.All()))

	check(client.Results(ctx, batch.ID(), enqueue.ResultsOptions{Wait: true}, printRows))
	// Output:
	// open solved 2
	// shut no_route -1
}

func ExampleShare() {
	// The example brings its own store and worker. Each worker of a fleet names
	// the folder in which it finds the same files.
	ctx, stopWorker := context.WithCancel(context.Background())
	redis, stopStore, err := embedded.Start()
	check(err)
	defer stopStore()
	defer stopWorker()
	go func() { _ = worker.Run(ctx, worker.Options{Redis: redis, DataRoot: "../examples"}) }()

	client, err := enqueue.Connect(ctx, enqueue.Options{Redis: redis})
	check(err)
	defer client.Close()

	input, err := gridfile.Open([]string{"../examples/cases.jsonl"}, gridfile.Options{})
	check(err)
	shared, err := enqueue.Share(input, enqueue.ShareOptions{DataRoot: "../examples"})
	check(err)
	batch, err := client.Open(ctx, enqueue.BatchOptions{Shared: shared})
	check(err)
	check(batch.SubmitShared(ctx))
	check(client.Results(ctx, batch.ID(), enqueue.ResultsOptions{Wait: true}, printRows))
	// Output:
	// open solved 3
	// shaft solved 7
	// walled-off no_route -1
}

func ExampleSolve() {
	input, err := gridfile.Open([]string{"../examples/cases.jsonl"}, gridfile.Options{})
	check(err)
	check(enqueue.Solve(context.Background(), input, enqueue.SolveOptions{}, printRows))
	// Output:
	// open solved 3
	// shaft solved 7
	// walled-off no_route -1
}
