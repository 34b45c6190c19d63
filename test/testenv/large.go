package testenv

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
)

// Repeated writes a file that holds the dataset's so many times, and returns its path.
func (d *Dataset) Repeated(t testing.TB, times int) string {
	t.Helper()
	out := Must(os.Create(filepath.Join(t.TempDir(), filepath.Base(d.Path))))
	defer out.Close()
	data := Must(os.ReadFile(d.Path))
	for range times {
		Must(out.Write(data))
	}
	Check(t, out.Sync()) // so that it is not written out during a measurement
	return out.Name()
}

// Gzipped writes the dataset's lines to so many gzip files, and returns their folder.
func (d *Dataset) Gzipped(t testing.TB, files int) string {
	t.Helper()
	dir := t.TempDir()
	lines := slices.Collect(bytes.Lines(Must(os.ReadFile(d.Path))))
	for i := range files {
		var packed bytes.Buffer
		z := Must(gzip.NewWriterLevel(&packed, gzip.BestSpeed))
		for _, line := range lines[i*len(lines)/files : (i+1)*len(lines)/files] {
			Must(z.Write(line))
		}
		Check(t, z.Close())
		Check(t, os.WriteFile(filepath.Join(dir, fmt.Sprintf("%03d.jsonl.gz", i)), packed.Bytes(), 0o600))
	}
	return dir
}

// VerifyRepeated is Verify for the dataset so many times over, in any number of files. It streams.
func (d *Dataset) VerifyRepeated(t testing.TB, results io.Reader, times int) {
	t.Helper()
	hashes, moves := make([][]byte, len(d.Moves)), make([][]byte, len(d.Moves))
	for i := range d.Moves {
		hashes[i], moves[i] = fmt.Appendf(nil, `,"hash":"%s"`, d.Hashes[i]), fmt.Appendf(nil, `"moves":%d,`, d.Moves[i])
	}
	rows, next := 0, 0
	for lines := bufio.NewScanner(results); lines.Scan(); rows++ {
		_, rest, _ := bytes.Cut(lines.Bytes(), []byte(`"index":`))
		digits, rest, hasHash := bytes.Cut(rest, hashes[rows%len(hashes)])
		index, _ := strconv.Atoi(string(digits)) // hasHash covers an error
		if !hasHash || !bytes.Contains(rest, moves[rows%len(moves)]) || index != next && index != 0 {
			t.Fatalf("row %d is %s", rows, lines.Bytes())
		}
		next = index + 1
	}
	if rows != times*len(d.Moves) {
		t.Fatalf("%d rows, want %d", rows, times*len(d.Moves))
	}
}
