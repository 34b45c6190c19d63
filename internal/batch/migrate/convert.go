package migrate

import (
	"context"
	"strconv"

	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/batch/redisconn"
	"github.com/snakeq/snakeq/internal/batch/task"
	"github.com/snakeq/snakeq/internal/output/record"
)

// perStep is how many tasks one script converts. Their rows pass through this process and through Lua.
const perStep = 16

// convert does nothing to a batch that has been converted, or is gone. It calls onStep before each step.
func (m *Migration) convert(ctx context.Context, ref ledger.Ref, onStep func()) error {
	run := func(script redisconn.Script, args redisconn.Args) (int, error) {
		onStep()
		args["generation"] = ref.Generation
		return script().Run(ctx, m.conn, ref.ScriptKeys(), args).Int()
	}
	tasks, err := run(beginScript, redisconn.Args{"max_header": task.MaxHeader, "answer_size": task.AnswerSize})
	for first := 0; err == nil && first < tasks; first += perStep {
		args := redisconn.Args{"first": first, "last": min(first+perStep, tasks) - 1}
		if err = m.addTallies(ctx, ref, first, args); err == nil {
			_, err = run(rowsScript, args)
		}
	}
	if err == nil {
		_, err = run(finishScript, redisconn.Args{})
	}
	return err
}

// addTallies counts the rows that some tasks have in format 1, which kept a tally only of those that were drained.
func (m *Migration) addTallies(ctx context.Context, ref ledger.Ref, first int, args redisconn.Args) error {
	fields := make([]string, perStep)
	for i := range fields {
		fields[i] = strconv.Itoa(first + i)
	}
	values, err := m.conn.HMGet(ctx, ref.Key("rows"), fields...).Result()
	for i, value := range values {
		if rows, isThere := value.(string); isThere {
			counts := ledger.NewCounts()
			// Rows that are damaged move as they are, and whoever reads them is told.
			_ = task.EachRow([]byte(rows), func(r *task.Row) error {
				counts.AddRow(new(record.NewRow(&r.Label, &r.Answer)))
				return nil
			})
			args["tally"+fields[i]] = ledger.Tally(counts)
		}
	}
	return err
}
