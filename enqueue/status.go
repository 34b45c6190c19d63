package enqueue

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/snakeq/snakeq/internal/base/meter"
	"github.com/snakeq/snakeq/internal/batch/fleet"
	"github.com/snakeq/snakeq/internal/batch/ledger"
)

// A State is where a batch is in its life.
type State string

// The states of a batch.
const (
	Submitting  = State(ledger.Submitting)  // its input is still being sent
	Interrupted = State(ledger.Interrupted) // its enqueuer is gone; it can be resumed
	Running     = State(ledger.Running)     // all is sent, and some is not solved yet
	Done        = State(ledger.Done)        // every row is there
	Failed      = State(ledger.Failed)      // it needs [Client.Retry] or a resume
	Cancelled   = State(ledger.Cancelled)
	// Unreadable is only in lists. The batch is of a later release, or damaged; it can be removed.
	Unreadable = State(ledger.Unreadable)
)

// Ended reports whether a batch in this state will never change again.
func (s State) Ended() bool { return s == Done || s == Cancelled }

// A Holdup is something other than work that keeps a batch from going on.
type Holdup string

// A batch's holdup is the first of these that holds.
const (
	RedisFull    = Holdup(fleet.RedisFull)
	QueuePaused  = Holdup(fleet.QueuePaused)
	NoWorker     = Holdup(fleet.NoWorker)
	NoOutputRoot = Holdup(fleet.NoOutputRoot)
	NoDataRoot   = Holdup(fleet.NoDataRoot)
)

// Status is a batch's state, and counts of its grids.
type Status struct {
	Batch string
	State State
	// Invalid grids count in Total and Done.
	Total, Done, Cached, Invalid int
	Priority                     Priority
	Created                      time.Time
	// Error says what is wrong with a batch that is failed or unreadable.
	Error string
	// Waiting is empty unless something holds the batch up.
	Waiting Holdup
	// CacheFailed and CacheFull count the grids that were solved while the cache failed, or had no room.
	CacheFailed, CacheFull int
	// Narrow counts the grids that have no free 2x2 block, and so no route.
	Narrow int
	// Shared means that workers read the files. Until all is read, Total then counts only the grids
	// seen so far, and progress is BytesDone of Bytes. Skipped counts the files that were skipped.
	Shared           bool
	Bytes, BytesDone int64
	Skipped          int
	// Notes name some of the files of a shared batch.
	Notes Notes
	// Mismatched counts the answers that differ from their expected ones.
	Mismatched int

	// Output is the folder of a written batch, by its path under the output root. It is empty for any other. Such a batch is
	// also Shared. Its counts grow as files are finished, and include the files that were done before.
	Output           string
	Files, FilesDone int

	// Finished is zero until the batch ends.
	Finished time.Time
	// Submitter is as in [BatchOptions]. It is empty for a batch of an earlier release.
	Submitter string

	// The rest is what the workers tell, once a second.

	// Behind names the batch of higher priority that has the workers, while this one has none.
	Behind string
	// BytesRead is BytesDone with what has been read of the tasks in hand.
	BytesRead int64
	// Rate is the grids that are read in a second, lately. TimeLeft is an estimate, or 0 if there is none.
	Rate     float64
	TimeLeft time.Duration
	// SlowedBy is what the batch's tasks spend nearly all their time on. It is empty if that is solving.
	SlowedBy Phase
	// LastFile names the one file that is left, if one worker has long been reading it because it cannot be cut.
	LastFile string
}

func statusOf(b *ledger.Batch, o fleet.Outlook) Status {
	s := Status{
		Batch: b.Name, State: State(b.State), Total: b.Total, Done: b.Done, Cached: b.Cached, Invalid: b.Invalid,
		Priority: Priority(b.Priority), Created: b.Created, Error: b.Problem(), Waiting: Holdup(o.Holdup),
		CacheFailed: b.CacheFailed, CacheFull: b.CacheFull, Mismatched: b.Mismatched,
		Shared: b.Kind.NamesFiles(), Bytes: b.Bytes, BytesDone: min(b.BytesDone, b.Bytes), Skipped: b.Skipped, Notes: b.Notes,
		Output: b.Output.Path, Files: b.Files, FilesDone: b.FilesDone, Finished: b.Finished, Narrow: b.Narrow,
		Submitter: b.Submitter,
	}
	if b.State == ledger.Done {
		s.BytesDone = s.Bytes
	}
	s.BytesRead = s.BytesDone
	if b.Ended() {
		return s
	}
	s.Behind, s.BytesRead, s.Rate = o.Behind, min(s.BytesDone+o.Unstored, s.Bytes), o.Pace.Grids
	if phase := o.Pace.Bottleneck(); phase != meter.Solving && s.Waiting == "" {
		s.SlowedBy = Phase(phase.String())
	}
	s.LastFile = o.LastFile
	s.TimeLeft = timeLeft(&s, o.Pace)
	return s
}

// timeLeft is 0 unless the batch is being worked on, and its size is known.
func timeLeft(s *Status, pace meter.Work) time.Duration {
	left, perSecond := float64(s.Total-s.Done), pace.Grids
	isUnderWay := s.State == Running
	if s.Bytes > 0 { // the size of the files is known from the start
		left, perSecond = float64(s.Bytes-s.BytesRead), pace.Bytes
		isUnderWay = isUnderWay || s.State == Submitting
	}
	const longest = 365 * 24 * time.Hour
	if !isUnderWay || s.Waiting != "" || s.Behind != "" || perSecond <= 0 || left/perSecond > longest.Seconds() {
		return 0
	}
	return time.Duration(max(math.Ceil(left/perSecond), 1)) * time.Second
}

// Status returns the status of one batch.
func (c *Client) Status(ctx context.Context, id string) (Status, error) {
	b, err := c.ledger.Batch(ctx, id)
	if err != nil {
		return Status{}, inBatch(id, err)
	}
	c.ledger.KeepListed(ctx, b)
	statuses, err := c.statuses(ctx, b)
	if err != nil {
		return Status{}, inBatch(id, err)
	}
	return statuses[0], nil
}

// Batches returns the status of every batch, oldest first.
func (c *Client) Batches(ctx context.Context) ([]Status, error) {
	batches, err := c.ledger.Batches(ctx)
	if err != nil {
		return nil, err
	}
	return c.statuses(ctx, batches...)
}

func (c *Client) statuses(ctx context.Context, batches ...*ledger.Batch) ([]Status, error) {
	var survey *fleet.Survey
	if slices.ContainsFunc(batches, func(b *ledger.Batch) bool { return !b.Ended() }) {
		var err error
		if survey, err = c.fleet.Survey(ctx, batches...); err != nil {
			return nil, err
		}
		c.conn.Observe(survey.Refusal)
	}
	statuses := make([]Status, len(batches))
	for i, b := range batches {
		var outlook fleet.Outlook
		if survey != nil {
			outlook = survey.Outlook(ctx, b)
		}
		statuses[i] = statusOf(b, outlook)
	}
	return statuses, nil
}
