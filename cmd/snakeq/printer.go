package main

import (
	"cmp"
	"errors"
	"sync/atomic"
	"time"

	"github.com/snakeq/snakeq/cmd/snakeq/internal/report"
	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/grid/gridfile"
)

// A printer prints the rows of run, results or get, and their summary.
type printer struct {
	app            *app
	out            report.Results
	summary        report.Summary
	printed, total atomic.Int64
}

func (a *app) newPrinter() *printer {
	return &printer{app: a, out: report.NewResults(a.console, a.format())}
}

func (p *printer) print(rows []enqueue.Row) error {
	p.summary.Add(rows)
	defer p.printed.Add(int64(len(rows)))
	return p.out.Write(rows)
}

func (p *printer) noteStatus(s enqueue.Status) {
	p.summary.Batch = s
	total := s.Total
	if s.Bytes > 0 {
		total = estimate(int64(s.Done), float64(s.BytesDone)/float64(s.Bytes))
	}
	p.total.Store(int64(total))
}

// progress returns the rows printed, and their likely total, which is -1 if unknown.
func (p *printer) progress() (done, total int) {
	return int(p.printed.Load()), cmp.Or(int(p.total.Load()), -1)
}

// finish ends a job that stopped with err, and returns the command's error. inputs are the
// readers that have passed over files that the job's status does not count.
func (p *printer) finish(err error, inputs ...*gridfile.Reader) error {
	files := report.Files{Skipped: p.summary.Batch.Skipped, Notes: p.summary.Batch.Notes}
	for _, input := range inputs {
		files.Add(input)
	}
	p.app.console.endProgress()
	if err != nil && !errors.Is(err, enqueue.ErrIncomplete) {
		return err
	}
	if err := p.out.Flush(); err != nil { // a CSV of no rows still has its header
		return err
	}
	p.app.console.say(p.summary.Lines(files, time.Since(p.app.began))...)
	if err == nil && (p.summary.Faulty() || p.summary.IsEmpty() && files.Skipped > 0) {
		return errFaulty
	}
	return err
}
