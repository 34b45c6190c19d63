//go:build unix && !race

package e2e

import (
	"os"
	"slices"
	"testing"
	"time"

	"github.com/snakeq/snakeq/internal/testenv"
)

// This is too much work for the race detector. TestADrainingReaderThatComesLate takes the same path.
func TestTenMillionRowsThrough32MB(t *testing.T) {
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
