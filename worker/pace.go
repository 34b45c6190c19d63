package worker

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/snakeq/snakeq/internal/base/meter"
)

const (
	// Work counts half after halfLifeBeats. A batch without any for forgetBeats is left out.
	halfLifeBeats, forgetBeats = 5, 20
	// maxPaces bounds a heartbeat, when many small batches pass through.
	maxPaces = 16
)

// paces are moving averages of a worker's work, by the name of the batch. The zero value has none.
type paces struct{ batches map[string]*pace }

type pace struct {
	work     meter.Work // older work counts less
	seconds  float64    // in which that was done, weighed alike
	asOf     time.Time  // of seconds
	lastWork time.Time
}

// add counts work of a task that was started at some time.
func (p *paces) add(batch string, started time.Time, work meter.Work) {
	if p.batches == nil {
		p.batches = map[string]*pace{}
	}
	if p.batches[batch] == nil {
		p.batches[batch] = &pace{asOf: started}
	}
	p.batches[batch].work.Add(work, 1)
	p.batches[batch].lastWork = time.Now()
}

// current returns the work in each second, for the batches that have had the latest.
func (p *paces) current(now time.Time, beat time.Duration) map[string]meter.Work {
	latestFirst := slices.SortedFunc(maps.Keys(p.batches), func(a, b string) int {
		return cmp.Or(p.batches[b].lastWork.Compare(p.batches[a].lastWork), cmp.Compare(a, b))
	})
	current := map[string]meter.Work{}
	for i, name := range latestFirst {
		b := p.batches[name]
		if i >= maxPaces || now.Sub(b.lastWork) > forgetBeats*beat {
			delete(p.batches, name)
			continue
		}
		passed := now.Sub(b.asOf).Seconds()
		b.seconds, b.asOf = b.seconds+passed, now
		var perSecond meter.Work
		perSecond.Add(b.work, 1/max(b.seconds, beat.Seconds()/10))
		current[name] = perSecond

		kept := math.Exp2(-passed / (halfLifeBeats * beat.Seconds()))
		b.work.Add(b.work, kept-1)
		b.seconds *= kept
	}
	return current
}
