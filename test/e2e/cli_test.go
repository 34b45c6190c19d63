//go:build unix

package e2e

import (
	"bufio"
	"os"
	"strings"
	"testing"

	"github.com/snakeq/snakeq/test/testenv"
)

func TestClosedPipeEndsQuietly(t *testing.T) {
	s := newShell(t)
	for _, args := range [][]string{{"run", testenv.NewDataset(t, "g.pbm", 20_000, 8, 1).Path}, {"gen", "--count", "1000000"}} {
		r, w, err := os.Pipe()
		testenv.Check(t, err)
		cmd := s.command(args...)
		cmd.Stdout = w
		p := testenv.Start(t, cmd)
		w.Close()
		_, err = bufio.NewReader(r).ReadString('\n')
		testenv.Check(t, err)
		if r.Close(); p.Expect(0).Err.String() != "" {
			t.Errorf("%s said %q", args[0], p.Err.String())
		}
	}
}

func TestEmbeddedRunOfManyGrids(t *testing.T) {
	s := newShell(t)
	d := testenv.NewDataset(t, "g.jsonl", 100_000, 8, 1)
	if cached := d.Verify(t, stdout(s.run(0, "run", d.Path))); cached == 0 {
		t.Error("no repeated grid came from the cache")
	}
}

func TestACopyOfStdinIsNeverLeftBehind(t *testing.T) {
	s := newShell(t)
	in, feed := pipe(t)
	p := s.with("TMPDIR="+s.dir).fed(in).start("run", "-")
	// A pipe takes this much only once the copying has begun.
	testenv.Must(feed.WriteString("PK\x03\x04" + strings.Repeat("x", 2<<20)))
	p.Kill()
	s.hasOnly()
}
