package worker

import (
	"fmt"
	"math"
	"testing"
	"testing/synctest"
	"time"

	"github.com/snakeq/snakeq/internal/base/meter"
)

func TestAPaceFollowsTheLatestWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var p paces
		work := func(seconds int, grids float64) (perSecond float64) {
			for range seconds {
				started := time.Now()
				time.Sleep(time.Second)
				p.add("b", started, meter.Work{Grids: grids})
				perSecond = p.current(time.Now(), time.Second)["b"].Grids
			}
			return math.Round(perSecond)
		}
		if first, steady, later := work(1, 100), work(60, 100), work(halfLifeBeats, 300); first != 100 || steady != 100 || later != 200 {
			t.Errorf("the paces were %v, %v and %v", first, steady, later)
		}
		for i := range 100 {
			p.add(fmt.Sprint(i), time.Now(), meter.Work{})
		}
		many := len(p.current(time.Now(), time.Second))
		if left := len(p.current(time.Now().Add(time.Minute), time.Second)); many != maxPaces || left != 0 {
			t.Errorf("it told of %d batches, and a minute later of %d", many, left)
		}
	})
}
