// Package dashboard serves snakeq's web pages, with the HTTP API, asynqmon and the fleet's metrics.
package dashboard

import (
	"context"
	"embed"
	"errors"
	"html/template"
	"log/slog"
	"net/http"
	"strings"
	"sync"

	"github.com/snakeq/snakeq/config"
	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/internal/batch/redisconn"
	"github.com/snakeq/snakeq/internal/output/record"
	"github.com/snakeq/snakeq/internal/server"
	"github.com/snakeq/snakeq/internal/server/api"
	"github.com/snakeq/snakeq/internal/server/metrics"
)

//go:embed templates static
var files embed.FS

// A Site is the dashboard's handler.
type Site struct {
	http.Handler
	settings   *config.Settings
	conn       *redisconn.Conn // for asynqmon, and to look at the server itself
	client     *enqueue.Client
	batches    *server.Census
	templates  *template.Template
	metrics    *metrics.Fleet
	throughput throughput
	streams    *server.Limit
	building   chan struct{} // bounds the pages that are being made
	drawing    chan struct{} // bounds the pasted grids in memory

	stopWatching context.CancelFunc
	watching     sync.WaitGroup
}

// New connects to Redis and returns the site.
func New(ctx context.Context, settings *config.Settings, log *slog.Logger) (_ *Site, err error) {
	s := &Site{settings: settings, drawing: make(chan struct{}, 2)}
	s.templates = s.parseTemplates()
	s.streams, s.building = server.NewLimit("streams of rows", server.MaxStreams), make(chan struct{}, 16)
	if s.client, err = enqueue.Connect(ctx, enqueue.Options{Redis: settings.Redis, Logger: log}); err != nil {
		return nil, err
	}
	if s.conn, err = redisconn.Open(ctx, settings.Redis, log); err != nil {
		return nil, errors.Join(err, s.client.Close())
	}
	s.batches = server.NewCensus(s.client)
	s.metrics = metrics.NewFleet(s.client, s.conn, s.batches)
	s.Handler = underBasePath(settings.BasePath, guard(settings, s.routes(log)))

	first, cancel := context.WithTimeout(ctx, pageTime)
	defer cancel()
	_, _ = s.batches.List(first) // this spares the first page the time; that page meets any error
	ctx, s.stopWatching = context.WithCancel(ctx)
	s.watching.Go(func() { s.batches.Keep(ctx) })
	s.watching.Go(func() { s.throughput.watch(ctx, s.client) })
	return s, nil
}

// maxForm bounds the body of a request that is not the API's.
const maxForm = 2 << 20

func (s *Site) routes(log *slog.Logger) http.Handler {
	base, mux := s.settings.BasePath, http.NewServeMux()
	for pattern, handler := range map[string]http.Handler{
		"GET /{$}":                     s.page(s.overview),
		"GET /batches/{id}":            s.page(s.batch),
		"GET /batches/{id}/rows.csv":   s.download(record.CSV, "text/csv; charset=utf-8"),
		"GET /batches/{id}/rows.jsonl": s.download(record.JSONL, "application/jsonl"),
		"POST /batches/{id}/cancel":    s.action(s.client.Cancel, batchPath),
		"POST /batches/{id}/retry":     s.action(s.client.Retry, batchPath),
		"POST /batches/{id}/delete":    s.action(s.client.Remove, func(string) string { return "/" }),
		"GET /lookup":                  s.page(s.lookup),
		"POST /lookup":                 s.page(s.lookup),
		"GET /static/{file}":           http.StripPrefix(base, http.FileServerFS(files)),
		"GET /metrics":                 s.metrics,
		"GET /help/metrics":            s.page(s.metricsPage),
		"GET /help/api":                s.page(s.apiPage),
		"GET /healthz":                 server.Health(s.conn),
		"/asynq/":                      s.asynqmonHandler(),
	} {
		mux.Handle(strings.Replace(pattern, "/", base+"/", 1), http.MaxBytesHandler(handler, maxForm))
	}
	mux.Handle(base+api.Root+"/", api.New(s.settings, s.client, s.batches, s.streams, log))
	return mux
}

// underBasePath puts the base path back where a proxy has taken it off. A health check needs none either.
func underBasePath(base string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasPrefix(r.URL.Path+"/", base+"/") {
			r = r.Clone(r.Context())
			r.URL.Path, r.URL.RawPath = base+r.URL.Path, base+r.URL.EscapedPath()
		}
		next.ServeHTTP(w, r)
	})
}

// Close closes the site's connections to Redis.
func (s *Site) Close() {
	s.stopWatching()
	_, _ = s.client.Close(), s.conn.Close() // nothing is left to lose
	s.watching.Wait()
}
