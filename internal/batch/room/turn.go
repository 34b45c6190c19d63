package room

import (
	"context"
	_ "embed"

	"github.com/snakeq/snakeq/internal/batch/redisconn"
)

const turnKey = "snakeq:v1:admitting"

var (
	//go:embed turn.lua
	turnSource string
	turnScript = redisconn.NewScript(turnSource)
)

// TakeTurn reports whether it is an enqueuer's turn to take a reading and admit chunks.
// Without turns, many would see the same room and each fill it. A turn guards only
// memory, never an answer, so it may lapse while its holder is frozen.
func (g *Gauge) TakeTurn(ctx context.Context, enqueuer string) (bool, error) {
	return turnScript.Run(ctx, g.conn, []string{turnKey}, enqueuer, g.conn.Timings.Grace.Milliseconds()).Bool()
}

// EndTurn lets the next enqueuer in. If it fails, the turn lapses.
func (g *Gauge) EndTurn(ctx context.Context, enqueuer string) {
	turnScript.Run(ctx, g.conn, []string{turnKey}, enqueuer, 0)
}
