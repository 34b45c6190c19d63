package dashboard

import (
	"context"
	"net/http"
	"time"

	"github.com/snakeq/snakeq/internal/batch/redisconn"
	"github.com/snakeq/snakeq/internal/report"
	"github.com/snakeq/snakeq/internal/server"
)

type overview struct {
	server.Totals
	Memory redisconn.Memory // of all masters
	Unsafe error
	Chart  chart
	AsOf   time.Time // of the batches, if they may be some seconds old

	List   batchList
	States []stateCount

	Workers     []workerRow
	WorkerPager pager
	Alive       int
}

type workerRow struct {
	report.Worker
	share
}

func (s *Site) overview(ctx context.Context, r *http.Request) (page, error) {
	list, err := s.batches.List(ctx)
	if err != nil {
		return page{}, err
	}
	workers, err := report.Workers(ctx, s.client)
	if err != nil {
		return page{}, err
	}
	tightest, err := s.conn.Memory(ctx)
	if err != nil {
		return page{}, err
	}
	o := &overview{Totals: list.Totals(), Unsafe: tightest.Unsafe(), Chart: newChart(s.throughput.recent(), time.Now())}
	if o.Memory, err = s.conn.TotalMemory(ctx); err != nil {
		return page{}, err
	}
	if list.IsLagging() {
		o.AsOf = list.Taken
	}

	o.List = newBatchList(r, list.Batches)
	o.States = countStates(list, o.Batches, o.List.State)
	o.Alive, o.WorkerPager = len(workers), newPager(r, "workers", "worker-list", len(workers))
	workers = workers[o.WorkerPager.start():]
	for _, w := range workers[:min(len(workers), itemsAPage)] {
		o.Workers = append(o.Workers, workerRow{w, o.Chart.shares[w.ID]})
	}
	return page{Title: "Batches", Live: true, Overview: o}, nil
}
