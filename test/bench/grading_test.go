//go:build full

package bench

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/snakeq/snakeq/test/testenv"
)

// stats returns the record that a command has printed under --stats.
func (p *process) stats(b *testing.B) (s struct{ Grids, Claims, Correct int }) {
	testenv.Must(p.out.Seek(0, io.SeekStart))
	testenv.Check(b, json.NewDecoder(p.out).Decode(&s))
	return s
}

// BenchmarkNotIn leaves 10 million 12x12 grids out of 200,000, half of which are among them.
// It is timed against run on the 10 million, whose rows are thrown away. PBM is the format that run reads fastest.
func BenchmarkNotIn(b *testing.B) {
	for _, format := range []string{"jsonl", "pbm"} {
		b.Run(format, func(b *testing.B) {
			gen := func(count, seed string) string {
				path := filepath.Join(b.TempDir(), "grids."+format)
				run(b, "gen", "-n", count, "--size", "12", "--walls", "0.4", "--seed", seed, "-o", path)
				return path
			}
			train, leaked, fresh := gen("10000000", "1"), gen("100000", "1"), gen("100000", "2")
			medians(b, 5, func(record func(string, float64)) {
				plain := run(b, "run", train, "-o", os.DevNull, "--format", "jsonl")
				filtered := run(b, "run", leaked, fresh, "--not-in", train, "--stats")
				if kept := filtered.stats(b).Grids; kept != 100_000 {
					b.Fatalf("%d grids are kept", kept)
				}
				record("s", filtered.took.Seconds())
				record("x-run", filtered.took.Seconds()/plain.took.Seconds())
				record("MB", filtered.megabytes())
			})
		})
	}
}

// BenchmarkSample labels a sample of 12x12 records, for two sizes of the input and two of the sample.
func BenchmarkSample(b *testing.B) {
	for _, grids := range []string{"500000", "5000000"} {
		pool := filepath.Join(b.TempDir(), "pool.jsonl")
		run(b, "gen", "-n", grids, "--size", "12", "--walls", "0.4", "--with-answers", "-o", pool)
		for _, size := range []int{1000, 100_000} {
			b.Run(fmt.Sprintf("%d-of-%s", size, grids), func(b *testing.B) {
				medians(b, 3, func(record func(string, float64)) {
					sample := run(b, "label", pool, "--sample", strconv.Itoa(size))
					if written := run(b, "run", sample.out.Name(), "--unique", "--stats").stats(b).Grids; written != size {
						b.Fatalf("the sample has %d different grids", written)
					}
					record("MB", sample.megabytes())
				})
			})
		}
	}
}

// BenchmarkCheck judges shuffled routes in longer texts, every fourth of which stops short, and writes a report.
func BenchmarkCheck(b *testing.B) {
	for _, c := range []struct{ grids, side, samples int }{{10_000, 16, 1}, {1_000_000, 16, 1}, {62_500, 100, 16}} {
		claims := c.grids * c.samples
		b.Run(fmt.Sprintf("%dx%d-of-side-%d", c.grids, c.samples, c.side), func(b *testing.B) {
			cases, page := filepath.Join(b.TempDir(), "cases.jsonl"), filepath.Join(b.TempDir(), "report.html")
			run(b, "gen", "-n", strconv.Itoa(c.grids), "--size", strconv.Itoa(c.side), "--rotations", "0:8", "--with-answers", "-o", cases)
			answers := writeReplies(b, cases, claims)
			medians(b, 3, func(record func(string, float64)) {
				check := start(b, "check", cases, "--answers", answers, "--report", page, "--stats").waitFor(1)
				if s := check.stats(b); s.Claims != claims || s.Correct != claims*3/4 {
					b.Fatalf("%d of %d claims are correct", s.Correct, s.Claims)
				}
				record("s", check.took.Seconds())
				record("MB", check.megabytes())
				record("report-KB", float64(testenv.Must(os.Stat(page)).Size())/1024)
			})
		})
	}
}

func writeReplies(b *testing.B, cases string, count int) (path string) {
	solved := run(b, "run", cases, "--fields", "id,path")
	testenv.Must(solved.out.Seek(0, io.SeekStart))
	rows := testenv.Decode[testenv.Row](b, solved.out)
	file := testenv.Must(os.Create(filepath.Join(b.TempDir(), "replies.jsonl")))
	defer file.Close()
	out := bufio.NewWriter(file)
	for _, i := range rand.New(rand.NewPCG(1, 1)).Perm(count) {
		row := rows[i%len(rows)]
		if i%4 == 0 {
			row.Path = row.Path[:len(row.Path)-1]
		}
		fmt.Fprintf(out, `{"id":%q,"model":"small","response":"I went around the walls.\n<answer>%s</answer>"}`+"\n", row.ID, row.Path)
	}
	testenv.Check(b, out.Flush())
	return file.Name()
}
