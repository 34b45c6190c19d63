package dashboard

import (
	"context"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/internal/store"
	"github.com/snakeq/snakeq/internal/task"
	"github.com/snakeq/snakeq/worker"
)

func metricsHandler(own ...prometheus.Collector) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	registry.MustRegister(own...)
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

// A fleetCollector reads the whole fleet's figures from Redis at each scrape.
// They are gauges, since batches expire.
type fleetCollector struct{ store *store.Store }

// Describe sends nothing, which leaves the metrics to Collect.
func (fleetCollector) Describe(chan<- *prometheus.Desc) {}

func (c fleetCollector) Collect(out chan<- prometheus.Metric) {
	gauge := func(name, help string, labels prometheus.Labels, value float64) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc("snakeq_"+name, help, nil, labels), prometheus.GaugeValue, value)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 4*time.Second)
	defer cancel()
	f, err := c.read(ctx)
	const upHelp = "Whether Redis answered."
	if err != nil {
		gauge("redis_up", upHelp, nil, 0)
		return
	}
	gauge("redis_up", upHelp, nil, 1)
	for outcome, n := range f.grids {
		gauge("grids", "Rows of the stored batches.", prometheus.Labels{"outcome": outcome}, float64(n))
	}
	for _, state := range []string{store.Submitting, store.Interrupted, store.Running, store.Done, store.Failed, store.Cancelled} {
		gauge("batches", "Stored batches.", prometheus.Labels{"state": state}, float64(f.batches[state]))
	}
	gauge("cache_hits", "Rows of the stored batches that came from the cache.", nil, float64(f.cached))
	gauge("backlog_grids", "Grids that wait for their rows.", nil, float64(f.waiting))
	gauge("backlog_bytes", "Size of their tasks.", nil, float64(f.backlog))
	gauge("backlog_age_seconds", "Age of the oldest of those tasks.", nil, f.age.Seconds())
	gauge("workers", "Live workers.", nil, float64(f.workers))
}

type fleet struct {
	grids, batches           map[string]int
	cached, waiting, workers int
	backlog                  int64
	age                      time.Duration
}

func (c fleetCollector) read(ctx context.Context) (fleet, error) {
	f := fleet{grids: map[string]int{string(enqueue.Invalid): 0}, batches: map[string]int{}}
	for _, outcome := range task.Outcomes {
		f.grids[string(outcome)] = 0
	}
	batches, err := c.store.Batches(ctx)
	if err != nil {
		return f, err
	}
	for _, b := range batches {
		f.batches[b.State]++
		f.grids[string(enqueue.Invalid)] += b.Invalid
		for outcome, n := range b.Outcomes {
			f.grids[string(outcome)] += n
		}
		if f.cached += b.Cached; b.Ended() {
			continue
		}
		f.waiting, f.backlog = f.waiting+b.Total-b.Done, f.backlog+b.Backlog
		open, err := c.store.OpenChunks(ctx, b.Ref)
		if err != nil {
			return f, err
		} else if len(open) > 0 {
			f.age = max(f.age, b.Now.Sub(open[0].Admitted))
		}
	}
	workers, err := c.store.Workers(ctx)
	f.workers = len(workers)
	return f, err
}

// WorkerMetrics serves one worker's own /metrics and /healthz.
type WorkerMetrics struct {
	http.Handler
	grids   *prometheus.CounterVec
	hits    prometheus.Counter
	latency prometheus.Histogram
}

// NewWorkerMetrics returns metrics that are all zero.
func NewWorkerMetrics(st *store.Store) *WorkerMetrics {
	mux := http.NewServeMux()
	m := &WorkerMetrics{
		Handler: mux,
		grids: prometheus.NewCounterVec(
			prometheus.CounterOpts{Name: "snakeq_worker_grids_total", Help: "Rows that this worker committed."}, []string{"outcome"}),
		hits: prometheus.NewCounter(prometheus.CounterOpts{Name: "snakeq_worker_cache_hits_total", Help: "Those that came from the cache."}),
		latency: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "snakeq_worker_chunk_seconds", Help: "Time from taking a chunk to its commit.", Buckets: prometheus.ExponentialBuckets(0.0005, 2, 16),
		}),
	}
	mux.Handle("GET /metrics", metricsHandler(m.grids, m.hits, m.latency))
	mux.Handle("GET /healthz", health(st))
	return m
}

// Observe counts one chunk.
func (m *WorkerMetrics) Observe(c worker.Chunk) {
	for outcome, n := range c.Outcomes {
		m.grids.WithLabelValues(string(outcome)).Add(float64(n))
	}
	m.grids.WithLabelValues(string(enqueue.Invalid)).Add(float64(c.Invalid))
	m.hits.Add(float64(c.Cached))
	m.latency.Observe(c.Duration.Seconds())
}
