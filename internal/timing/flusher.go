package timing

import (
	"sync"
	"time"
)

const flushEvery = 100 * time.Millisecond

// A Flusher sends on what a loop has collected, while that loop waits for a slow stream.
// The loop must hold the lock while it collects. The zero value is ready.
type Flusher struct{ sync.Mutex }

// Start calls flush ten times a second, with the lock held, until stop has returned.
func (f *Flusher) Start(flush func()) (stop func()) {
	done := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		ticker := time.NewTicker(flushEvery)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				f.Lock()
				flush()
				f.Unlock()
			case <-done:
				return
			}
		}
	})
	return func() {
		close(done)
		running.Wait()
	}
}
