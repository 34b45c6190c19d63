// Package metrics serves the figures of a fleet, or of one worker, to Prometheus.
package metrics

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/internal/batch/redisconn"
	"github.com/snakeq/snakeq/internal/output/record"
	"github.com/snakeq/snakeq/internal/server"
)

func handler(own ...prometheus.Collector) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	registry.MustRegister(own...)
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

// A Fleet serves the whole fleet's figures, which it reads from Redis at each scrape.
// They are gauges, since batches expire.
type Fleet struct {
	http.Handler
	client  *enqueue.Client
	conn    *redisconn.Conn
	batches *server.Census
}

// NewFleet reads nothing yet.
func NewFleet(client *enqueue.Client, conn *redisconn.Conn, batches *server.Census) *Fleet {
	f := &Fleet{client: client, conn: conn, batches: batches}
	f.Handler = handler(f)
	return f
}

// A Gauge has one value, or one for each value of its label.
type Gauge struct {
	Name, Help, Label string
	Values            []Value
}

// A Value is one of a gauge's.
type Value struct {
	Label string
	Value float64
}

func gauge[N int | int64 | float64](name, help string, value N) Gauge {
	return Gauge{Name: "snakeq_" + name, Help: help, Values: []Value{{Value: float64(value)}}}
}

// gaugeBy has every value of its label, so that a query sees a zero rather than a gap.
func gaugeBy[L ~string](name, help, label string, all []L, counts map[L]int) Gauge {
	g := Gauge{Name: "snakeq_" + name, Help: help, Label: label}
	for _, value := range all {
		g.Values = append(g.Values, Value{string(value), float64(counts[value])})
	}
	return g
}

var holdups = []enqueue.Holdup{enqueue.RedisFull, enqueue.QueuePaused, enqueue.NoWorker, enqueue.NoDataRoot, enqueue.NoOutputRoot}

// Read returns the figures as they are now.
func (f *Fleet) Read(ctx context.Context) []Gauge {
	list, listErr := f.batches.List(ctx)
	workers, workersErr := f.client.Workers(ctx)
	memory, memoryErr := f.conn.Memory(ctx)
	const upHelp = "Whether Redis answered."
	if cmp.Or(listErr, workersErr, memoryErr) != nil {
		return []Gauge{gauge("redis_up", upHelp, 0)}
	}
	t := list.Totals()
	return []Gauge{
		gauge("tasks_unfinished", "Tasks that wait or run, in batches that can go on.", t.Tasks),
		gauge("workers", "Live workers.", len(workers)),
		gauge("backlog_grids", "Grids that wait for their rows. Those of unread files are estimated.", t.Waiting+t.LikelyUnread),
		gauge("backlog_bytes", "Size of their tasks in Redis.", t.Backlog),
		gauge("backlog_age_seconds", "Age of the oldest of those tasks.", t.BacklogAge.Seconds()),
		gauge("unread_bytes", "Input of shared and written batches that workers have yet to read.", t.Unread),
		gaugeBy("batches", "Stored batches.", "state", server.States, t.Batches),
		gaugeBy("batches_waiting", "Batches that are held up.", "reason", holdups, t.HeldUp),
		gaugeBy("grids", "Rows of the stored batches.", "outcome", record.BatchOutcomes, t.Grids),
		gauge("mismatched_grids", "Rows of the stored batches whose answers differ from the expected ones.", t.Mismatched),
		gauge("cache_hits", "Rows of the stored batches that came from the cache.", t.Cached),
		gauge("cache_failed_grids", "Grids of the stored batches that were solved while the cache failed.", t.CacheFailed),
		gauge("cache_full_grids", "Grids of the stored batches that the cache had no room for.", t.CacheFull),
		gauge("redis_up", upHelp, 1),
		gauge("redis_used_bytes", "Redis's memory in use, or 0 if it does not tell. In a Cluster, that of the fullest master.", memory.Used),
		gauge("redis_limit_bytes", "Its memory limit, or 0 for none.", memory.Limit),
		gauge("figures_age_seconds", "How long ago the batches were read.", time.Since(list.Taken).Seconds()),
	}
}

// Describe implements prometheus.Collector. It sends nothing, which leaves the metrics to Collect.
func (*Fleet) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (f *Fleet) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 4*time.Second)
	defer cancel()
	for _, g := range f.Read(ctx) {
		for _, v := range g.Values {
			var labels prometheus.Labels
			if g.Label != "" {
				labels = prometheus.Labels{g.Label: v.Label}
			}
			out <- prometheus.MustNewConstMetric(prometheus.NewDesc(g.Name, g.Help, nil, labels), prometheus.GaugeValue, v.Value)
		}
	}
}
