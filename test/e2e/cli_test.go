//go:build unix

package e2e

import (
	"bufio"
	"bytes"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/parquet-go/parquet-go"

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

func TestANamedPipeWhoseReaderLeavesIsAFailure(t *testing.T) {
	s := newShell(t)
	testenv.Check(t, syscall.Mkfifo(s.path("out.jsonl"), 0o600))
	for _, args := range [][]string{{"run", testenv.NewDataset(t, "g.pbm", 20_000, 8, 1).Path}, {"gen", "--count", "1000000"}} {
		p := s.start(append(args, "-o", "out.jsonl")...)
		r := testenv.Must(os.Open(s.path("out.jsonl")))
		testenv.Must(bufio.NewReader(r).ReadString('\n'))
		testenv.Check(t, r.Close())
		contains(t, p.Expect(3).Err.String(), "out.jsonl", "broken pipe")
	}
}

// Spark reads a row group only if the offset of its first column, plus half its size, lies in the file.
func TestSparkWouldReadEachRowGroup(t *testing.T) {
	s := newShell(t)
	s.fails(0, "gen --count 400000 --size 6 -o g.pbm", "400,000 grids")
	s.fails(0, "run g.pbm --fields id,hash,moves -o x.parquet", "400,000 grids")
	data := []byte(s.read("x.parquet"))
	groups := testenv.Must(parquet.OpenFile(bytes.NewReader(data), int64(len(data)))).Metadata().RowGroups
	if len(groups) < 2 {
		t.Fatalf("the test needs several row groups, and has %d", len(groups))
	}
	previous := int64(0)
	for i, group := range groups {
		start, size := group.Columns[0].MetaData.DataPageOffset, int64(0)
		for _, column := range group.Columns {
			size += column.MetaData.TotalCompressedSize
		}
		if start < previous || start+size > int64(len(data)) {
			t.Errorf("row group %d has %d bytes from %d, after one that ends at %d, in a file of %d", i, size, start, previous, len(data))
		}
		previous = start + size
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
