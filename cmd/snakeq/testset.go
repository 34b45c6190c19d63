package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/spf13/pflag"

	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/internal/input"
	"github.com/snakeq/snakeq/internal/output/record"
	"github.com/snakeq/snakeq/internal/report"
	"github.com/snakeq/snakeq/internal/storage/stores"
)

// A testSet is the flags with which run and label build one: --not-in and --sample.
type testSet struct {
	notIn   []string
	sampler record.Sampler

	// These are set once the datasets of --not-in have been read.
	otherFiles []string
	otherLines remark
}

var testSetFlags = []string{"not-in", "sample", "seed", "per-rotations"}

func (t *testSet) addFlags(flags *pflag.FlagSet) {
	flags.StringArrayVar(&t.notIn, "not-in", nil, "leave out the grids that the dataset at `PATH` has; may be repeated")
	flags.IntVar(&t.sampler.Size, "sample", 0, "write `N` different grids, chosen at random, in input order")
	flags.Uint64Var(&t.sampler.Seed, "seed", 1, "with --sample: the `SEED` of the choice")
	flags.BoolVar(&t.sampler.PerRotations, "per-rotations", false, "with --sample: write N solved grids for each number of rotations")
}

func (t *testSet) check(flags *pflag.FlagSet, paths []string) error {
	for _, name := range []string{"seed", "per-rotations"} {
		if flags.Changed(name) && !flags.Changed("sample") {
			return usagef("--%s needs --sample N", name)
		}
	}
	all := slices.Concat(t.notIn, paths)
	switch stdin := slices.Index(t.notIn, "-"); {
	case flags.Changed("sample") && t.sampler.Size < 1:
		return usagef("--sample: %d is not 1 or more", t.sampler.Size)
	case slices.Contains(t.notIn, ""):
		return usagef("--not-in needs a path")
	case stdin >= 0 && slices.Contains(all[stdin+1:], "-"):
		return usagef("stdin can be read only once, and --not-in takes it")
	}
	return nil
}

// readOthers returns the hashes of the datasets of --not-in, or nil if there are none.
func (a *app) readOthers(ctx context.Context, t *testSet) (*record.HashSet, error) {
	if t.notIn == nil {
		return nil, nil
	}
	opts := input.Options(a.settings.Input)
	opts.KeepFields, opts.KeepGrid = "", false
	var others []*inputFiles // all are listed first, so that a wrong path is told at once
	for _, path := range t.notIn {
		reader, err := a.openWith(ctx, []string{path}, opts)
		if err != nil {
			return nil, fmt.Errorf("--not-in: %w", err)
		}
		others = append(others, &inputFiles{Reader: reader})
	}
	hashes := new(record.HashSet)
	for i, other := range others {
		said, err := a.readOther(ctx, other.Reader, stores.Redact(t.notIn[i]), hashes)
		if err != nil {
			return nil, fmt.Errorf("--not-in: %w", err)
		}
		t.otherFiles = append(t.otherFiles, other.names()...)
		t.otherLines = remark{append(t.otherLines.lines, said.lines...), t.otherLines.isFaulty || said.isFaulty}
	}
	return hashes, nil
}

func (a *app) readOther(ctx context.Context, other *input.Reader, name string, hashes *record.HashSet) (remark, error) {
	var status enqueue.Status
	var done, total atomic.Int64
	a.console.showProgress("reading "+name, func() (int, int) { return int(done.Load()), int(total.Load()) })
	defer a.console.endProgress()
	opts := enqueue.SolveOptions{NoCache: true, OnStatus: func(now enqueue.Status) {
		status = now
		done.Store(int64(now.Done))
		total.Store(int64(likelyTotal(now)))
	}}
	invalid := report.Problems{Of: "--not-in has an invalid record, whose grid may have leaked"}
	err := enqueue.Solve(ctx, public(other), opts, func(rows []enqueue.Row) error {
		for i := range rows {
			if r := &rows[i]; r.Answered() {
				hashes.Add(&r.Hash)
			} else {
				invalid.Add(record.Place(r.Source, r.Member, r.Index, r.ID) + ": " + r.Error)
			}
		}
		return nil
	})
	lines := invalid.Lines()
	if status.Done == 0 {
		lines = append(lines, "--not-in: "+name+" holds no grid")
	}
	isFaulty := len(lines) > 0
	for _, line := range report.FileLines(report.InputCounts(status)) {
		lines = append(lines, "--not-in: "+line)
	}
	return remark{lines, isFaulty}, err
}

// applyTo has a printer write only the sample, and say what became of both flags.
func (t *testSet) applyTo(p *printer) {
	if f := &p.export.Filter; f.NotIn != nil {
		p.remarks = append(p.remarks, func() remark {
			line := fmt.Sprintf("--not-in has %s, and left out %s", report.Count(f.NotIn.Len(), "different grid"), report.Count(f.Leaked(), "record"))
			return remark{append([]string{line}, t.otherLines.lines...), t.otherLines.isFaulty}
		})
	}
	if t.sampler.Size == 0 {
		return
	}
	p.export.Sampler = &t.sampler
	p.remarks = append(p.remarks, func() remark { return t.shortfall(p.writing.Rotations) })
}

// shortfall gives the counts of a sample that is too small.
func (t *testSet) shortfall(asked record.Span) remark {
	shares, size := t.sampler.Shares(asked), t.sampler.Size
	if !slices.ContainsFunc(shares, func(s record.Share) bool { return s.Grids < size }) {
		return remark{}
	}
	line := fmt.Sprintf("too few grids: --sample asks for %s, and there are %s different ones", report.Number(size), report.Number(shares[0].Grids))
	if t.sampler.PerRotations {
		var counts []string
		for _, s := range shares {
			counts = append(counts, fmt.Sprintf("%s with %d", report.Number(s.Grids), s.Rotations))
		}
		line = fmt.Sprintf("too few grids: --sample asks for %s with each number of rotations, and has %s", report.Number(size), strings.Join(counts, ", "))
	}
	return remark{[]string{line}, true}
}
