package main

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/snakeq/snakeq/internal/batch/redisconn"
	"github.com/snakeq/snakeq/internal/server"
	"github.com/snakeq/snakeq/internal/server/metrics"
	"github.com/snakeq/snakeq/worker"
)

func (a *app) workerCommand() *cobra.Command {
	return withKeys(&cobra.Command{
		Use:   "worker",
		Short: "Solve tasks until SIGINT or SIGTERM",
		Example: `  snakeq worker
  snakeq worker --data-root /mnt/datasets    # also takes shared batches
  snakeq worker --data-root hf://datasets --output-root s3://labelled
  snakeq worker --redis redis.internal:6379 --log-format json --metrics :9090`,
		Args: takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			a.grace.Store(int64(time.Minute))
			return unlessStopped(cmd.Context(), a.work(cmd.Context()))
		},
	}, solveKeys, logKeys, rootKeys, cloudKeys, []string{"metrics"})
}

func (a *app) workerOptions() worker.Options {
	s := a.settings
	return worker.Options{
		Redis: s.Redis, Concurrency: s.Concurrency, CacheTTL: s.CacheTTL, InstanceRole: s.Input.InstanceRole,
		Version: version(), Logger: a.log,
	}
}

func (a *app) work(ctx context.Context) error {
	opts := a.workerOptions()
	opts.DataRoot, opts.OutputRoot = a.settings.DataRoot, a.settings.OutputRoot
	if a.settings.Metrics == "" {
		return worker.Run(ctx, opts)
	}
	return a.withConn(ctx, func(conn *redisconn.Conn) error {
		own := metrics.NewWorker()
		opts.OnChunk = own.Observe
		mux := http.NewServeMux()
		mux.Handle("GET /metrics", own)
		mux.Handle("GET /healthz", server.Health(conn))
		serving, stop := context.WithCancel(context.WithoutCancel(ctx))
		defer stop()
		url, wait, err := server.Serve(serving, a.settings.Metrics, mux)
		if err != nil {
			return usagef("--metrics: %w", err)
		}
		a.log.Info("serving metrics", "url", url+"metrics")
		err = worker.Run(ctx, opts)
		stop()
		return errors.Join(err, wait())
	})
}
