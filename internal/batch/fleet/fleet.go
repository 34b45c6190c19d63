// Package fleet joins the ledger to the queues and the workers. It sends tasks, lists the workers,
// and has one of them sweep for tasks that nothing is going to commit.
package fleet

import (
	"context"

	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/batch/migrate"
	"github.com/snakeq/snakeq/internal/batch/queue"
	"github.com/snakeq/snakeq/internal/batch/redisconn"
	"github.com/snakeq/snakeq/internal/batch/room"
)

// A Fleet is all that one Redis holds. It is safe for concurrent use.
type Fleet struct {
	Ledger *ledger.Ledger
	Gauge  *room.Gauge
	Queue  *queue.Client
	conn   *redisconn.Conn
}

// Open returns the fleet of conn's Redis, once the batches there are in this release's format.
func Open(ctx context.Context, conn *redisconn.Conn) (*Fleet, error) {
	f := &Fleet{Ledger: ledger.New(conn), Queue: queue.New(conn), conn: conn}
	f.Gauge = room.NewGauge(conn, f.Ledger)
	migration := migrate.New(conn)
	f.Ledger.OnUnreadable = migration.Batch
	return f, migration.All(ctx)
}
