package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/snakeq/snakeq/internal/oracle"
	"github.com/snakeq/snakeq/internal/seeded"
	"github.com/snakeq/snakeq/internal/testenv"
)

// BenchmarkRelease runs this tree and testenv.ReleasedCommit in turns, from JSON Lines to JSON Lines.
func BenchmarkRelease(b *testing.B) {
	for _, c := range []struct{ side, grids int }{{100, 100_000}, {16, 1_000_000}} {
		b.Run(strconv.Itoa(c.side), func(b *testing.B) {
			d := testenv.NewDataset(b, "grids.jsonl", c.grids, c.side, 1)
			old, current, root := binaries.Released(b), binaries.Current(b), filepath.Dir(d.Path)
			alone := func(binary string) float64 {
				return float64(c.grids) / startBinary(b, binary, "run", d.Path).wait().verify(b, d).took.Seconds()
			}
			onRedis := func(binary string, flags ...string) (rate, redisMicros float64) {
				r := testenv.StartRedis(b)
				defer r.Kill()
				before := redisCPU(b, r)
				p := startBinary(b, binary, append([]string{"run", "--redis", r.Addr, d.Path}, flags...)...).wait()
				redisMicros = (redisCPU(b, r) - before) * 1e6 / float64(c.grids)
				return float64(c.grids) / p.verify(b, d).took.Seconds(), redisMicros
			}
			medians(b, 5, func(record func(string, float64)) {
				was, is := alone(old), alone(current)
				record("alone-grids/s", is)
				record("x-alone", is/was)

				was, wasMicros := onRedis(old)
				byValue, _ := onRedis(current)
				shared, _ := onRedis(current, "--shared", "--data-root", root)
				uncached, micros := onRedis(current, "--shared", "--data-root", root, "--no-cache")
				record("x-value", byValue/was)
				record("shared-grids/s", shared)
				record("x-shared", shared/was)
				record("nocache-grids/s", uncached)
				record("nocache-redis-µs", micros)
				record("x-less-redis", wasMicros/micros)
			})
		})
	}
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
				took, moves, _ := strings.Cut(string(testenv.Must(exec.Command(program, path).Output())), " ")
				if moves != fmt.Sprintln(want) {
					b.Fatalf("%s gave wrong answers", program)
				}
				return testenv.Must(strconv.ParseFloat(took, 64))
			}
			medians(b, 9, func(record func(string, float64)) { record("x-release", nanoseconds(old)/nanoseconds(current)) })
		})
	}
}
