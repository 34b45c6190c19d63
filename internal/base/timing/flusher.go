package timing

import (
	"sync"
	"time"

	"github.com/snakeq/snakeq/internal/base/fault"
)

const flushEvery = 100 * time.Millisecond

// A Flusher sends on what a loop has collected, while that loop waits for a slow stream.
// The loop must collect inside Do. The zero value is ready.
type Flusher struct{ mu sync.Mutex }

// Do calls work while no flush runs.
func (f *Flusher) Do(work func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	work()
}

// Start calls flush ten times a second, until stop has returned. A panic of flush comes out of stop.
func (f *Flusher) Start(flush func()) (stop func()) {
	done := make(chan struct{})
	ended := make(chan error, 1)
	go func() {
		ended <- fault.Catch(func() error {
			for ticker := time.NewTicker(flushEvery); ; {
				select {
				case <-ticker.C:
					f.Do(flush)
				case <-done:
					return nil
				}
			}
		})
	}()
	return func() {
		close(done)
		fault.Rethrow(<-ended)
	}
}
