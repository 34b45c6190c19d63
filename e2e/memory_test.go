//go:build linux

package e2e

import (
	"bufio"
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/testenv"
)

// largestGrid is open but for a short wall across its diagonal, so the search floods all of it.
func largestGrid(wallRow int) string {
	const side, stride = grid.MaxSide, grid.MaxSide / 8
	bits := make([]byte, side*stride)
	copy(bits[wallRow*stride+wallRow/8-16:], bytes.Repeat([]byte{0xff}, 32))
	return string(testenv.Must(grid.FromBits(side, side, bits)).PBM())
}

func TestLargeGridsTakeBoundedMemoryAndGiveItBack(t *testing.T) {
	s, _ := withRedis(t)
	s.binary = plain.Current(t)
	s.write("g.pbm", largestGrid(4000)+largestGrid(8000)+largestGrid(12000))
	w := s.worker()
	for i, c := range []struct {
		flag string
		most float64
	}{{"--paths=false", 200}, {"--paths", 330}} {
		batch := []string{"plain", "routes"}[i]
		s.run(0, "enqueue", "--batch", batch, c.flag, "g.pbm")
		if n := strings.Count(s.run(0, "results", "--wait", batch).Out.String(), `"moves":32765`); n != 3 {
			t.Errorf("%d of 3 grids have the right answer", n)
		}
		peak := w.Memory("VmHWM")
		t.Logf("%s: %.0f MB", c.flag, peak)
		if peak > c.most {
			t.Errorf("%s took %.0f MB, want at most %.0f", c.flag, peak, c.most)
		}
		testenv.Eventually(t, "the memory is given back", func() bool { return w.Memory("VmRSS") < 60 })
	}
}

func TestAStalledReaderBoundsTheRowsThatWait(t *testing.T) {
	s := newShell(t)
	s.binary = plain.Current(t)
	// Each of these grids has a route of 16 KB, so the rows are 500 MB.
	one := testenv.Must(grid.FromBits(2, grid.MaxSide, make([]byte, grid.MaxSide/4))).PBM()
	s.write("g.pbm", string(bytes.Repeat(one, 30_000)))
	printed, out := pipe(t)
	cmd := s.command("run", "--paths", "--no-cache", "g.pbm")
	cmd.Stdout = out
	p := testenv.Start(t, cmd)
	out.Close()
	lines := bufio.NewScanner(printed)
	lines.Scan()
	var peak float64
	testenv.Eventually(t, "its memory stops growing", func() bool {
		before := peak
		time.Sleep(500 * time.Millisecond)
		peak = p.Memory("VmHWM")
		return peak == before
	})
	t.Logf("%.0f MB", peak)
	rows := 1
	for lines.Scan() {
		rows++
	}
	p.Expect(0)
	if peak > 200 || rows != 30_000 {
		t.Errorf("%d rows in %.0f MB", rows, peak)
	}
}
