package ledger

import (
	"context"
	"crypto/rand"
	"slices"
	"strconv"
	"time"

	"github.com/snakeq/snakeq/internal/batch/redisconn"
	"github.com/snakeq/snakeq/internal/batch/task"
	"github.com/snakeq/snakeq/internal/output/record"
)

// A Commit is the next step of a task: a page of rows, its closing, or both.
type Commit struct {
	Task   int
	Digest string
	Last   int // the last task of its file, if it is a range of one

	Page      int    // how many it has stored before
	Rows      []byte // nil if it has no page
	Counts    *record.Counts
	BytesRead int64 // of its files so far
	// TakesRest means that the task reads the rest of its file, whose later ranges are void.
	TakesRest bool
	Closing   *task.Closing // in the last commit
	// Force makes even a full Redis take it. That is for one whose room was reserved, or that a draining reader needs.
	Force bool
}

// A CommitResult is what became of a commit.
type CommitResult string

// The results of a commit.
const (
	Stored      CommitResult = "first"
	PageKnown   CommitResult = "known"   // another try has stored it
	TaskClosed  CommitResult = "closed"  // or void, or its batch is cancelled or gone
	PagesLost   CommitResult = "gap"     // Redis has lost the pages before it
	FileChanged CommitResult = "changed" // see MarkChanged
)

// Commit stores a task's next step and moves the counters, exactly once.
func (l *Ledger) Commit(ctx context.Context, ref Ref, c Commit) (CommitResult, error) {
	args := redisconn.Args{
		"task": c.Task, "digest": c.Digest, "last": max(c.Last, c.Task), "page": c.Page, "has_invalid": c.Counts.Invalid > 0,
		"counts": Tally(c.Counts), "bytes_read": c.BytesRead, "takes_rest": c.TakesRest, "closing": "", "force": c.Force,
	}
	if c.Closing != nil {
		args["closing"] = c.Closing.String()
	}
	var reply []string
	var err error
	if c.Rows == nil {
		reply, err = l.run(ctx, commitScript, ref, args)
	} else {
		reply, err = l.commitWithRows(ctx, ref, args, c.Rows)
	}
	switch {
	case IsOver(err):
		return TaskClosed, nil
	case err != nil:
		return "", err
	}
	return CommitResult(reply[0]), nil
}

// commitWithRows puts the rows beside the script, which only renames them. Through Lua they would
// cost Redis more than all else of a batch without a cache. Their key lapses if this process dies.
func (l *Ledger) commitWithRows(ctx context.Context, ref Ref, args redisconn.Args, rows []byte) ([]string, error) {
	key, beside := ref.Key("newpage:"+rand.Text()), ref.withGeneration(args)
	beside["rows_key"] = key
	pipe := l.conn.Pipeline()
	pipe.Set(ctx, key, rows, time.Minute)
	commit := commitScript().EvalSha(ctx, pipe, ref.ScriptKeys(), beside)
	pipe.Unlink(ctx, key)
	if _, err := pipe.Exec(ctx); redisconn.IsTransient(err) {
		return nil, err
	}
	if reply, err := results(commit); commit.Err() == nil && !slices.Contains(reply, "nokey") {
		return reply, err
	}
	// Redis may not know the script yet, or be too full for the key. Any other error comes again.
	args["rows"] = rows
	return l.run(ctx, commitScript, ref, args)
}

// MarkChanged refuses further pages from every range of a file, until a failed task is retried. last is the
// file's last task. A range that opens the file after an edit in its middle cannot see that edit for itself.
func (l *Ledger) MarkChanged(ctx context.Context, ref Ref, last int) error {
	return l.do(ctx, changedScript, ref, redisconn.Args{"last": last})
}

// Progress is what the ledger has of a task.
type Progress struct {
	// Task has no state if it is closed, or its batch is cancelled or gone.
	Task
	counters counters // of its pages
}

// Progress reads how far a task has come.
func (l *Ledger) Progress(ctx context.Context, ref Ref, n int) (Progress, error) {
	field := strconv.Itoa(n)
	pipe := l.conn.Pipeline()
	tally, words := askFields(ctx, pipe, ref.Key("rows"), field+":tally"), askFields(ctx, pipe, ref.Key("open"), field)
	hasInput := pipe.Exists(ctx, ref.input(n))
	if _, err := pipe.Exec(ctx); err != nil {
		return Progress{}, err
	}
	p := Progress{counters: parseCounters(tally.Val()[0])}
	if hasInput.Val() > 0 {
		p.Task = parseTask(n, words.Val()[0])
	}
	p.Pages = p.counters["pages"]
	return p, nil
}

// IsOpen reports whether the task takes more commits.
func (p Progress) IsOpen() bool { return p.State != "" }
