package metrics

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/worker"
)

// A Worker serves one worker's own figures.
type Worker struct {
	http.Handler
	grids                        *prometheus.CounterVec
	hits, cacheFailed, cacheFull prometheus.Counter
	latency                      prometheus.Histogram
}

// NewWorker returns figures that are all zero.
func NewWorker() *Worker {
	counter := func(name, help string) prometheus.CounterOpts {
		return prometheus.CounterOpts{Name: "snakeq_worker_" + name, Help: help}
	}
	m := &Worker{
		grids:       prometheus.NewCounterVec(counter("grids_total", "Rows that this worker committed."), []string{"outcome"}),
		hits:        prometheus.NewCounter(counter("cache_hits_total", "Those that came from the cache.")),
		cacheFailed: prometheus.NewCounter(counter("cache_failed_grids_total", "Those that were solved while the cache failed.")),
		cacheFull:   prometheus.NewCounter(counter("cache_full_grids_total", "Those that the cache had no room for.")),
		latency: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "snakeq_worker_chunk_seconds", Help: "Time from starting to read some grids to the commit of their rows.",
			Buckets: prometheus.ExponentialBuckets(0.0005, 2, 22),
		}),
	}
	m.Handler = handler(m.grids, m.hits, m.cacheFailed, m.cacheFull, m.latency)
	return m
}

// Observe counts one commit.
func (m *Worker) Observe(c worker.Chunk) {
	for outcome, n := range c.Outcomes {
		m.grids.WithLabelValues(string(outcome)).Add(float64(n))
	}
	m.grids.WithLabelValues(string(enqueue.Invalid)).Add(float64(c.Invalid))
	m.hits.Add(float64(c.Cached))
	m.cacheFailed.Add(float64(c.CacheFailed))
	m.cacheFull.Add(float64(c.CacheFull))
	m.latency.Observe(c.Duration.Seconds())
}
