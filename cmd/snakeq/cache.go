package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/snakeq/snakeq/internal/report"
	"github.com/snakeq/snakeq/internal/store"
)

func (a *app) cacheCommand() *cobra.Command {
	command := func(name, short string, action func(context.Context, *store.Store) error) *cobra.Command {
		return withKeys(&cobra.Command{
			Use: name, Short: short, Example: "  snakeq cache " + name, Args: takes(0, 0),
			RunE: func(cmd *cobra.Command, _ []string) error {
				return a.withStore(cmd.Context(), func(st *store.Store) error { return action(cmd.Context(), st) })
			},
		}, formatKeys)
	}
	cache := &cobra.Command{
		Use: "cache stats|clear", Short: "Count or clear the cached answers", Example: "  snakeq cache stats",
		RunE: func(*cobra.Command, []string) error { return usagef("usage: snakeq cache stats|clear") },
	}
	cache.AddCommand(
		command("stats", "Count the cached answers, and show Redis's memory", a.cacheStats),
		command("clear", "Delete the cached answers; batches keep their rows", a.cacheClear))
	return cache
}

func (a *app) cacheStats(ctx context.Context, st *store.Store) error {
	entries, err := st.CountCache(ctx)
	if err != nil {
		return err
	}
	memory, err := st.Memory(ctx)
	if err != nil {
		return err
	}
	w := report.New(a.console, a.format(), "entries", "redis_used_bytes", "redis_limit_bytes")
	w.Int(entries)
	w.IntIf(memory.Used > 0, int(memory.Used))
	w.IntIf(memory.Limit > 0, int(memory.Limit))
	w.End()
	return w.Flush()
}

func (a *app) cacheClear(ctx context.Context, st *store.Store) error {
	removed, err := st.ClearCache(ctx)
	if err != nil {
		return err
	}
	w := report.New(a.console, a.format(), "removed")
	w.Int(removed)
	w.End()
	return w.Flush()
}
