package main

import (
	"cmp"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/snakeq/snakeq/cmd/snakeq/internal/output"
	"github.com/snakeq/snakeq/cmd/snakeq/internal/report"
	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/grid/gridfile"
)

// A printer writes the rows of a job, and its summary.
type printer struct {
	app     *app
	writing *writing
	to      report.Target
	file    *output.File // nil for stdout
	sink    report.Sink
	// drains means that the rows cannot be read again.
	drains bool
	// rule, if set, gives a page its rulings.
	rule func(*report.Page)
	// conclude, if set, returns more lines for the summary.
	conclude func() []string

	page           report.Page
	summary        report.Summary
	printed, total atomic.Int64
}

// newPrinter returns a printer of result rows. inputs are the files that it must not replace.
func (a *app) newPrinter(w *writing, inputs ...string) (*printer, error) {
	p, err := a.newPrinterWithoutSink(w, a.stdout().Format, inputs)
	if err != nil {
		return nil, err
	}
	p.sink, err = w.newSink(p.to)
	return p, err
}

func (a *app) newPrinterWithoutSink(w *writing, byDefault string, inputs []string) (_ *printer, err error) {
	p := &printer{app: a, writing: w, to: a.stdout()}
	if p.to.Format, err = w.format(a.settings.Format, byDefault); err != nil || w.toStdout() {
		return p, err
	}
	p.file, err = a.create(w.output, inputs...)
	p.to.Out, p.to.Width = p.file, 0
	return p, err
}

// noteRecords takes the records of the rows that print gets next.
func (p *printer) noteRecords(records []gridfile.Record) { p.page.Records = records }

func (p *printer) print(rows []enqueue.Row) error {
	defer p.printed.Add(int64(len(rows)))
	p.page.Rows = rows
	if p.rule != nil {
		p.rule(&p.page)
	}
	p.summary.Add(&p.page)
	for i := range rows {
		if !p.writing.Takes(&p.page, i) {
			continue
		}
		p.summary.Written++
		if err := p.sink.Add(&p.page, i); err != nil {
			return p.unwritten(err)
		}
	}
	return p.unwritten(p.sink.Flush())
}

func (p *printer) unwritten(err error) error {
	if err == nil || p.file == nil {
		return err
	}
	return fmt.Errorf("%s is not written: %w", p.writing.output, err)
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
	closeErr := p.close(err)
	p.app.console.endProgress()
	if err != nil && !errors.Is(err, enqueue.ErrIncomplete) {
		return err
	}
	if closeErr != nil {
		return closeErr
	}
	lines := p.summary.Lines(files, time.Since(p.app.began))
	if p.conclude != nil && err == nil {
		lines = append(lines, p.conclude()...)
	}
	p.app.console.say(lines...)
	if err == nil && (p.summary.Faulty() || p.summary.IsEmpty() && files.Skipped > 0) {
		return errFaulty
	}
	return err
}

// close ends the output of a job that stopped with jobErr. A file gets its name only if it has every row.
func (p *printer) close(jobErr error) error {
	suffix := ""
	switch {
	case jobErr == nil:
	case p.file == nil && (errors.Is(jobErr, enqueue.ErrIncomplete) || p.summary.Written > 0 && !p.writing.stats):
	case p.file != nil && p.drains && p.summary.Written > 0:
		suffix = ".partial"
	case p.file != nil && errors.Is(jobErr, enqueue.ErrIncomplete):
		p.app.console.say(p.writing.output + " is not written, since it would lack rows")
		return nil
	default:
		return nil
	}
	err := p.sink.Close()
	if err == nil && p.file != nil {
		err = p.file.Commit(suffix)
	}
	if err == nil && suffix != "" {
		p.app.console.say("the rows so far have been drained from Redis, so they are kept in " + p.writing.output + suffix)
	}
	return p.unwritten(err)
}
