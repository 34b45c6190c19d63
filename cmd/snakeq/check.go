package main

import (
	"context"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/snakeq/snakeq/cmd/snakeq/internal/judge"
	"github.com/snakeq/snakeq/cmd/snakeq/internal/report"
	"github.com/snakeq/snakeq/grid/gridfile"
	"github.com/snakeq/snakeq/internal/record"
	"github.com/snakeq/snakeq/internal/storage"
)

func (a *app) checkCommand() *cobra.Command {
	j := &job{needsRecords: true, writing: writing{withVerdicts: true}}
	var answers string
	cmd := &cobra.Command{
		Use:   "check PATH...",
		Short: "Judge a program's or a model's answers and routes",
		Long: `Check judges claims. A claim is a number of moves, a path, or both. A path has the letters R, D, V and H, or
the words right, down, rotate clockwise and rotate counterclockwise.

The claims come from the file of answers, or else from the input's own records. Records are joined by id, task_id or
the like, and plain lines are taken in order. The exit status is 1 unless all are correct.`,
		Example: `  snakeq check cases.jsonl --answers model.jsonl
  ./solution < cases.txt | snakeq check cases.txt --answers -`,
		Args: takes(1, -1),
		RunE: func(cmd *cobra.Command, paths []string) error { return a.check(cmd.Context(), j, paths, answers) },
	}
	cmd.Flags().StringVar(&answers, "answers", "", "take the claims from a `FILE`, or - for stdin: JSON, CSV, Parquet, or one to a line")
	j.addFlags(cmd)
	return withKeys(cmd, formatKeys, inputKeys, valueKeys, solveKeys)
}

func (a *app) check(ctx context.Context, j *job, paths []string, answersName string) error {
	if answersName == "-" && slices.Contains(paths, "-") {
		return usagef("stdin cannot be both the grids and the answers")
	}
	j.keptFields = judge.ClaimFields
	claimFor := func(r *gridfile.Record) judge.Claim { return judge.ClaimOf(r.Fields) }
	var conclude func() []string
	if answersName != "" {
		file, err := openAnswers(answersName)
		if err != nil {
			return err
		}
		defer file.Close()
		problems := report.Problems{Of: "answers"}
		answers, err := judge.ReadAnswers(file, problems.Add)
		if err != nil {
			return usagef("--answers: %w", err)
		}
		j.keptFields, claimFor = answers.KeyFields(), answers.For
		conclude = func() []string {
			answers.Finish()
			return problems.Lines()
		}
	}
	in, err := a.openJob(ctx, j, paths)
	if err != nil {
		return err
	}
	out, err := a.newPrinter(ctx, &j.writing, append(in.names(), answersName)...)
	if err != nil {
		return err
	}
	out.summary.Judges, out.conclude = true, conclude
	out.judge = func(r *record.Record) {
		if claim := claimFor(r.Input); r.Answered() {
			ruling := judge.Judge(claim, r.Input.Grid, r.Moves)
			r.Verdict, r.Reason = ruling.Verdict, ruling.Reason
		}
	}
	return a.solve(ctx, j, in, out)
}

func openAnswers(name string) (*os.File, error) {
	if name == "-" {
		return os.Stdin, nil
	}
	if storage.IsURL(name) {
		return nil, usagef("--answers takes a file of this machine, or - for stdin")
	}
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		return nil, usagef("--answers: %s is a folder", name)
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, usagef("--answers: %w", err)
	}
	return file, nil
}
