// Package dashboard serves snakeq's web pages, with asynqmon and the fleet's metrics.
package dashboard

import (
	"context"
	"embed"
	"errors"
	"log/slog"
	"net/http"

	"github.com/snakeq/snakeq/cmd/snakeq/internal/metrics"
	"github.com/snakeq/snakeq/cmd/snakeq/internal/web"
	"github.com/snakeq/snakeq/config"
	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/internal/redisconn"
)

//go:embed templates static
var files embed.FS

// A Site is the dashboard's handler.
type Site struct {
	http.Handler
	settings *config.Settings
	conn     *redisconn.Conn // for asynqmon, and to look at the server itself
	client   *enqueue.Client
	rates    rates
	drawing  chan struct{} // bounds the pasted grids in memory
}

// New connects to Redis and returns the site.
func New(ctx context.Context, settings *config.Settings, log *slog.Logger) (_ *Site, err error) {
	s := &Site{settings: settings, drawing: make(chan struct{}, 2)}
	if s.client, err = enqueue.Connect(ctx, enqueue.Options{Redis: settings.Redis, Logger: log}); err != nil {
		return nil, err
	}
	if s.conn, err = redisconn.Open(ctx, settings.Redis, log); err != nil {
		return nil, errors.Join(err, s.client.Close())
	}

	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", s.page(s.overview))
	mux.HandleFunc("GET /batches/{id}", s.page(s.batch))
	mux.HandleFunc("GET /batches/{id}/rows.csv", s.download("csv", "text/csv; charset=utf-8"))
	mux.HandleFunc("GET /batches/{id}/rows.jsonl", s.download("jsonl", "application/jsonl"))
	mux.HandleFunc("POST /batches/{id}/cancel", s.action(s.client.Cancel))
	mux.HandleFunc("POST /batches/{id}/retry", s.action(s.client.Retry))
	mux.HandleFunc("GET /lookup", s.page(s.lookup))
	mux.HandleFunc("POST /lookup", s.page(s.lookup))
	mux.Handle("GET /static/{file}", http.FileServerFS(files))
	mux.Handle("GET /metrics", metrics.Fleet(s.client))
	mux.Handle("GET /healthz", web.Health(s.conn))
	mux.Handle("/asynq/", asynqmonHandler(s.conn.UniversalClient, settings.ReadOnly))
	s.Handler = guard(settings, mux)
	return s, nil
}

// Close closes the site's connections to Redis.
func (s *Site) Close() {
	_, _ = s.client.Close(), s.conn.Close() // nothing is left to lose
}
