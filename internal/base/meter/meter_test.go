package meter

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestTheLatestStageCounts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := New()
		time.Sleep(time.Second)
		stopReading := m.Enter(Reading)
		time.Sleep(2 * time.Second)
		if silence := m.Silence(); silence != 2*time.Second {
			t.Errorf("it has been silent for %v", silence)
		}
		stopWaiting := m.Enter(WaitingForRedis)
		time.Sleep(4 * time.Second)
		if _, phase := m.Now(); phase != WaitingForRedis || m.Silence() != 0 {
			t.Errorf("it is %s, and silent for %v", phase, m.Silence())
		}
		stopWaiting()
		time.Sleep(28 * time.Second)
		stopReading()
		m.AddDownloaded(100)
		m.AddRead(3, 60)
		work, _ := m.Now()
		if want := (Work{Grids: 3, Bytes: 100, Seconds: [phases]float64{30, 1, 0, 4}}); work != want || work.Bottleneck() != Reading {
			t.Errorf("got %+v, want %+v", work, want)
		}
	})
}

func TestNothingSetsThePaceOfMixedOrRareWork(t *testing.T) {
	for _, seconds := range [][phases]float64{{}, {1, 1, 0, 1}, {0, 0, 0, 0.1}} {
		if phase := (Work{Seconds: seconds}).Bottleneck(); phase != Solving {
			t.Errorf("%v gives %s", seconds, phase)
		}
	}
}
