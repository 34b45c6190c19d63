//go:build full

package bench

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/hibiken/asynq"
	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"github.com/snakeq/snakeq/test/oracle"
	"github.com/snakeq/snakeq/test/testenv"
)

// plainPipeline is the baseline, on the first count grids: one asynq task per JSON
// line, SHA-256 of the line, GET, encoding/json, plain BFS, SET. It returns grids a second.
func plainPipeline(b *testing.B, d *testenv.Dataset, count int) float64 {
	r := testenv.StartRedis(b)
	defer r.Kill()
	key := func(line []byte) string { return fmt.Sprintf("%x", sha256.Sum256(line)) }
	var left sync.WaitGroup
	left.Add(count)
	searches := sync.Pool{New: func() any { return new(oracle.BFS) }}
	server := asynq.NewServerFromRedisClient(r.Client, asynq.Config{Concurrency: 8, TaskCheckInterval: 10 * time.Millisecond, LogLevel: asynq.FatalLevel})
	testenv.Check(b, server.Start(asynq.HandlerFunc(func(ctx context.Context, t *asynq.Task) error {
		defer left.Done()
		k := key(t.Payload())
		if err := r.Client.Get(ctx, k).Err(); !errors.Is(err, redis.Nil) {
			return err
		}
		var cells [][]int
		if err := json.Unmarshal(t.Payload(), &cells); err != nil {
			return err
		}
		board := oracle.Board{Rows: len(cells), Cols: len(cells[0]), Walls: make([]bool, 0, len(cells)*len(cells[0]))}
		for _, row := range cells {
			for _, cell := range row {
				board.Walls = append(board.Walls, cell == 1)
			}
		}
		bfs := searches.Get().(*oracle.BFS)
		defer searches.Put(bfs)
		return r.Client.Set(ctx, k, bfs.Moves(board), 0).Err()
	})))
	defer server.Shutdown()

	start := time.Now()
	client := asynq.NewClientFromRedisClient(r.Client)
	var senders errgroup.Group
	senders.SetLimit(4)
	eachLine(b, d.Path, count, func(_ int, line []byte) {
		senders.Go(func() error {
			_, err := client.Enqueue(asynq.NewTask("grid", line))
			return err
		})
	})
	testenv.Check(b, senders.Wait())
	left.Wait()
	took := time.Since(start)

	eachLine(b, d.Path, count, func(i int, line []byte) {
		if got, err := r.Client.Get(b.Context(), key(line)).Int(); err != nil || got != d.Moves[i] {
			b.Fatalf("the baseline gave %d for grid %d, want %d (%v)", got, i, d.Moves[i], err)
		}
	})
	return float64(count) / took.Seconds()
}

func eachLine(b *testing.B, path string, count int, visit func(int, []byte)) {
	f, err := os.Open(path)
	testenv.Check(b, err)
	defer f.Close()
	in := bufio.NewReaderSize(f, 1<<20)
	for i := range count {
		line, err := in.ReadBytes('\n')
		testenv.Check(b, err)
		visit(i, line)
	}
}
