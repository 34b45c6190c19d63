//go:build full

package migrate

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/snakeq/snakeq/test/testenv"
)

// A cutter lets so many commands or pipelines reach Redis. That is all that Redis sees of a process that is killed.
type cutter struct{ left int }

var errKilled = errors.New("killed")

func (c *cutter) pass() error {
	if c.left--; c.left < 0 {
		return errKilled
	}
	return nil
}

func (*cutter) DialHook(next redis.DialHook) redis.DialHook { return next }

func (c *cutter) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		if err := c.pass(); err != nil {
			return err
		}
		return next(ctx, cmd)
	}
}

func (c *cutter) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		if err := c.pass(); err != nil {
			return err
		}
		return next(ctx, cmds)
	}
}

func TestAMigrationThatIsCutAtAnyStepEndsTheSame(t *testing.T) {
	forEachRelease(t, func(t *testing.T, f fixture) {
		victim, cut := testenv.Connect(t, f.Redis), new(cutter)
		victim.Conn.AddHook(cut)
		for batch := range f.dumps {
			if testing.Short() && !strings.Contains(batch, "half") {
				continue
			}
			f.restore(batch)
			want := f.migrated()
			for steps, isCut := 1, true; isCut; steps++ {
				f.restore(batch)
				cut.left = steps
				_ = New(victim.Conn).All(f.Ctx) // whatever it says, the next one must end the same
				isCut = cut.left < 0
				if got := f.migrated(); got != want {
					t.Fatalf("%s, cut after %d steps, ends as\n%.3000s\nand else as\n%.3000s", batch, steps, got, want)
				}
			}
		}
	})
}
