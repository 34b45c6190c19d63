package enqueue

import (
	"errors"
	"fmt"

	"github.com/snakeq/snakeq/internal/base/fault"
	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/batch/redisconn"
	"github.com/snakeq/snakeq/internal/batch/task"
)

// Errors that callers may want to tell apart, with [errors.Is].
var (
	// ErrUnknown is for a batch that does not exist, or no longer does.
	ErrUnknown = ledger.ErrUnknown
	// ErrUnreadable is for a batch that is [Unreadable]. It can only be removed.
	ErrUnreadable = ledger.ErrUnreadable
	// ErrCancelled is for a submission to a cancelled batch.
	ErrCancelled = ledger.ErrCancelled
	// ErrMismatch is for a resume with other grids or options than the batch began with.
	ErrMismatch = ledger.ErrMismatch
	// ErrOptions is for options that cannot be used, such as those of a batch, or an output folder that is someone else's.
	ErrOptions = errors.New("bad batch option")
	// ErrNoRows is for asking a written batch for its rows, which are in its output folder.
	ErrNoRows = errors.New("it is a written batch, so Redis has none of its rows")
	// ErrFull is for a Redis that has no room for the batch's next task.
	ErrFull = errors.New("there is no room in Redis")
	// ErrIncomplete is for a batch that does not have all its rows.
	ErrIncomplete = errors.New("rows are missing")
	// ErrNeedsResume is for a batch that goes on once its whole input is submitted again. The error may also be ErrIncomplete.
	ErrNeedsResume = errors.New("the batch needs its input again")
	// ErrNeedsRetry is for a batch that goes on after [Client.Retry]. The error is also ErrIncomplete.
	ErrNeedsRetry = errors.New("the batch needs a retry")

	// ErrSettings is for a [Redis] value that cannot be used.
	ErrSettings = redisconn.ErrSettings
	// ErrUnavailable is for a Redis that cannot be reached, or cannot serve for now. Waiting may cure it.
	ErrUnavailable = redisconn.ErrUnavailable
	// ErrRefused is for a Redis that answers, but refuses the password or a command, or might evict tasks.
	ErrRefused = redisconn.ErrRefused
)

// inBatch names the batch in an error.
func inBatch(id string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("batch %q: %w", id, err)
}

var errCancelledForGood = fault.Advise(ErrCancelled, `remove it with "snakeq rm" to use its name again`)

const labelAgain = `run the same "snakeq label" command again, which does only the files that are left`

func checkHasRows(b *ledger.Batch) error {
	if b.Kind == task.KindWritten {
		return fmt.Errorf("%w: they are in the files of %s", ErrNoRows, b.Output.Dir)
	}
	return nil
}

// A wording is how errors speak of a batch. A written one is counted in files, and goes on by its command alone.
type wording struct{ done, resume, retry string }

func wordingOf(b *ledger.Batch) wording {
	if b.Kind == task.KindWritten {
		return wording{
			done:   fmt.Sprintf("%d of %d files done", b.FilesDone, b.Files),
			resume: labelAgain,
			retry:  "once the cause is gone, " + labelAgain,
		}
	}
	return wording{
		done:   fmt.Sprintf("%d of %d grids done", b.Done, b.Total),
		resume: `resume it with "snakeq enqueue --batch ` + b.Name + `" and the same input`,
		retry:  `try "snakeq retry ` + b.Name + `"`,
	}
}

// needsResume marks an error of a batch. when begins the advice.
func needsResume(err error, when string, b *ledger.Batch) error {
	return fault.Advise(fault.Mark(err, ErrNeedsResume), when+wordingOf(b).resume)
}

// incomplete says why a batch lacks rows.
func incomplete(b *ledger.Batch) error {
	because := func(why string) error { return fmt.Errorf("%w: %s", ErrIncomplete, why) }
	done := wordingOf(b).done
	switch {
	case b.State == ledger.Done && b.Drained:
		return because("it is done, but an earlier reader has drained some")
	case b.State == ledger.Done:
		return because("it is done, but they were removed or evicted from Redis")
	case b.State == ledger.Cancelled:
		return because("it was cancelled with " + done)
	case b.State == ledger.Interrupted:
		return needsResume(because(fmt.Sprintf("it was interrupted after %d grids", b.Total)), "", b)
	case b.Damage != "":
		return needsResume(because("it failed ("+b.Problem()+")"), "to mend it, ", b)
	case b.State == ledger.Failed && b.Attended:
		return needsResume(because("it failed ("+b.Problem()+")"), "once the cause is gone, ", b)
	case b.State == ledger.Failed:
		advice := wordingOf(b).retry
		if b.RootsDiffer {
			advice = "" // the cause has its own
		}
		return fault.Advise(fault.Mark(because("it failed ("+b.Problem()+")"), ErrNeedsRetry), advice)
	}
	return fault.Advise(because(fmt.Sprintf("it is still %s, with %s", b.State, done)), "add --wait to stream the rest")
}

const freeAdvice = `free some with "snakeq rm BATCH" or "snakeq cache clear", or raise its maxmemory; the batch can then be resumed`

// explainFull is for a Redis that hides its limit, or that others have filled.
func explainFull(err error) error {
	if redisconn.IsFull(err) {
		return fault.Advise(fmt.Errorf("%w: it is at its maxmemory", ErrFull), freeAdvice+", with a smaller --backlog")
	}
	return err
}
