package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/snakeq/snakeq/cmd/snakeq/internal/label"
	"github.com/snakeq/snakeq/cmd/snakeq/internal/output"
	"github.com/snakeq/snakeq/cmd/snakeq/internal/report"
)

func (a *app) labelCommand() *cobra.Command {
	j := &job{needsRecords: true, needsFields: true}
	cmd := &cobra.Command{
		Use:   "label PATH...",
		Short: "Write a dataset again, with its answers",
		Long: `Label writes each record with its own fields, its grid as a list of rows, and hash,
outcome, moves and rotations. A field of the input that has one of those names, or
path, is kept as input_NAME. It solves as run does.`,
		Example: `  snakeq label mazes.parquet -o labelled.parquet
  snakeq label grids/ --paths --rotations 4: --unique -o hard.jsonl.gz`,
		Args: takes(1, -1),
		RunE: func(cmd *cobra.Command, paths []string) error { return a.label(cmd.Context(), j, paths) },
	}
	j.addFlags(cmd)
	return withKeys(cmd, formatKeys, inputKeys, valueKeys, solveKeys)
}

func (a *app) label(ctx context.Context, j *job, paths []string) error {
	in, err := a.openJob(ctx, j, paths)
	if err != nil {
		return err
	}
	newPrinter := a.newLabelPrinter
	if j.stats {
		newPrinter = a.newPrinter
	}
	out, err := newPrinter(&j.writing, in.names()...)
	if err != nil {
		return err
	}
	return a.solve(ctx, j, in, out)
}

func (a *app) newLabelPrinter(w *writing, inputs ...string) (*printer, error) {
	p, err := a.newPrinterWithoutSink(w, report.JSONL, inputs)
	if err != nil {
		return nil, err
	}
	if p.to.Format == report.Table && w.formatGiven {
		return nil, usagef("--format: a dataset is jsonl, csv or parquet")
	}
	if p.to.Format == report.Table {
		p.to.Format = report.JSONL
	}
	dir := ""
	if p.file != nil {
		dir = p.file.Dir()
	}
	records, err := output.NewRecords(p.to.Out, p.to.Format, dir)
	if err != nil {
		return nil, err
	}
	labels := label.New(records, w.fields, a.settings.Paths)
	p.sink = labels
	p.conclude = func() (lines []string) {
		for _, name := range labels.Unseen() {
			lines = append(lines, fmt.Sprintf("warning: --fields names %q, which no record has", name))
		}
		return lines
	}
	return p, nil
}
