package enqueue_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/snakeq/snakeq/embedded"
	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/grid/gridfile"
	"github.com/snakeq/snakeq/worker"
)

// Grids from memory, to rows as the commands print them. The example brings its own store and
// worker. A program would name its server, as in enqueue.Redis{URL: "localhost:6379"}.
func Example() {
	ctx := context.Background()
	redis, stopStore, err := embedded.Start()
	if err != nil {
		log.Panic(err)
	}
	defer stopStore()
	working, stopWorker := context.WithCancel(ctx)
	defer stopWorker()
	go func() { _ = worker.Run(working, worker.Options{Redis: redis}) }()
	client, err := enqueue.Connect(ctx, enqueue.Options{Redis: redis})
	if err != nil {
		log.Panic(err)
	}
	defer client.Close()

	g, err := grid.FromCells([][]int{{0, 0, 0}, {0, 0, 0}})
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

	out := json.NewEncoder(os.Stdout)
	err = client.Results(ctx, batch.ID(), enqueue.ResultsOptions{Wait: true}, func(rows []enqueue.Row) error {
		for _, row := range rows {
			if err := out.Encode(row); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		log.Panic(err)
	}
	// Output:
	// {"source":"memory","index":0,"hash":"65e2cdf9558f2a4ef10519e8e5db48c700268bd753aac4c11e4376579a2580e4","rows":2,"cols":3,"outcome":"solved","moves":2,"cached":false}
}

// Any io.Reader can be submitted, in any input format. gridfile.Open does the same for files, folders and URLs.
func ExampleBatch_Submit() {
	ctx := context.Background()
	redis, stopStore, err := embedded.Start()
	if err != nil {
		log.Panic(err)
	}
	defer stopStore()
	working, stopWorker := context.WithCancel(ctx)
	defer stopWorker()
	go func() { _ = worker.Run(working, worker.Options{Redis: redis}) }()
	client, err := enqueue.Connect(ctx, enqueue.Options{Redis: redis})
	if err != nil {
		log.Panic(err)
	}
	defer client.Close()

	text := strings.NewReader(`
		{"id": "open", "grid": [[0,0,0], [0,0,0]]}
		{"id": "shut", "grid": [[0,0,1], [1,0,0]]}`)
	input, err := gridfile.OpenReader("cases.jsonl", text, gridfile.Options{})
	if err != nil {
		log.Panic(err)
	}
	batch, err := client.Open(ctx, enqueue.BatchOptions{})
	if err != nil {
		log.Panic(err)
	}
	err = batch.Submit(ctx, input.All())
	if err != nil {
		log.Panic(err)
	}

	err = client.Results(ctx, batch.ID(), enqueue.ResultsOptions{Wait: true}, func(rows []enqueue.Row) error {
		for _, row := range rows {
			fmt.Println(row.Index, row.ID, row.Outcome, row.Moves)
		}
		return nil
	})
	if err != nil {
		log.Panic(err)
	}
	// Output:
	// 0 open solved 2
	// 1 shut no_route -1
}

// A producer that fails leaves the batch interrupted, and the next submission resumes it.
func ExampleBatch_SubmitFunc() {
	ctx := context.Background()
	redis, stopStore, err := embedded.Start()
	if err != nil {
		log.Panic(err)
	}
	defer stopStore()
	working, stopWorker := context.WithCancel(ctx)
	defer stopWorker()
	go func() { _ = worker.Run(working, worker.Options{Redis: redis}) }()
	client, err := enqueue.Connect(ctx, enqueue.Options{Redis: redis})
	if err != nil {
		log.Panic(err)
	}
	defer client.Close()
	batch, err := client.Open(ctx, enqueue.BatchOptions{})
	if err != nil {
		log.Panic(err)
	}

	failure := errors.New("the database went away")
	produce := func(add func(gridfile.Record) error) error {
		for side := 2; side <= 4; side++ {
			if side == 4 && failure != nil {
				return failure
			}
			g, err := grid.FromBits(side, side, make([]byte, side))
			if err != nil {
				return err
			}
			if err := add(gridfile.Record{ID: fmt.Sprint("empty-", side), Grid: g}); err != nil {
				return err
			}
		}
		return nil
	}
	err = batch.SubmitFunc(ctx, produce)
	fmt.Println(errors.Is(err, failure), errors.Is(err, enqueue.ErrNeedsResume))

	failure = nil
	err = batch.SubmitFunc(ctx, produce)
	if err != nil {
		log.Panic(err)
	}
	err = client.Results(ctx, batch.ID(), enqueue.ResultsOptions{Wait: true}, func(rows []enqueue.Row) error {
		for _, row := range rows {
			fmt.Println(row.Index, row.ID, row.Moves)
		}
		return nil
	})
	if err != nil {
		log.Panic(err)
	}
	// Output:
	// true true
	// 0 empty-2 1
	// 1 empty-3 3
	// 2 empty-4 5
}

// Workers read a shared batch's files for themselves. Each names the folder in which it finds them.
func ExampleShare() {
	folder, err := os.MkdirTemp("", "grids")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(folder)
	err = os.WriteFile(filepath.Join(folder, "floor.csv"), []byte("0,0,1\n0,0,0\n0,0,0\n"), 0o600)
	if err != nil {
		log.Panic(err)
	}

	ctx := context.Background()
	redis, stopStore, err := embedded.Start()
	if err != nil {
		log.Panic(err)
	}
	defer stopStore()
	working, stopWorker := context.WithCancel(ctx)
	defer stopWorker()
	go func() { _ = worker.Run(working, worker.Options{Redis: redis, DataRoot: folder}) }()
	client, err := enqueue.Connect(ctx, enqueue.Options{Redis: redis})
	if err != nil {
		log.Panic(err)
	}
	defer client.Close()

	input, err := gridfile.Open([]string{folder}, gridfile.Options{})
	if err != nil {
		log.Panic(err)
	}
	shared, err := enqueue.Share(input, enqueue.ShareOptions{DataRoot: folder})
	if err != nil {
		log.Panic(err)
	}
	batch, err := client.Open(ctx, enqueue.BatchOptions{Shared: shared})
	if err != nil {
		log.Panic(err)
	}
	err = batch.SubmitShared(ctx)
	if err != nil {
		log.Panic(err)
	}
	err = client.Results(ctx, batch.ID(), enqueue.ResultsOptions{Wait: true}, func(rows []enqueue.Row) error {
		for _, row := range rows {
			fmt.Println(filepath.Base(row.Source), row.Outcome, row.Moves)
		}
		return nil
	})
	if err != nil {
		log.Panic(err)
	}
	// Output: floor.csv solved 3
}

// Solve needs neither a store nor a worker.
func ExampleSolve() {
	input, err := gridfile.OpenReader("drawing.txt", strings.NewReader("..#\n...\n...\n"), gridfile.Options{})
	if err != nil {
		log.Panic(err)
	}
	err = enqueue.Solve(context.Background(), input, enqueue.SolveOptions{}, func(rows []enqueue.Row) error {
		for _, row := range rows {
			fmt.Println(row.Source, row.Outcome, row.Moves)
		}
		return nil
	})
	if err != nil {
		log.Panic(err)
	}
	// Output: drawing.txt solved 3
}

// A dataset is labelled on the fleet: workers read its files, and write one output for each. Run would do the same in this process.
func ExampleLabelJob() {
	ctx := context.Background()
	root, err := os.MkdirTemp("", "dataset")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(root)
	input, labelled := filepath.Join(root, "mazes.csv"), filepath.Join(root, "labelled")
	err = os.WriteFile(input, []byte("name,maze\nopen,\"[[0,0,0],[0,0,0]]\"\n"), 0o666)
	if err != nil {
		log.Panic(err)
	}

	redis, stopStore, err := embedded.Start()
	if err != nil {
		log.Panic(err)
	}
	defer stopStore()
	working, stopWorker := context.WithCancel(ctx)
	defer stopWorker()
	go func() { _ = worker.Run(working, worker.Options{Redis: redis, DataRoot: root, OutputRoot: root}) }()
	client, err := enqueue.Connect(ctx, enqueue.Options{Redis: redis})
	if err != nil {
		log.Panic(err)
	}
	defer client.Close()

	job, err := enqueue.NewLabelJob(ctx, []string{input}, enqueue.LabelOptions{OutputDir: labelled, Fields: []string{"name", "moves"}})
	if err != nil {
		log.Panic(err)
	}
	_, err = job.Submit(ctx, client, enqueue.WrittenOptions{DataRoot: root, OutputRoot: root})
	if err != nil {
		log.Panic(err)
	}
	summary, err := job.Wait(ctx)
	if err != nil {
		log.Panic(err)
	}

	output, err := os.ReadFile(filepath.Join(labelled, "mazes.csv"))
	if err != nil {
		log.Panic(err)
	}
	fmt.Printf("%d file, %d solved\n%s", summary.Files, summary.Counts.Solved, output)
	// Output:
	// 1 file, 1 solved
	// name,moves
	// open,2
}
