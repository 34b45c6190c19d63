package dashboard

import (
	"context"
	"net/http"
	"slices"

	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/internal/redisconn"
)

const maxBatchesShown = 100

type overview struct {
	Batches []progress
	Hidden  int // older batches
	Workers []enqueue.Worker
	Memory  redisconn.Memory // of all masters
	Unsafe  error
	Waiting int   // grids
	Unread  int64 // bytes of shared batches
	Rate    int
	Holdups []enqueue.Holdup // each once
}

func (s *Site) overview(ctx context.Context, _ *http.Request) (page, error) {
	details, err := s.client.Details(ctx)
	if err != nil {
		return page{}, err
	}
	o := &overview{}
	if o.Workers, err = s.client.Workers(ctx); err != nil {
		return page{}, err
	}
	tightest, err := s.conn.Memory(ctx)
	if err != nil {
		return page{}, err
	}
	o.Unsafe = tightest.Unsafe()
	if o.Memory, err = s.conn.TotalMemory(ctx); err != nil {
		return page{}, err
	}
	for _, d := range slices.Backward(details) {
		p := s.rates.progress(d)
		if p.Ended() && len(o.Batches) >= maxBatchesShown {
			o.Hidden++
			continue
		}
		o.Batches = append(o.Batches, p)
		if !p.Ended() {
			o.Waiting += d.Total - d.Done
			o.Unread += d.Bytes - d.BytesDone
			o.Rate += p.Rate
		}
		if d.Waiting != "" && !slices.Contains(o.Holdups, d.Waiting) {
			o.Holdups = append(o.Holdups, d.Waiting)
		}
	}
	return page{Title: "Batches", Live: true, Overview: o}, nil
}
