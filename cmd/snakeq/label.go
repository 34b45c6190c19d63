package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/snakeq/snakeq/internal/record"
)

func (a *app) labelCommand() *cobra.Command {
	j := &job{needsRecords: true, keptFields: "*"}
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
	format, err := w.format(a.settings.Format, record.JSONL)
	switch {
	case err != nil:
		return nil, err
	case format == record.Table && w.formatGiven:
		return nil, usagef("--format: a dataset is jsonl, csv or parquet")
	case format == record.Table:
		format = record.JSONL
	}
	p, err := a.openPrinter(w, format, format == record.JSONL, record.RowColumns, inputs)
	if err != nil {
		return nil, err
	}
	records, err := record.NewDataset(p.to)
	if err != nil {
		return nil, err
	}
	labels := record.NewLabelled(records, w.fields, a.settings.Paths)
	p.sink = labels
	p.conclude = func() (lines []string) {
		for _, name := range labels.Unseen() {
			lines = append(lines, fmt.Sprintf("warning: --fields names %q, which no record has", name))
		}
		return lines
	}
	return p, nil
}
