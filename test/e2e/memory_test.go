//go:build linux && full

package e2e

import (
	"bufio"
	"bytes"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/test/testenv"
)

// largestGrid is open but for a short wall across its diagonal, so the search floods all of it.
func largestGrid(wallRow int) string {
	const side, stride = grid.MaxSide, grid.MaxSide / 8
	bits := make([]byte, side*stride)
	copy(bits[wallRow*stride+wallRow/8-16:], bytes.Repeat([]byte{0xff}, 32))
	return string(testenv.Must(grid.FromBits(side, side, bits)).PBM())
}

func TestLargeGridsTakeBoundedMemoryAndGiveItBack(t *testing.T) {
	skipIfRaced(t)
	s, _ := withRedis(t)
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
	skipIfRaced(t)
	s := newShell(t)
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

func TestLargeGridsThatWaitForRoomHoldUpNoNeededShard(t *testing.T) {
	skipIfRaced(t)
	s, r := withRedis(t, "--maxmemory", "40mb")
	s = s.with("SNAKEQ_DATA_ROOT=.")
	// The files are nearly all holes, which read as free cells. The second has to wait long before the first ends.
	const header = "P4\n16384 16384\n"
	const size = len(header) + grid.MaxSide*grid.MaxSide/8
	for name, grids := range map[string]int{"a.pbm": 12, "b.pbm": 8} {
		file := testenv.Must(os.Create(filepath.Join(s.dir, name)))
		for i := range grids {
			testenv.Must(file.WriteAt([]byte(header), int64(i*size)))
		}
		testenv.Check(t, errors.Join(file.Truncate(int64(grids*size)), file.Close()))
	}
	s.share("--no-cache", "a.pbm", "b.pbm")
	testenv.Check(t, r.Client.SetRange(t.Context(), "filler", 28<<20, "x").Err())
	reader := s.start("results", "--wait", "--drain", "b")
	says(t, reader, "waiting")
	w := s.worker()
	if n := strings.Count(reader.Expect(0).Out.String(), `"moves":32765`); n != 20 {
		t.Errorf("%d of 20 grids have the right answer", n)
	}
	lacks(t, w.Err.String(), "delivers nothing")
}

func TestClientsThatReadNothingTakeBoundedMemory(t *testing.T) {
	skipIfRaced(t)
	s, _, _ := sharing(t, 200_000)
	s.worker()
	s.share("--no-cache", "g.jsonl")
	s.until("b", "is done", func(got status) bool { return got.State == "done" })
	server, url := s.serve("dashboard")
	statuses := map[int]int{}
	for i := range 300 {
		path := []string{"/batches/b/rows.csv", "/api/v1/batches/b/rows", "/api/v1/batches/b/rows?unique=true"}[i%3]
		reply, err := http.DefaultClient.Do(testenv.Must(http.NewRequestWithContext(t.Context(), http.MethodGet, url+path, nil)))
		testenv.Check(t, err)
		defer reply.Body.Close()
		statuses[reply.StatusCode]++
	}
	peak := server.Memory("VmHWM")
	t.Logf("%.0f MB", peak)
	if peak > 400 || statuses[200] < 100 || statuses[429] == 0 || len(statuses) != 2 {
		t.Errorf("the server took %.0f MB, and the statuses are %v", peak, statuses)
	}
}
