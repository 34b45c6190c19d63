package ledger

import (
	"cmp"
	"context"
	"slices"

	"github.com/snakeq/snakeq/internal/batch/task"
)

// Create makes a batch unless one has that name, and returns the one that does.
func (l *Ledger) Create(ctx context.Context, ref Ref, p Params, enqueuer string) (*Batch, error) {
	args := append([]any{enqueuer, "generation", ref.Generation}, p.fields()...)
	generation, err := createScript().Run(ctx, l.conn, []string{ref.meta()}, args...).Text()
	if err != nil && !isWrongType(err) {
		return nil, err
	}
	b, err := l.Reread(ctx, Ref{ref.Name, generation})
	if err != nil {
		return nil, err
	}
	l.queue.Reregister()
	return b, l.enlist(ctx, b)
}

// Heartbeat tells that an enqueuer is alive, and how many chunks it has sent.
func (l *Ledger) Heartbeat(ctx context.Context, ref Ref, enqueuer string, sent int) error {
	return l.do(ctx, heartbeatScript, ref, enqueuer, sent, "alive")
}

// Leave tells that an enqueuer has stopped.
func (l *Ledger) Leave(ctx context.Context, ref Ref, enqueuer string, sent int) error {
	return l.do(ctx, heartbeatScript, ref, enqueuer, sent, "left")
}

// Admit records consecutive chunks and stores their data, or checks them against
// those on record. firstRow is how many rows come before them. It returns the chunks
// that are not committed.
func (l *Ledger) Admit(ctx context.Context, b *Batch, firstRow int, chunks []task.Packed) ([]OpenChunk, error) {
	wanted := make([]bool, len(chunks))
	for i, c := range chunks {
		_, failed := b.Failures[c.Number]
		wanted[i] = failed || c.Number >= b.Chunks
	}
	for {
		entries, err := l.admit(ctx, b, firstRow, chunks, wanted)
		if err != nil {
			return nil, err
		}
		if slices.Contains(entries, "nodata") {
			for i, entry := range entries {
				wanted[i] = entry == "nodata"
			}
			continue
		}
		var open []OpenChunk
		for i, entry := range entries {
			if entry != "" {
				open = append(open, parseOpen(chunks[i].Number, entry))
			}
		}
		return open, nil
	}
}

// admit sends the wanted data beside the script, in one transaction, and never through
// it or through asynq's: Lua costs Redis several times what SET and GET do.
func (l *Ledger) admit(ctx context.Context, b *Batch, firstRow int, chunks []task.Packed, wanted []bool) ([]string, error) {
	// A failover may have lost the entry, and then nobody would sweep the batch. It lies in
	// another slot, so it goes beside the transaction: a sharded server may look like a single one.
	enlisted := make(chan error, 1)
	go func() { enlisted <- l.enlist(ctx, b) }()
	tx := l.conn.TxPipeline()
	args := []any{b.Generation, chunks[0].Number, firstRow}
	var waiting []string
	for i, c := range chunks {
		args = append(args, c.Digest, c.Count, len(c.Data), c.RowsSize, c.InputBytes, c.Last)
		if wanted[i] {
			key := b.data(c.Number) + ":new"
			tx.Set(ctx, key, c.Data, 0)
			waiting = append(waiting, key)
		}
	}
	admit := admitScript().Eval(ctx, tx, b.scriptKeys(), args...) // by its text, since NOSCRIPT could not be retried here
	if len(waiting) > 0 {
		tx.Unlink(ctx, waiting...)
	}
	_, err := tx.Exec(ctx)
	if err := cmp.Or(err, <-enlisted); err != nil {
		return nil, err
	}
	return results(admit)
}

// Seal ends a batch's input, once all its chunks have been sent.
func (l *Ledger) Seal(ctx context.Context, ref Ref, chunks int) error {
	return l.do(ctx, sealScript, ref, chunks)
}
