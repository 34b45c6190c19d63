package main

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/snakeq/snakeq/internal/output/record"
	"github.com/snakeq/snakeq/internal/report"
)

func (a *app) labelCommand() *cobra.Command {
	j := &job{needsRecords: true}
	d := &dataset{writing: &j.writing}
	cmd := &cobra.Command{
		Use:   "label PATH...",
		Short: "Write a dataset again, with its answers",
		Long: `Label writes each record with its own fields, its grid, and hash, outcome, moves and
rotations. A field of the input that has one of those names, or path or error, in any letter case, is kept as input_NAME.

With --output-dir, each input file gets an output file, and the same command again does only
those that are not done. With --shared too, the workers read and write the files. Without
--output-dir, it writes one file or stdout, and solves as run does.`,
		Example: `  snakeq label data/ --output-dir labelled/
  snakeq label data/ --output-dir labelled/ --shared
  snakeq label mazes.parquet -o labelled.parquet
  snakeq label grids/ --paths --rotations 4: --unique -o hard.jsonl.gz
  snakeq label pool/ --not-in train/ --sample 4000 -o test.jsonl`,
		Args: takes(1, -1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			if err := cmp.Or(d.check(cmd.Flags()), j.testSet.check(cmd.Flags(), paths)); err != nil {
				return err
			}
			for _, warning := range d.idleFlags(cmd.Flags()) {
				a.log.Warn(warning)
			}
			if cmd.Flags().Changed("output-dir") {
				return a.labelIntoFolder(cmd.Context(), d, paths)
			}
			a.settings.Input.KeepGrid, j.keptFields = d.keepGrid, record.FieldsBehind(j.fields)
			return a.label(cmd.Context(), j, paths)
		},
	}
	j.addFlags(cmd)
	j.testSet.addFlags(cmd.Flags())
	d.addFlags(cmd.Flags())
	return withKeys(cmd, formatKeys, inputKeys, valueKeys, solveKeys, rootKeys)
}

func (a *app) label(ctx context.Context, j *job, paths []string) error {
	in, err := a.openJob(ctx, j, paths)
	if err != nil {
		return err
	}
	if j.stats {
		out, err := a.newPrinter(ctx, &j.writing, in.names()...)
		if err != nil {
			return err
		}
		return a.solve(ctx, j, in, out)
	}
	format, err := a.labelFormat(&j.writing)
	if err != nil {
		return err
	}
	opts := record.LabelOptions{Fields: j.fields, Paths: a.settings.Paths}
	if format == record.Parquet {
		if err := a.labelByCopying(ctx, j, in, opts); !errors.Is(err, record.ErrCannotExtend) {
			return err
		}
		opts.Table, opts.HasSchema = sharedTable(ctx, in)
	}
	out, err := a.newLabelPrinter(ctx, &j.writing, format, opts, in.names()...)
	if err != nil {
		return err
	}
	return a.solve(ctx, j, in, out)
}

func (a *app) labelFormat(w *writing) (string, error) {
	format, err := w.format(a.settings.Format, record.JSONL)
	switch {
	case format == record.Table && w.formatGiven:
		return "", usagef("--format: a dataset is jsonl, csv or parquet")
	case format == record.Table:
		format = record.JSONL
	}
	return format, err
}

func (a *app) newLabelPrinter(ctx context.Context, w *writing, format string, opts record.LabelOptions, inputs ...string) (*printer, error) {
	p, err := a.openPrinter(ctx, w, format, format == record.JSONL, record.RowColumns, inputs)
	if err != nil {
		return nil, err
	}
	labels, err := record.NewLabelled(p.to, opts)
	if err != nil {
		return nil, err
	}
	p.sink = labels
	p.remarks = append(p.remarks, func() remark { return remark{lines: report.UnseenFields(labels.Unseen())} })
	return p, nil
}
