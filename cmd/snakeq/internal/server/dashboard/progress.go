package dashboard

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/snakeq/snakeq/enqueue"
)

// progress is a batch with its speed.
type progress struct {
	enqueue.Detail
	Rate int           // grids a second, lately or over its whole life
	Left time.Duration // 0 if unknown
	Took time.Duration // 0 until it ends
}

// InBytes reports whether the number of the batch's grids is not known yet.
func (p progress) InBytes() bool { return p.Shared && p.State != enqueue.Done }

// rateWindow is how far back "lately" goes.
const rateWindow = 10 * time.Second

// rates remembers the counts that pages have recently shown.
type rates struct {
	mu      sync.Mutex
	samples map[life][]sample
}

// A life tells batches of one name apart.
type life struct {
	name    string
	created int64
}

type sample struct {
	at    time.Time
	done  int
	bytes int64
}

func (r *rates) progress(d enqueue.Detail) progress {
	p := progress{Detail: d}
	from, now := sample{at: d.Created}, sample{d.AsOf, d.Done, d.BytesDone}
	if !p.State.Ended() {
		earlier := r.record(life{d.Batch, d.Created.UnixMilli()}, now)
		if now.at.Sub(earlier.at) > time.Second/2 {
			from = earlier
		}
	} else if !d.Finished.IsZero() {
		now.at, p.Took = d.Finished, d.Finished.Sub(d.Created)
	}
	if seconds := now.at.Sub(from.at).Seconds(); seconds > 0 {
		p.Rate = max(0, int(float64(now.done-from.done)/seconds))
	}
	switch read := now.bytes - from.bytes; {
	case d.State != enqueue.Running:
	case d.Shared && read > 0:
		p.Left = time.Second + time.Duration(float64(now.at.Sub(from.at))*float64(d.Bytes-d.BytesDone)/float64(read)).Truncate(time.Second)
	case !d.Shared && p.Rate > 0:
		p.Left = time.Duration(1+(d.Total-d.Done)/p.Rate) * time.Second
	}
	return p
}

// record keeps at most one sample a second, and returns the oldest in the window.
func (r *rates) record(batch life, now sample) sample {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.samples == nil {
		r.samples = map[life][]sample{}
	}
	old := func(s sample) bool { return now.at.Sub(s.at) > rateWindow }
	maps.DeleteFunc(r.samples, func(_ life, kept []sample) bool { return old(kept[len(kept)-1]) })
	kept := slices.DeleteFunc(r.samples[batch], old)
	if len(kept) == 0 || now.at.Sub(kept[len(kept)-1].at) >= time.Second {
		kept = append(kept, now)
	}
	r.samples[batch] = kept
	return kept[0]
}
