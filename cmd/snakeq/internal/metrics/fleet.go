// Package metrics serves the figures of a fleet, or of one worker, to Prometheus.
package metrics

import (
	"context"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/solver"
)

func handler(own ...prometheus.Collector) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	registry.MustRegister(own...)
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

// Fleet serves the whole fleet's figures, which it reads from Redis at each scrape.
// They are gauges, since batches expire.
func Fleet(client *enqueue.Client) http.Handler { return handler(fleetCollector{client}) }

type fleetCollector struct{ client *enqueue.Client }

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
	for _, outcome := range outcomes {
		gauge("grids", "Rows of the stored batches.", prometheus.Labels{"outcome": string(outcome)}, float64(f.grids[outcome]))
	}
	for _, state := range states {
		gauge("batches", "Stored batches.", prometheus.Labels{"state": string(state)}, float64(f.batches[state]))
	}
	for _, holdup := range holdups {
		gauge("batches_waiting", "Batches that are held up.", prometheus.Labels{"reason": string(holdup)}, float64(f.heldUp[holdup]))
	}
	gauge("cache_hits", "Rows of the stored batches that came from the cache.", nil, float64(f.cached))
	gauge("cache_failed_grids", "Grids of the stored batches that were solved while the cache failed.", nil, float64(f.cacheFailed))
	gauge("cache_full_grids", "Grids of the stored batches that the cache had no room for.", nil, float64(f.cacheFull))
	gauge("backlog_grids", "Grids that wait for their rows.", nil, float64(f.waiting))
	gauge("backlog_bytes", "Size of their tasks.", nil, float64(f.backlog))
	gauge("backlog_age_seconds", "Age of the oldest of those tasks.", nil, f.age.Seconds())
	gauge("unread_bytes", "Input of shared batches that workers have yet to read.", nil, float64(f.unread))
	gauge("workers", "Live workers.", nil, float64(f.workers))
}

// Every label is always there, so that a query sees a zero rather than a gap.
var (
	outcomes = []solver.Outcome{solver.Solved, solver.NoRoute, solver.StartBlocked, solver.TargetBlocked, enqueue.Invalid}
	states   = []enqueue.State{
		enqueue.Submitting, enqueue.Interrupted, enqueue.Running, enqueue.Done, enqueue.Failed, enqueue.Cancelled, enqueue.Unreadable,
	}
	holdups = []enqueue.Holdup{enqueue.RedisFull, enqueue.QueuePaused, enqueue.NoWorker, enqueue.NoDataRoot}
)

type figures struct {
	grids                          map[solver.Outcome]int
	batches                        map[enqueue.State]int
	heldUp                         map[enqueue.Holdup]int
	cached, cacheFailed, cacheFull int
	waiting, workers               int
	backlog, unread                int64
	age                            time.Duration
}

func (c fleetCollector) read(ctx context.Context) (figures, error) {
	f := figures{grids: map[solver.Outcome]int{}, batches: map[enqueue.State]int{}, heldUp: map[enqueue.Holdup]int{}}
	details, err := c.client.Details(ctx)
	if err != nil {
		return f, err
	}
	for _, d := range details {
		f.batches[d.State]++
		f.heldUp[d.Waiting]++
		for outcome, n := range d.Outcomes {
			f.grids[outcome] += n
		}
		f.cached += d.Cached
		f.cacheFailed += d.CacheFailed
		f.cacheFull += d.CacheFull
		if d.State != enqueue.Cancelled {
			f.waiting += d.Total - d.Done
			f.unread += d.Bytes - d.BytesDone
		}
		f.backlog += d.Backlog
		f.age = max(f.age, d.BacklogAge)
	}
	workers, err := c.client.Workers(ctx)
	f.workers = len(workers)
	return f, err
}
