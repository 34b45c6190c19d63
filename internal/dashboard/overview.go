package dashboard

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/snakeq/snakeq/internal/store"
)

const maxBatchesShown = 100

type overview struct {
	Batches []progress
	Hidden  int // older batches
	Workers []store.Worker
	Memory  store.Memory
	Waiting int // grids
	Rate    int
}

// progress is a batch with its speed.
type progress struct {
	*store.Batch
	Rate int           // grids a second, lately or over its whole life
	Left time.Duration // 0 if unknown
	Took time.Duration // 0 until it ends
}

func (s *Site) overview(ctx context.Context, _ *http.Request) (page, error) {
	batches, err := s.store.Batches(ctx)
	if err != nil {
		return page{}, err
	}
	o := &overview{}
	if o.Workers, err = s.store.Workers(ctx); err != nil {
		return page{}, err
	}
	if o.Memory, err = s.store.Memory(ctx); err != nil {
		return page{}, err
	}
	for _, b := range slices.Backward(batches) {
		if b.Ended() && len(o.Batches) >= maxBatchesShown {
			o.Hidden++
			continue
		}
		p := s.rates.progress(b)
		if o.Batches = append(o.Batches, p); !b.Ended() {
			o.Waiting, o.Rate = o.Waiting+b.Total-b.Done, o.Rate+p.Rate
		}
	}
	return page{Title: "Batches", Live: true, Overview: o}, nil
}

// rateWindow is how far back "lately" goes.
const rateWindow = 10 * time.Second

// rates remembers the counts that pages have recently shown.
type rates struct {
	mu      sync.Mutex
	samples map[store.Ref][]sample
}

type sample struct {
	at   time.Time
	done int
}

func (r *rates) progress(b *store.Batch) progress {
	p := progress{Batch: b}
	from, now := sample{b.Created, 0}, sample{b.Now, b.Done}
	if b.Ended() {
		now.at, p.Took = b.Finished, b.Finished.Sub(b.Created)
	} else if earlier := r.record(b.Ref, now); now.at.Sub(earlier.at) > time.Second/2 {
		from = earlier
	}
	if seconds := now.at.Sub(from.at).Seconds(); seconds > 0 {
		p.Rate = max(0, int(float64(now.done-from.done)/seconds))
	}
	if b.State == store.Running && p.Rate > 0 {
		p.Left = time.Duration(1+(b.Total-b.Done)/p.Rate) * time.Second
	}
	return p
}

// record keeps at most one sample a second, and returns the oldest in the window.
func (r *rates) record(ref store.Ref, now sample) sample {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.samples == nil {
		r.samples = map[store.Ref][]sample{}
	}
	old := func(s sample) bool { return now.at.Sub(s.at) > rateWindow }
	maps.DeleteFunc(r.samples, func(_ store.Ref, kept []sample) bool { return old(kept[len(kept)-1]) })
	kept := slices.DeleteFunc(r.samples[ref], old)
	if len(kept) == 0 || now.at.Sub(kept[len(kept)-1].at) >= time.Second {
		kept = append(kept, now)
	}
	r.samples[ref] = kept
	return kept[0]
}
