package dashboard

import (
	"maps"
	"testing"
	"time"

	"github.com/snakeq/snakeq/enqueue"
)

func TestRatesAndSharesComeFromTheWorkersCounts(t *testing.T) {
	start := time.Unix(1000, 0)
	at := func(seconds int) time.Time { return start.Add(time.Duration(seconds) * time.Second) }
	worker := func(id string, started, seen, grids int) enqueue.Worker {
		return enqueue.Worker{ID: id, Started: at(started), Seen: at(seen), GridsRead: grids}
	}
	var history throughput
	history.record([]enqueue.Worker{worker("a", -500, 0, 1e6)}, at(0)) // what it did before is in no interval
	history.record([]enqueue.Worker{worker("a", -500, 1, 1e6+100)}, at(2))
	history.record([]enqueue.Worker{worker("a", -500, 4, 1e6+400), worker("b", 3, 4, 200)}, at(4))
	history.record([]enqueue.Worker{worker("b", 3, 6, 600)}, at(6))

	c := newChart(history.recent(), at(6))
	if want := (map[string]share{"a": {0, 40}, "b": {200, 60}}); c.Rate != 200 || c.Peak != 200 || !maps.Equal(c.shares, want) {
		t.Errorf("the chart is %+v", c)
	}
	if want := "M1400 100.0H1450v-100.0H1400zM1450 200.0H1500v-200.0H1450z"; c.Layers[1].Path != want {
		t.Errorf("the second layer is %s", c.Layers[1].Path)
	}

	history.record(nil, at(400))
	if c := newChart(history.recent(), at(400)); c.Peak != 0 || c.Minutes() != 5 {
		t.Errorf("long after, the chart is %+v", c)
	}
}

func TestEqualCountsAreEqualShares(t *testing.T) {
	at := func(seconds int64) time.Time { return time.Unix(1000+seconds, 0) }
	var history throughput
	history.record([]enqueue.Worker{{ID: "a", Seen: at(0)}, {ID: "b", Seen: at(0)}}, at(0))
	history.record([]enqueue.Worker{{ID: "a", Seen: at(1), GridsRead: 500}, {ID: "b", Seen: at(2), GridsRead: 500}}, at(2))
	if c := newChart(history.recent(), at(2)); c.shares["a"].Percent != 50 || c.shares["b"].Percent != 50 {
		t.Errorf("the shares are %+v", c.shares)
	}
}

func TestAWorkerKeepsItsColour(t *testing.T) {
	var history throughput
	look := func(second int64, ids ...string) {
		var live []enqueue.Worker
		for _, id := range ids {
			live = append(live, enqueue.Worker{ID: id, Seen: time.Unix(second, 0)})
		}
		history.record(live, time.Unix(second, 0))
	}
	look(0, "a", "b")
	look(2, "b", "c")
	look(1000, "b", "c") // a has left the chart
	look(1002, "b", "c", "d")
	for id, want := range map[string]int{"b": 2, "c": 3, "d": 1} {
		if got := history.colourOf(id); got != want {
			t.Errorf("%s has the colour %d, want %d", id, got, want)
		}
	}
}
