package outdir

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/snakeq/snakeq/internal/output/record"
)

// A Summary is what a finished job has to say of all its inputs. enqueue.LabelSummary describes its fields.
type Summary struct {
	Files, DoneBefore int
	Counts, Kept      record.Counts
	Orphans           []string
	ColumnClashes     []string
	EmptyFolders      []string
	Arrived           []string
	UnseenFields      []string
	Slowest           string
	SlowestTime       time.Duration
}

// conclude is for a job whose inputs are all done. It looks at the whole folder.
func (j *Job) conclude(ctx context.Context) (Summary, error) {
	folder, err := j.open(ctx, j.ID())
	if err != nil {
		return Summary{}, err
	}
	defer folder.Close()
	others, err := j.otherOutputs(ctx, folder)
	if err != nil {
		return Summary{}, err
	}
	s := j.summary()
	if !j.request.KeepOrphans {
		s.Orphans = j.orphans(ctx, others)
	}
	if s.ColumnClashes, err = j.alignColumns(ctx, folder, others); err != nil {
		return Summary{}, err
	}
	var done []string
	for _, in := range j.inputs {
		done = append(done, in.Output.Name)
	}
	return s, folder.cannotClean(errors.Join(folder.dir.RemoveUnfinished(ctx, done), folder.dir.RemoveAbandoned()))
}

func (j *Job) summary() Summary {
	p := j.Progress()
	s := Summary{Counts: p.Done, EmptyFolders: j.emptyFolders}
	s.Counts.Add(p.Unlisted)
	var written []*Input // by this job
	for _, in := range j.inputs {
		r := in.receipt
		if r.OutputStamp == "" {
			continue
		}
		s.Files++
		if j.wasDone[in.Output.Name] {
			s.DoneBefore++
		} else {
			written = append(written, in)
		}
		kept := r.written()
		if s.Kept.Grids == 0 {
			s.UnseenFields = slices.Clone(r.Unseen)
		} else if kept.Grids > 0 {
			s.UnseenFields = slices.DeleteFunc(s.UnseenFields, func(name string) bool { return !slices.Contains(r.Unseen, name) })
		}
		s.Kept.Add(*kept)
	}
	for _, in := range j.later {
		s.Arrived = append(s.Arrived, in.Listed)
	}
	s.Slowest, s.SlowestTime = straggler(written, time.Since(j.began))
	return s
}

// straggler returns the input that has taken most of a job's time, and far longer than any other.
func straggler(inputs []*Input, job time.Duration) (string, time.Duration) {
	if len(inputs) < 2 {
		return "", 0
	}
	slices.SortFunc(inputs, func(a, b *Input) int { return cmp.Compare(b.receipt.Seconds, a.receipt.Seconds) })
	longest, next := inputs[0].receipt.Seconds, inputs[1].receipt.Seconds
	if longest < max(1, 0.6*job.Seconds(), 3*next) {
		return "", 0
	}
	return inputs[0].Listed, time.Duration(longest * float64(time.Second))
}
