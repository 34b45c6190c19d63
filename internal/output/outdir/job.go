package outdir

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/snakeq/snakeq/internal/batch/task"
	"github.com/snakeq/snakeq/internal/input"
	"github.com/snakeq/snakeq/internal/output/record"
	"github.com/snakeq/snakeq/internal/pipeline"
	"github.com/snakeq/snakeq/internal/storage"
	"github.com/snakeq/snakeq/internal/storage/stores"
)

// A Request says what is to be labelled, where to, and how.
type Request struct {
	Paths   []string
	Dir     string
	Input   input.Options
	Options Options // but for Reading, which comes from Input
	// KeepOrphans accepts outputs whose inputs are gone.
	KeepOrphans bool
}

// A Job is one run of a request.
type Job struct {
	request Request
	stores  *stores.Set
	log     *slog.Logger
	// named is the output folder as the request names it, and dir its one spelling.
	named, dir storage.Location
	nonce      string // stands for the stamp of an input that has none
	began      time.Time
	*listing

	// wasDone has the output of each input that the job began with, and whether that was done then.
	wasDone map[string]bool
	// later are the inputs that have come since. They may be half written, so they are left to the next run.
	later []*Input

	warnUnchecked sync.Once
}

// NewJob lists the inputs, and finds which are done. It writes nothing.
func NewJob(ctx context.Context, r Request) (_ *Job, err error) {
	if r.Dir == "" || r.Dir == "-" {
		return nil, refusef("the output folder needs a name")
	}
	if r.Options, err = r.Options.checked(r.Input); err != nil {
		return nil, err
	}
	j := &Job{request: r, stores: r.Input.Stores(), nonce: rand.Text(), began: time.Now()}
	j.log = cmp.Or(r.Input.Logger, slog.New(slog.DiscardHandler))
	if j.dir, err = j.stores.OutputDir(r.Dir); err != nil {
		return nil, refusef("cannot use the output folder %s: %w", stores.Redact(r.Dir), err)
	}
	j.named, _ = j.stores.Locate(r.Dir) // OutputDir has done so too
	if j.listing, err = j.list(ctx); err != nil {
		return nil, err
	}
	j.wasDone = make(map[string]bool, len(j.inputs))
	for _, in := range j.inputs {
		j.wasDone[in.Output.Name] = in.receipt != nil
	}
	return j, nil
}

// Dir returns the resolved location of the output folder.
func (j *Job) Dir() storage.Location { return j.dir }

// Stores returns those that the job's locations belong to.
func (j *Job) Stores() *stores.Set { return j.stores }

// ID returns the id in the folder's mark. It may be empty before Begin.
func (j *Job) ID() string { return j.mark.ID }

// Template returns a shard that has the job's options.
func (j *Job) Template() task.Shard {
	return task.Shard{Paths: j.request.Options.Paths, Options: j.request.Input}
}

// Begin marks or upgrades the folder, and makes it ready for the pending inputs. It disturbs no writer that is at work there.
func (j *Job) Begin(ctx context.Context) error {
	if j.mark.ID == "" {
		m, err := createMark(ctx, j.named, *j.mark)
		switch {
		case err != nil:
			return err
		case m.Base != j.mark.Base || m.Options.String() != j.mark.Options.String():
			return refusef("another job has just begun the output folder %s, with other paths or options", j.request.Dir)
		}
		j.mark = m
	}
	folder, err := j.open(ctx, j.ID())
	if err != nil {
		return err
	}
	defer folder.Close()
	if err := folder.cannotClean(folder.dir.RemoveAbandoned()); err != nil {
		return err
	}
	if err := folder.upgrade(ctx); err != nil {
		return err
	}
	return j.inheritOutputs(ctx, folder)
}

func (j *Job) open(ctx context.Context, id string) (*Folder, error) {
	return Open(ctx, j.named, ".", id)
}

// Pending returns the inputs that were not done at the last look.
func (j *Job) Pending() (pending []Input) {
	for _, in := range j.inputs {
		if in.receipt == nil {
			pending = append(pending, *in)
		}
	}
	return pending
}

// Progress is how much of a job is done.
type Progress struct {
	// Files and Bytes are those of all inputs.
	Files int
	Bytes int64
	// Done counts the inputs that are done, and their rows. Unlisted counts what the listing has skipped.
	Done, Unlisted record.Counts
}

// Progress is as of the last look.
func (j *Job) Progress() Progress {
	p := Progress{Files: len(j.inputs), Unlisted: j.unlisted}
	for _, in := range j.inputs {
		p.Bytes += in.Bytes()
		if r := in.receipt; r != nil {
			p.Done.Add(r.Counts)
			p.Done.Files++
			p.Done.Bytes += in.Bytes()
		}
	}
	return p
}

// Tasks puts small inputs together. The plan needs only its template and its size.
func Tasks(ctx context.Context, inputs []Input, plan pipeline.Plan) (tasks []task.Written, _ error) {
	plan.KeepWhole, plan.HasStamps, plan.Files = true, true, filesOf(inputs)
	for shard, err := range plan.Shards(ctx) {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		t := task.Written{Shard: shard}
		for _, in := range inputs[:len(shard.Files)] {
			t.Outputs = append(t.Outputs, in.Output)
		}
		tasks, inputs = append(tasks, t), inputs[len(shard.Files):]
	}
	return tasks, nil
}

func filesOf(inputs []Input) (files []task.File) {
	for _, in := range inputs {
		files = append(files, in.File)
	}
	return files
}

// maxRedone bounds how often a job does again what its check has found.
const maxRedone = 3

// Finish looks at every input and output once more, and has those that are not done labelled by redo.
// That catches an input that was edited, and a frozen worker that woke late.
func (j *Job) Finish(ctx context.Context, redo func(context.Context) error) (Summary, error) {
	if !slices.Contains(slices.Collect(maps.Values(j.wasDone)), false) { // it has had nothing to do, so its first look stands
		return j.conclude(ctx)
	}
	for round := 0; ; round++ {
		if err := j.lookAgain(ctx); err != nil {
			return Summary{}, err
		}
		pending := j.Pending()
		switch {
		case len(pending) == 0:
			return j.conclude(ctx)
		case round == maxRedone:
			return Summary{}, fmt.Errorf("%s has been labelled %d times, and still has no receipt that matches it and its output: "+
				"one of them keeps changing, or this machine sees other sizes or times of the outputs than their writers do",
				pending[0].Listed, round+1)
		}
		for _, in := range pending {
			j.wasDone[in.Output.Name] = false
		}
		j.log.Warn("some files or their outputs have changed, so they are labelled again", "files", len(pending), "first", pending[0].Listed)
		if err := redo(ctx); err != nil {
			return Summary{}, err
		}
	}
}

func (j *Job) lookAgain(ctx context.Context) error {
	l, err := j.list(ctx)
	if err == nil && l.mark.ID != j.ID() {
		err = fmt.Errorf("the output folder %s has been removed or replaced meanwhile", j.request.Dir)
	}
	if err != nil {
		return err
	}
	all := l.inputs
	j.listing, l.inputs, j.later = l, nil, nil
	for _, in := range all {
		if _, isKnown := j.wasDone[in.Output.Name]; isKnown {
			l.inputs = append(l.inputs, in)
		} else {
			j.later = append(j.later, in)
		}
	}
	return nil
}
