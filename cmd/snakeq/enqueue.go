package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/grid/gridfile"
	"github.com/snakeq/snakeq/internal/base/fault"
	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/output/record"
	"github.com/snakeq/snakeq/internal/report"
	"github.com/snakeq/snakeq/internal/storage/stores"
)

func (a *app) enqueueCommand() *cobra.Command {
	var id string
	cmd := &cobra.Command{
		Use:   "enqueue PATH...",
		Short: "Submit a batch, and print its id",
		Long: `Enqueue submits a batch and prints its id on stdout. If the input is large and the workers see it, they read
it themselves, and this command helps. Otherwise it sends them the grids. Either way, the files are no longer needed
when it returns. With --batch, the same command again resumes the batch.`,
		Example: `  snakeq enqueue --batch maps datasets/
  snakeq enqueue --shared --data-root /mnt/datasets /mnt/datasets/mazes
  snakeq results --wait "$(snakeq enqueue --priority high grid.json)"`,
		Args: takes(1, -1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			a.grace.Store(int64(5 * time.Second))
			if err := checkBatchName(cmd.Flags(), id); err != nil {
				return err
			}
			for _, flag := range []string{"data-root", "split"} {
				if cmd.Flags().Changed(flag) && a.settings.ByValue {
					a.log.Warn("--" + flag + " does nothing with --shared=false")
				}
			}
			if !cmd.Flags().Changed("priority") && a.settings.Priority == string(enqueue.Normal) {
				a.settings.Priority = "" // a resume warns only of one that was asked for
			}
			input, err := a.openInput(cmd.Context(), paths)
			if err != nil {
				return err
			}
			return a.withClient(cmd.Context(), func(c *enqueue.Client) error { return a.enqueue(cmd.Context(), c, input, id) })
		},
	}
	cmd.Flags().StringVar(&id, "batch", "", "name the batch `ID`, or resume the one of that name")
	return withKeys(cmd, inputKeys, valueKeys, sharedKeys)
}

func checkBatchName(flags *pflag.FlagSet, id string) error {
	if flags.Changed("batch") && !ledger.ValidName(id) {
		return usagef("--batch: %q is not 1 to 64 of [A-Za-z0-9._-], starting with a letter or digit", id)
	}
	return nil
}

// printID returns no error, since success must mean that all was sent, even if nobody reads the id.
func (a *app) printID(batch string) {
	if _, err := fmt.Println(batch); err != nil {
		a.log.Warn("cannot print the id", "batch", batch, "error", err)
	}
}

// A sent is what a summary tells of a batch that has been submitted.
type sent struct {
	batch          *enqueue.Batch
	status         enqueue.Status // the last of an attended batch
	grids, invalid int
}

func (a *app) enqueue(ctx context.Context, c *enqueue.Client, in *inputFiles, named string) error {
	var s sent
	show := func(enqueue.Status) {}
	way := enqueue.WayOptions{Batch: named}
	way.OnStatus = func(now enqueue.Status) {
		s.status = now
		show(now)
	}
	if err := a.chooseWay(ctx, c, in, way); err != nil {
		return err
	}
	opts := a.settings.BatchOptions()
	opts.ID, opts.Shared = cmp.Or(named, ledger.NewName()), in.way.Shared
	send := func(ctx context.Context) error { return a.send(ctx, c, in, opts, &s) }
	var err error
	if in.way.IsAttended {
		show = a.console.followStatus("solving")
		err = a.withOwnWorker(ctx, c, in.way, opts.ID, send)
	} else {
		err = send(ctx)
	}
	a.console.endProgress()
	if err != nil {
		if ctx.Err() != nil && s.batch != nil {
			a.console.say("interrupted; to resume:", "  "+resumeCommand(os.Args, named, opts.ID))
		}
		return err
	}
	if s.batch.IsResumed() { // only now is it known to be of this input
		a.printID(opts.ID)
	}
	return a.concludeSending(ctx, c, in, &s)
}

func (a *app) send(ctx context.Context, c *enqueue.Client, in *inputFiles, opts enqueue.BatchOptions, s *sent) (err error) {
	if s.batch, err = c.Open(ctx, opts); err != nil {
		return err
	}
	if !s.batch.IsResumed() {
		a.printID(opts.ID)
	}
	if in.way.Shared == nil {
		a.console.showProgress("sending", func() (int, int) { return int(in.read.Load()), in.estimate() })
	}
	var invalid atomic.Int64
	err = in.submit(ctx, s.batch, func(rec *gridfile.Record) {
		if rec.Err != nil && !errors.Is(rec.Err, gridfile.ErrRead) && invalid.Add(1) <= record.MaxNamed {
			a.sayInvalid(record.Place(rec.Source, rec.Member, rec.Index, rec.ID), rec.Err.Error())
		}
	})
	s.grids, s.invalid = int(in.read.Load()), int(invalid.Load())
	return err
}

func (a *app) sayInvalid(place, cause string) { a.console.say("invalid: " + place + ": " + cause) }

// concludeSending prints the summary, and returns the command's error.
func (a *app) concludeSending(ctx context.Context, c *enqueue.Client, in *inputFiles, s *sent) error {
	verb, files := "sent", record.CountsOf(in.Reader)
	if in.way.IsAttended {
		verb, files = "solved", report.InputCounts(s.status)
		s.grids, s.invalid = s.status.Total, s.status.Invalid
		rows, _ := c.InvalidRows(ctx, s.batch.ID(), min(s.invalid, record.MaxNamed)) // the summary has their number
		for _, row := range rows {
			a.sayInvalid(record.Place(row.Source, row.Member, row.Index, row.ID), row.Error)
		}
	}
	what := fmt.Sprintf("%s %s, %s invalid", verb, report.Count(s.grids, "grid"), report.Number(s.invalid))
	isUnread := in.way.Shared != nil && !in.way.IsAttended
	if isUnread {
		what = fmt.Sprintf("shared %s, %s", report.Count(len(in.Files()), "file"), report.Size(in.bytes()))
	}
	a.summarize(append(report.SummaryLines("batch "+s.batch.ID()+": "+what, &files, time.Since(a.began)), in.wayLines()...))
	if s.invalid > 0 || !isUnread && s.grids == 0 && files.Skipped > 0 {
		return errFaulty
	}
	return nil
}

var credentials = regexp.MustCompile(`^((?:--redis=)?(?:\w+://)?[^:@]*:).*@|(password=)[^&]*`)

// resumeCommand repeats a command line with its batch's id, and without passwords.
func resumeCommand(args []string, named, id string) string {
	var words []string
	for i, arg := range args {
		if i > 0 && args[i-1] == "--redis" || strings.HasPrefix(arg, "--redis=") {
			arg = credentials.ReplaceAllStringFunc(arg, func(match string) string {
				if m := credentials.FindStringSubmatch(match); m[2] == "" {
					return m[1] + "PASSWORD@"
				}
				return "password=PASSWORD"
			})
		} else {
			arg = stores.Redact(arg)
		}
		words = append(words, fault.ShellWord(arg))
		if named == "" && arg == "enqueue" {
			words, named = append(words, "--batch", id), id
		}
	}
	return strings.Join(words, " ")
}
