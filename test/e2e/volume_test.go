//go:build unix && full

package e2e

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/snakeq/snakeq/test/testenv"
)

func TestTenMillionRowsThrough32MB(t *testing.T) {
	skipIfRaced(t) // TestADrainingReaderThatComesLate takes the same path
	const times = 100
	s, r, d := sharing(t, 100_000, "--maxmemory", "32mb")
	s.run(0, append([]string{"enqueue", "--shared", "--batch", "b"}, slices.Repeat([]string{"g.jsonl"}, times)...)...)
	victim, _ := heldAt(s, r, d, 50_000)
	s.worker()
	printed, out := pipe(t)
	cmd := s.command("results", "--wait", "--drain", "b")
	cmd.Stdout = out
	reader := testenv.Start(t, cmd)
	out.Close()
	victim.Kill()
	d.VerifyRepeated(t, steady{printed}, times)
	reader.Expect(0)
	neverFull(t, r)
}

// A steady pipe gives up only if one read hangs, however long all of them take.
type steady struct{ pipe *os.File }

func (s steady) Read(p []byte) (int, error) {
	if err := s.pipe.SetReadDeadline(time.Now().Add(testenv.Deadline)); err != nil {
		return 0, err
	}
	return s.pipe.Read(p)
}

func TestAGigabyteThroughTheAPI(t *testing.T) {
	s, _ := withRedis(t, "--maxmemory", "256mb")
	s.worker()
	server, url := s.serve("dashboard")
	api := newAPIClient(t, url)
	d := testenv.NewDataset(t, "g.jsonl", 1000, 100, 1)
	data := testenv.Must(os.ReadFile(d.Path))
	var copies []io.Reader
	for size := 0; size < 1<<30; size += len(data) {
		copies = append(copies, bytes.NewReader(data))
	}
	times := len(copies)

	api.send("POST /batches?batch=big", io.MultiReader(copies...), 201, fmt.Sprint(`"total":`, 1000*times))
	d.VerifyRepeated(t, strings.NewReader(api.do("GET /batches/big/rows?wait=true", 200).text), times)
	api.do("GET /batches/big", 200, `"done"`)
	api.do("GET /grids/"+d.Hashes[999].String(), 200, fmt.Sprint(`"moves":`, d.Moves[999], ","))
	api.do("DELETE /batches/big", 204)
	api.do("GET /batches/big", 404)

	peak := server.Memory("VmHWM")
	t.Logf("the server took %.0f MB", peak)
	if peak > 150 {
		t.Error("that is more than 150 MB")
	}
}

// More records than may wait for their rows.
func TestLabelOfALargeInputOnRedis(t *testing.T) {
	s, _ := withRedis(t)
	d := testenv.NewDataset(t, "g.pbm", 150_000, 8, 1)
	s.fails(0, "label -o out.jsonl "+d.Path, "150,000 grids")
	d.Verify(t, stdout(s.run(0, "run", "--redis=", "out.jsonl")))
	s.fails(0, "check out.jsonl --stats", "150,000 cached", "150,000 of 150,000 correct")
}
