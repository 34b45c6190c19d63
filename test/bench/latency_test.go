//go:build full

package bench

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/grid/gridfile"
	"github.com/snakeq/snakeq/test/testenv"
)

// BenchmarkOneGrid times one grid from its file to its row, with a worker that has
// gone idle: through a connected client, and as "enqueue" then "results --wait".
func BenchmarkOneGrid(b *testing.B) {
	r, releaseRedis := testenv.StartRedis(b), testenv.StartRedis(b)
	startBinary(b, binaries.Released(b, testenv.LastRelease), "worker", "--redis", releaseRedis.Addr)
	// This worker has the ACL rule of docs/operations.md.
	testenv.Check(b, r.Client.ACLSetUser(b.Context(), "snakeq", strings.Fields("on nopass ~snakeq:* ~asynq:* resetchannels &asynq:* +@all -@dangerous")...).Err())
	startWorker(b, "redis://snakeq:x@"+r.Addr)
	client, err := enqueue.Connect(b.Context(), enqueue.Options{Redis: enqueue.Redis{URL: r.Addr}})
	testenv.Check(b, err)
	defer client.Close()
	var seed uint64
	next := func() *testenv.Dataset {
		seed++
		time.Sleep(250*time.Millisecond + rand.N(20*time.Millisecond))
		return testenv.NewDataset(b, "grid.jsonl", 1, 100, seed)
	}
	medians(b, 31, func(record func(string, float64)) {
		record("client-ms", throughClient(b, client, next()).Seconds()*1000)
		record("start-ms", run(b, "--version").took.Seconds()*1000)

		for unit, binary := range map[string]string{"commands-ms": binaries.Current(b), "release-commands-ms": binaries.Released(b, testenv.LastRelease)} {
			d, addr := next(), r.Addr
			if unit != "commands-ms" {
				addr = releaseRedis.Addr
			}
			first := startBinary(b, binary, "enqueue", "--redis", addr, "--batch", fmt.Sprint(seed), d.Path).wait()
			second := startBinary(b, binary, "results", "--redis", addr, "--wait", fmt.Sprint(seed)).wait()
			record(unit, time.Since(first.start).Seconds()*1000)
			second.verify(b, d)
		}
	})
}

func throughClient(b *testing.B, client *enqueue.Client, d *testenv.Dataset) time.Duration {
	start := time.Now()
	input, err := gridfile.Open([]string{d.Path}, gridfile.Options{})
	testenv.Check(b, err)
	batch, err := client.Open(b.Context(), enqueue.BatchOptions{})
	testenv.Check(b, err)
	testenv.Check(b, batch.Submit(b.Context(), input.All()))
	var got enqueue.Row
	testenv.Check(b, client.Results(b.Context(), batch.ID(), enqueue.ResultsOptions{Wait: true}, func(rows []enqueue.Row) error {
		got = rows[0]
		return nil
	}))
	if got.Moves != d.Moves[0] || got.Hash != d.Hashes[0] {
		b.Fatalf("got %+v, want %d moves", got, d.Moves[0])
	}
	return time.Since(start)
}

// BenchmarkIdle counts what a worker without work asks of Redis.
func BenchmarkIdle(b *testing.B) {
	medians(b, 1, func(record func(string, float64)) {
		r := testenv.StartRedis(b)
		startWorker(b, r.Addr, "--data-root", b.TempDir())
		time.Sleep(time.Second)
		const seconds = 15
		r.Client.ConfigResetStat(b.Context())
		time.Sleep(seconds * time.Second)
		record("scripts/s", float64(r.Scripts(b))/seconds)
	})
}
