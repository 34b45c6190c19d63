// Package dashboard serves snakeq's web pages, asynqmon, and Prometheus metrics.
package dashboard

import (
	"context"
	"embed"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/snakeq/snakeq/config"
	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/internal/store"
)

//go:embed templates static
var files embed.FS

// A Site is the dashboard's handler.
type Site struct {
	http.Handler
	settings *config.Settings
	store    *store.Store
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
	if s.store, err = store.New(settings.Redis, log); err != nil {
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
	mux.Handle("GET /metrics", metricsHandler(fleetCollector{s.store}))
	mux.Handle("GET /healthz", health(s.store))
	mux.Handle("/asynq/", asynqmonHandler(s.store.Client(), settings.ReadOnly))
	s.Handler = guard(settings, mux)
	return s, nil
}

// Close closes the site's connections to Redis.
func (s *Site) Close() {
	_, _ = s.client.Close(), s.store.Close() // nothing is left to lose
}

// requestTime bounds the reading of a request, and each stretch of an answer.
const requestTime = 30 * time.Second

// Serve serves h on addr until ctx ends. wait returns when the server has stopped.
func Serve(ctx context.Context, addr string, h http.Handler) (url string, wait func() error, _ error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", addr)
	if err != nil {
		return "", nil, err
	}
	server := &http.Server{
		Handler: h, MaxHeaderBytes: 32 << 10,
		ReadHeaderTimeout: 5 * time.Second, ReadTimeout: requestTime, WriteTimeout: requestTime, IdleTimeout: time.Minute,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	return "http://" + listener.Addr().String() + "/", func() error {
		select {
		case err := <-failed:
			return err
		case <-ctx.Done():
		}
		closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
		defer cancel()
		if server.Shutdown(closing) != nil {
			return server.Close()
		}
		return nil
	}, nil
}

func health(st *store.Store) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if st.Ping(r.Context()) != nil {
			http.Error(w, "Redis is down", http.StatusServiceUnavailable)
			return
		}
		_, _ = w.Write([]byte("ok\n")) // a client that has left needs no answer
	}
}
