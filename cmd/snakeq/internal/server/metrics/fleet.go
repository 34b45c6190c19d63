// Package metrics serves the figures of a fleet, or of one worker, to Prometheus.
package metrics

import (
	"context"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/snakeq/snakeq/cmd/snakeq/internal/server"
	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/internal/record"
)

func handler(own ...prometheus.Collector) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	registry.MustRegister(own...)
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

// Fleet serves the whole fleet's figures, which it reads from Redis at each scrape.
// They are gauges, since batches expire.
func Fleet(client *enqueue.Client, batches *server.Census) http.Handler {
	return handler(fleetCollector{client, batches})
}

type fleetCollector struct {
	client  *enqueue.Client
	batches *server.Census
}

// Describe sends nothing, which leaves the metrics to Collect.
func (fleetCollector) Describe(chan<- *prometheus.Desc) {}

func (c fleetCollector) Collect(out chan<- prometheus.Metric) {
	gauge := func(name, help string, labels prometheus.Labels, value float64) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc("snakeq_"+name, help, nil, labels), prometheus.GaugeValue, value)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 4*time.Second)
	defer cancel()
	list, listErr := c.batches.List(ctx)
	workers, workersErr := c.client.Workers(ctx)
	const upHelp = "Whether Redis answered."
	if listErr != nil || workersErr != nil {
		gauge("redis_up", upHelp, nil, 0)
		return
	}
	gauge("redis_up", upHelp, nil, 1)
	gauge("figures_age_seconds", "How long ago the batches were read.", nil, time.Since(list.Taken).Seconds())
	f := list.Totals()
	for _, outcome := range record.BatchOutcomes {
		gauge("grids", "Rows of the stored batches.", prometheus.Labels{"outcome": string(outcome)}, float64(f.Grids[outcome]))
	}
	for _, state := range states {
		gauge("batches", "Stored batches.", prometheus.Labels{"state": string(state)}, float64(f.Batches[state]))
	}
	for _, holdup := range holdups {
		gauge("batches_waiting", "Batches that are held up.", prometheus.Labels{"reason": string(holdup)}, float64(f.HeldUp[holdup]))
	}
	gauge("mismatched_grids", "Rows of the stored batches whose answers differ from the expected ones.", nil, float64(f.Mismatched))
	gauge("cache_hits", "Rows of the stored batches that came from the cache.", nil, float64(f.Cached))
	gauge("cache_failed_grids", "Grids of the stored batches that were solved while the cache failed.", nil, float64(f.CacheFailed))
	gauge("cache_full_grids", "Grids of the stored batches that the cache had no room for.", nil, float64(f.CacheFull))
	gauge("backlog_grids", "Grids that wait for their rows.", nil, float64(f.Waiting))
	gauge("backlog_bytes", "Size of their tasks.", nil, float64(f.Backlog))
	gauge("backlog_age_seconds", "Age of the oldest of those tasks.", nil, f.BacklogAge.Seconds())
	gauge("unread_bytes", "Input of shared batches that workers have yet to read.", nil, float64(f.Unread))
	gauge("workers", "Live workers.", nil, float64(len(workers)))
}

// Every label is always there, so that a query sees a zero rather than a gap.
var (
	states = []enqueue.State{
		enqueue.Submitting, enqueue.Interrupted, enqueue.Running, enqueue.Done, enqueue.Failed, enqueue.Cancelled, enqueue.Unreadable,
	}
	holdups = []enqueue.Holdup{enqueue.RedisFull, enqueue.QueuePaused, enqueue.NoWorker, enqueue.NoDataRoot, enqueue.NoOutputRoot}
)
