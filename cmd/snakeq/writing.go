package main

import (
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/snakeq/snakeq/cmd/snakeq/internal/output"
	"github.com/snakeq/snakeq/cmd/snakeq/internal/report"
	"github.com/snakeq/snakeq/internal/field"
)

// A writing is the flags that say which rows run, results, label and check write, and where.
type writing struct {
	report.Filter
	output      string
	fields      []string
	stats       bool
	formatGiven bool // by its flag, which comes before a file's ending
	withRulings bool
}

func (w *writing) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVarP(&w.output, "output", "o", "", "write a `FILE`: .jsonl, .csv or .parquet, the first two also .gz or .zst")
	flags.StringSliceVar(&w.fields, "fields", nil, "write this `LIST` of fields, in order; rotations is one more to choose from")
	flags.StringSliceVar(&w.Only, "only", nil, "write the rows that have one of this `LIST` of outcomes, verdicts or mismatch")
	flags.Var(&w.Rotations, "rotations", "write the solved grids that need `MIN:MAX` rotations; either may be left out")
	flags.BoolVar(&w.Unique, "unique", false, "write only the first row of each hash")
	flags.BoolVar(&w.stats, "stats", false, "write one record of counts, in place of the rows")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		w.formatGiven = flags.Changed("format")
		return w.check(flags.Changed("fields"), flags.Changed("only"))
	}
}

func (w *writing) check(hasFields, hasOnly bool) error {
	for _, list := range [][]string{w.fields, w.Only} {
		for i := range list {
			list[i] = strings.TrimSpace(list[i])
		}
	}
	switch {
	case hasFields && len(w.fields) == 0, hasOnly && len(w.Only) == 0:
		return usagef("--fields and --only need at least one name")
	case hasFields && w.stats:
		return usagef("give --fields or --stats, not both")
	case len(slices.Compact(slices.Sorted(slices.Values(w.fields)))) < len(w.fields):
		return usagef("--fields names a field twice")
	}
	if err := w.Check(w.withRulings); err != nil {
		return usagef("--only: %w", err)
	}
	return nil
}

func (w *writing) toStdout() bool { return w.output == "" || w.output == "-" }

var formatByEnding = map[string]string{".jsonl": report.JSONL, ".ndjson": report.JSONL, ".csv": report.CSV, ".parquet": report.Parquet}

// format returns byDefault for stdout, unless a setting says otherwise.
func (w *writing) format(setting, byDefault string) (string, error) {
	ending, packing := output.Endings(w.output)
	format := formatByEnding[ending]
	switch {
	case w.toStdout() && setting == "":
		format = byDefault
	case w.toStdout() || w.formatGiven || format == "" && setting != "":
		format = setting
	case format == "":
		return "", usagef("--output: %q does not end in .jsonl, .csv or .parquet; rename it, or add --format", w.output)
	}
	switch {
	case format == report.Parquet && packing != "":
		return "", usagef("--output: Parquet is compressed already; leave out %s", packing)
	case format == report.Parquet && w.toStdout() && isTerminal(os.Stdout):
		return "", usagef("Parquet is not for a terminal: add -o FILE")
	}
	return format, nil
}

// newSink returns the writer of result rows, or of their counts.
func (w *writing) newSink(to report.Target) (report.Sink, error) {
	columns, err := report.ChooseColumns(w.fields, w.withRulings)
	if err != nil {
		return nil, usagef("--fields: %w", err)
	}
	types := report.StatsColumns(w.withRulings)
	if !w.stats {
		types = nil
		for _, c := range columns {
			types = append(types, *c.Type())
		}
	}
	newText := func(to report.Target) report.Sink {
		if w.stats {
			return report.NewStats(to, types)
		}
		return report.NewResults(to, columns)
	}
	if to.Format != report.Parquet {
		return newText(to), nil
	}
	return newConverted(to.Out, types, newText)
}

// A converted sink writes Parquet, by way of JSON Lines.
type converted struct {
	report.Sink
	converter *output.Converter
}

func newConverted(out io.Writer, types []field.Type, newText func(report.Target) report.Sink) (report.Sink, error) {
	converter, err := output.NewConverter(out, types)
	return converted{newText(report.Target{Out: converter, Format: report.JSONL}), converter}, err
}

func (c converted) Close() error {
	if err := c.Sink.Close(); err != nil {
		return err
	}
	return c.converter.Close()
}

// create begins a file that is removed again unless it is committed. It replaces none of the inputs.
func (a *app) create(name string, inputs ...string) (*output.File, error) {
	file, err := output.Create(name, func(old fs.FileInfo) bool {
		return slices.ContainsFunc(inputs, func(input string) bool {
			info, err := os.Stat(input)
			if input == "-" {
				info, err = os.Stdin.Stat()
			}
			return err == nil && os.SameFile(old, info)
		})
	})
	if err != nil {
		return nil, usageError{err}
	}
	a.file.Store(file)
	return file, nil
}
