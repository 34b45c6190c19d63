package main

import (
	"context"
	"os"
	"runtime/debug"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/snakeq/snakeq/internal/server"
	"github.com/snakeq/snakeq/internal/server/dashboard"
)

func (a *app) dashboardCommand() *cobra.Command {
	return withKeys(&cobra.Command{
		Use:   "dashboard",
		Short: "Serve the web pages and the HTTP API",
		Long: `Dashboard serves batch pages, the HTTP API under /api/v1/, asynqmon under /asynq/,
/metrics and /healthz. Beyond loopback it needs SNAKEQ_PASSWORD, or --no-password.`,
		Example: `  snakeq dashboard
  SNAKEQ_PASSWORD=... snakeq dashboard --listen :8080 --read-only`,
		Args: takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			a.grace.Store(int64(10 * time.Second))
			if os.Getenv("GOMEMLIMIT") == "" {
				debug.SetMemoryLimit(server.SoftMemoryLimit)
			}
			wait, err := a.startDashboard(cmd.Context())
			if err == nil {
				err = wait()
			}
			return unlessStopped(cmd.Context(), err)
		},
	}, serveKeys, []string{"backlog", "batch-ttl", "cache-ttl"}, logKeys)
}

// startDashboard serves until ctx ends. wait returns when it has.
func (a *app) startDashboard(ctx context.Context) (wait func() error, _ error) {
	if err := dashboard.CheckExposure(a.settings); err != nil {
		return nil, usageError{err}
	}
	site, err := dashboard.New(ctx, a.settings, a.log)
	if err != nil {
		return nil, err
	}
	url, served, err := server.Serve(ctx, a.settings.Listen, site)
	if err != nil {
		site.Close()
		return nil, usagef("--listen: %w", err)
	}
	a.log.Info("serving the dashboard", "url", strings.TrimSuffix(url, "/")+a.settings.BasePath+"/")
	return func() error {
		defer site.Close()
		return served()
	}, nil
}
