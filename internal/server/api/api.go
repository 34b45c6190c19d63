// Package api serves snakeq's HTTP API, which openapi.yaml describes. It leaves the
// password and the other rules of access to the dashboard that it is a part of.
package api

import (
	"context"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/snakeq/snakeq/config"
	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/internal/server"
)

// Root is where the API lies, below the dashboard's base path.
const Root = "/api/v1"

type service struct {
	settings *config.Settings
	client   *enqueue.Client
	batches  *server.Census
	log      *slog.Logger

	uploads, lookups, solves, streams, hashes *server.Limit
}

type route struct {
	method, path string
	params       []string // of its query
	serve        func(http.ResponseWriter, request) error
}

func (s *service) routes() []route {
	paging := []string{"offset", "limit"}
	return []route{
		{http.MethodPost, "/solve", slices.Concat([]string{"name"}, readingKeys), s.solve},
		{http.MethodPost, "/batches", slices.Concat([]string{"batch", "name"}, readingKeys, batchKeys), s.upload},
		{http.MethodGet, "/batches", paging, promptly(s.listBatches)},
		{http.MethodGet, "/batches/{id}", nil, promptly(s.status)},
		{http.MethodDelete, "/batches/{id}", nil, promptly(s.remove)},
		{http.MethodGet, "/batches/{id}/rows", slices.Concat([]string{"wait", "fields", "only", "rotations", "unique", "stats"}, paging), s.rows},
		{http.MethodPost, "/batches/{id}/cancel", nil, promptly(s.thenStatus(s.client.Cancel))},
		{http.MethodPost, "/batches/{id}/retry", nil, promptly(s.thenStatus(s.client.Retry))},
		{http.MethodGet, "/workers", paging, promptly(s.listWorkers)},
		{http.MethodGet, "/grids/{hash}", []string{"paths"}, s.grid},
		{http.MethodPost, "/lookup", slices.Concat([]string{"name"}, readingKeys), s.lookup},
		{http.MethodGet, "/openapi.json", nil, s.document},
	}
}

// New returns the handler of all that lies under Root.
func New(settings *config.Settings, client *enqueue.Client, batches *server.Census, streams *server.Limit, log *slog.Logger) http.Handler {
	s := &service{
		settings: settings, client: client, batches: batches, log: log,
		uploads: server.NewLimit("uploads", settings.MaxUploads), lookups: server.NewLimit("look-ups", settings.MaxUploads),
		solves: server.NewLimit("requests to solve", settings.MaxUploads), streams: streams, hashes: server.NewLimit("rows under unique=true", server.MaxUniqueHashes),
	}
	mux := http.NewServeMux()
	methods := map[string][]string{}
	for _, route := range s.routes() {
		mux.Handle(route.method+" "+s.url(route.path), route)
		methods[route.path] = append(methods[route.path], route.method)
	}
	for path, allowed := range methods {
		mux.HandleFunc(s.url(path), func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Allow", strings.Join(allowed, ", "))
			Refuse(w, http.StatusMethodNotAllowed, "this route takes "+strings.Join(allowed, " or "))
		})
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		Refuse(w, http.StatusNotFound, "there is no such route; "+s.url("/openapi.json")+" lists them")
	})
	return mux
}

func (s *service) url(path string) string { return s.settings.BasePath + Root + path }

func (rt route) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	query, err := parseQuery(r.URL.RawQuery, rt.params)
	if err == nil {
		err = rt.serve(w, request{r, query})
	}
	if err != nil {
		problemOf(err).send(w)
	}
}

// patience is how long a request waits for Redis, unless it has begun to stream.
const patience = 10 * time.Second

func promptly(serve func(http.ResponseWriter, request) error) func(http.ResponseWriter, request) error {
	return func(w http.ResponseWriter, r request) error {
		ctx, cancel := context.WithTimeout(r.Context(), patience)
		defer cancel()
		return serve(w, request{r.WithContext(ctx), r.query})
	}
}
