package testenv

import (
	"github.com/snakeq/snakeq/internal/batch/task"
	"github.com/snakeq/snakeq/internal/gen/seeded"
	"github.com/snakeq/snakeq/solver"
)

// GridsPerChunk is the size of the chunks that Chunks makes.
const GridsPerChunk = 3

// Chunks makes the first chunks of a batch. Their grids depend only on the seed.
func Chunks(batch, generation string, count int, seed uint64) []task.Packed {
	source, chunks := seeded.New(seed), make([]task.Packed, count)
	for i := range chunks {
		var b task.Builder
		b.Start(nil)
		for j := range GridsPerChunk {
			b.Add(task.Label{Source: "g", Index: i*GridsPerChunk + j}, source.Random(6, 6, 0.2))
		}
		chunks[i] = b.Pack(task.Header{Batch: batch, Generation: generation, Number: i})
	}
	return chunks
}

// Solve returns a chunk's answers, and its rows as a worker would commit them.
func Solve(packed task.Packed) (answers []task.Answer, rows []byte) {
	var c task.Chunk
	Must(0, c.Decode(packed.Data))
	for _, g := range c.Grids {
		answers = append(answers, task.Answer{Hash: g.Hash(), Rows: g.Rows(), Cols: g.Cols(), Result: new(solver.Solver).Solve(g)})
	}
	return answers, task.AppendRows(nil, c.Labels, answers)
}
