package report

import (
	"strings"
	"testing"
	"time"

	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/internal/output/record"
	"github.com/snakeq/snakeq/test/testenv"
)

func TestTablesFitEightyColumnsWithTheNameFirst(t *testing.T) {
	ago := func(d time.Duration) time.Time { return time.Now().Add(-d) }
	var out strings.Builder
	to := record.Target{Out: &out, Format: record.Table, Width: 80}
	testenv.Check(t, WriteStatuses(to,
		enqueue.Status{
			Batch: "20261229-120000-k3x9qa", State: enqueue.Running, Priority: enqueue.Low, Created: ago(5 * time.Minute),
			Total: 24_000, Done: 24_000, Shared: true, Bytes: 700 << 20, BytesRead: 350 << 20, TimeLeft: 4 * time.Minute, SlowedBy: "reading",
		},
		enqueue.Status{Batch: "small", State: enqueue.Running, Created: ago(3 * time.Hour), Total: 100, Behind: "urgent"},
	))
	task := enqueue.Task{
		Worker: "abcdefgh", Batch: "20261229-120000-k3x9qa", Attempt: 2, Started: ago(5 * time.Minute), Phase: "waiting for Redis",
		Files: "mazes/train/part-00017.jsonl.gz", Bytes: 40 << 20, BytesRead: 10 << 20,
	}
	testenv.Check(t, WriteWorkers(to, []Worker{{
		enqueue.Worker{ID: "abcdefgh", Host: "w1", PID: 7, Concurrency: 8, FileSlots: 2, Active: 1, Grids: 1_200_000, Started: ago(72 * time.Hour), HasDataRoot: true},
		[]enqueue.Task{task},
	}}))
	const want = `BATCH                   STATE    PROGRESS         GRIDS   AGE  TIME
20261229-120000-k3x9qa  running  50% of 700.0 MB  24,000  5m   4m0s left
  note: reading sets the pace; low priority
small                   running  0% of 100        0       3h
  note: behind urgent
WORKER    HOST  PID  TASKS   GRIDS      AGE  ROOTS
abcdefgh  w1    7    1 of 8  1,200,000  3d   data

BATCH                   WORKER    PROGRESS        ATTEMPT  AGE
20261229-120000-k3x9qa  abcdefgh  25% of 40.0 MB  2        5m
  phase: waiting for Redis
  input: mazes/train/part-00017.jsonl.gz
`
	if out.String() != want {
		t.Errorf("got\n%s", out.String())
	}
}
