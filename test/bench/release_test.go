//go:build full

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/snakeq/snakeq/internal/gen/seeded"
	"github.com/snakeq/snakeq/test/oracle"
	"github.com/snakeq/snakeq/test/testenv"
)

// BenchmarkRelease runs this tree and testenv.LastRelease in turns, from JSON Lines to JSON Lines.
func BenchmarkRelease(b *testing.B) {
	for _, c := range []struct{ side, grids int }{{100, 100_000}, {16, 1_000_000}} {
		b.Run(strconv.Itoa(c.side), func(b *testing.B) {
			d := testenv.NewDataset(b, "grids.jsonl", c.grids, c.side, 1)
			old, current, root := binaries.Released(b, testenv.LastRelease), binaries.Current(b), filepath.Dir(d.Path)
			// These return grids a second.
			timed := func(binary string, flags ...string) float64 {
				p := startBinary(b, binary, slices.Concat([]string{"run"}, flags, []string{d.Path})...).wait()
				return float64(c.grids) / p.verify(b, d).took.Seconds()
			}
			onRedis := func(binary string, flags ...string) (rate, redisMicros float64) {
				r := testenv.StartRedis(b)
				defer r.Kill()
				before := redisCPU(b, r)
				rate = timed(binary, append(flags, "--redis", r.Addr)...)
				return rate, (redisCPU(b, r) - before) * 1e6 / float64(c.grids)
			}
			medians(b, 5, func(record func(string, float64)) {
				was, is := timed(old), timed(current)
				record("alone-grids/s", is)
				record("x-alone", is/was)

				shared := []string{"--shared", "--data-root", root}
				for mode, flags := range map[string][]string{"value": {"--shared=false"}, "shared": shared, "nocache": append(shared, "--no-cache")} {
					was, _ := onRedis(old, flags...)
					is, micros := onRedis(current, flags...)
					record(mode+"-grids/s", is)
					record(mode+"-redis-µs", micros)
					record("x-"+mode, is/was)
				}
				label := func(binary string) float64 {
					return startBinary(b, binary, "label", d.Path, "-o", os.DevNull, "--format", "jsonl").wait().took.Seconds()
				}
				record("x-label", label(old)/label(current))
			})
		})
	}
}

// BenchmarkReleaseWritten does the same for a written batch, with one worker.
func BenchmarkReleaseWritten(b *testing.B) {
	const files, grids = 40, 100_000
	shards, d := parquetShards(b, files, grids)
	root := filepath.Dir(shards)
	seconds := func(binary string) float64 {
		r, out := testenv.StartRedis(b), filepath.Join(root, "labelled")
		defer r.Kill()
		flags := []string{"--redis", r.Addr, "--data-root", root, "--output-root", root}
		defer startBinary(b, binary, append([]string{"worker"}, flags...)...).stop()
		label := startBinary(b, binary, append([]string{"label", shards, "--output-dir", out, "--shared"}, flags...)...).wait()
		verifyShards(b, out, files, d)
		return label.took.Seconds()
	}
	old, current := binaries.Released(b, testenv.LastRelease), binaries.Current(b)
	medians(b, 5, func(record func(string, float64)) { record("x-written", seconds(old)/seconds(current)) })
}

// redisCPU returns seconds.
func redisCPU(b *testing.B, r *testenv.Redis) float64 {
	return testenv.Must(strconv.ParseFloat(r.Info(b, "used_cpu_sys"), 64)) + testenv.Must(strconv.ParseFloat(r.Info(b, "used_cpu_user"), 64))
}

// BenchmarkReleaseSolver does the same for the solver alone, at 1024x1024.
func BenchmarkReleaseSolver(b *testing.B) {
	old, current := binaries.Program(b, "testdata/solvertime/main.go")
	for _, kind := range kinds {
		b.Run(kind, func(b *testing.B) {
			var bfs oracle.BFS
			var data []byte
			var want []int
			for source := seeded.New(1); len(want) < 300; {
				g := newGrid(b, source, kind, 1024)
				data, want = append(data, g.PBM()...), append(want, bfs.Moves(oracle.Unpack(g)))
			}
			path := filepath.Join(b.TempDir(), "grids.pbm")
			testenv.Check(b, os.WriteFile(path, data, 0o600))
			nanoseconds := func(program string) float64 {
				took, moves, _ := strings.Cut(string(testenv.Must(testenv.Command(program, path).Output())), " ")
				if moves != fmt.Sprintln(want) {
					b.Fatalf("%s gave wrong answers", program)
				}
				return testenv.Must(strconv.ParseFloat(took, 64))
			}
			medians(b, 9, func(record func(string, float64)) { record("x-release", nanoseconds(old)/nanoseconds(current)) })
		})
	}
}
