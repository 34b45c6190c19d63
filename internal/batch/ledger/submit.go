package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/snakeq/snakeq/internal/batch/redisconn"
	"github.com/snakeq/snakeq/internal/batch/task"
)

// Create makes a batch unless one has that name, and returns the one that does.
func (l *Ledger) Create(ctx context.Context, ref Ref, p Params, enqueuer string) (*Batch, error) {
	args := p.fields()
	args["gen"], args["enqueuer"] = ref.Generation, enqueuer
	generation, err := createScript().Run(ctx, l.conn, []string{ref.Record()}, args).Text()
	if err != nil && !redisconn.IsWrongType(err) {
		return nil, err
	}
	b, err := l.Reread(ctx, Ref{ref.Name, generation})
	if errors.Is(err, ErrUnreadable) {
		b, err = l.Batch(ctx, ref.Name)
	}
	if err != nil {
		return nil, err
	}
	return b, l.enlist(ctx, b)
}

// Heartbeat tells that an enqueuer is alive.
func (l *Ledger) Heartbeat(ctx context.Context, ref Ref, enqueuer string) error {
	return l.do(ctx, heartbeatScript, ref, redisconn.Args{"enqueuer": enqueuer, "is_alive": true})
}

// Leave tells that an enqueuer has stopped.
func (l *Ledger) Leave(ctx context.Context, ref Ref, enqueuer string) error {
	return l.do(ctx, heartbeatScript, ref, redisconn.Args{"enqueuer": enqueuer, "is_alive": false})
}

// Admit records consecutive tasks as waiting and stores their input, or checks them against those on record.
func (l *Ledger) Admit(ctx context.Context, b *Batch, tasks []task.Packed) error {
	sendsInput := func(n int) bool { return n >= b.Tasks || b.Failures[n] != "" }
	for {
		missing, err := l.admit(ctx, b, tasks, sendsInput)
		if err != nil || len(missing) == 0 {
			return err
		}
		sendsInput = func(n int) bool { return slices.Contains(missing, strconv.Itoa(n)) }
	}
}

// admit sends input beside the script, in one transaction, and never through it or through
// asynq's: Lua costs Redis several times what SET and GET do. It returns the tasks that lack theirs.
func (l *Ledger) admit(ctx context.Context, b *Batch, tasks []task.Packed, sendsInput func(n int) bool) ([]string, error) {
	// A failover may have lost the listing, and then nobody would sweep the batch. It lies in
	// another slot, so it goes beside the transaction: a sharded server may look like a single one.
	enlisted := make(chan error, 1)
	go func() { enlisted <- l.enlist(ctx, b) }()
	tx := l.conn.TxPipeline()
	var lines strings.Builder
	var offered []string
	for _, t := range tasks {
		words := counters{"grids": t.Count, "bytes": len(t.Data), "payload": len(t.Payload), "owed": t.RowsSize, "input": int(t.InputBytes)}
		fmt.Fprintln(&lines, t.Digest, max(t.Last, t.Number), words)
		if sendsInput(t.Number) {
			key := b.input(t.Number) + ":new"
			tx.Set(ctx, key, t.Data, 0)
			offered = append(offered, key)
		}
	}
	args := b.withGeneration(redisconn.Args{"first": tasks[0].Number, "tasks": lines.String()})
	admit := admitScript().Eval(ctx, tx, b.ScriptKeys(), args) // by its text, since NOSCRIPT could not be retried here
	if len(offered) > 0 {
		tx.Unlink(ctx, offered...)
	}
	_, err := tx.Exec(ctx)
	if err := cmp.Or(err, <-enlisted); err != nil {
		return nil, err
	}
	return results(admit)
}

// Seal ends a batch's input, once all its tasks have been admitted.
func (l *Ledger) Seal(ctx context.Context, ref Ref, tasks int) error {
	return l.do(ctx, sealScript, ref, redisconn.Args{"tasks": tasks})
}
