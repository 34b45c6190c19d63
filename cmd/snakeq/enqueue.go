package main

import (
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
		Long: `Enqueue submits a batch and prints its id on stdout. It returns when all is sent,
not when all is solved. With --batch, the same command again resumes the batch.`,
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
				if cmd.Flags().Changed(flag) && !a.settings.Shared {
					a.log.Warn("--" + flag + " does nothing without --shared")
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

func (a *app) enqueue(ctx context.Context, c *enqueue.Client, in *inputFiles, id string) error {
	opts := a.settings.BatchOptions()
	opts.ID, opts.Shared = id, in.shared
	batch, err := c.Open(ctx, opts)
	if err != nil {
		return err
	}
	if !batch.IsResumed() {
		a.printID(batch.ID())
	}
	if in.shared == nil {
		a.console.showProgress("sending", func() (int, int) { return int(in.read.Load()), in.estimate() })
	}
	var invalid atomic.Int64
	err = in.submit(ctx, batch, func(rec *gridfile.Record) {
		if rec.Err != nil && !errors.Is(rec.Err, gridfile.ErrRead) && invalid.Add(1) <= record.MaxNamed {
			a.console.say(fmt.Sprintf("invalid: %s: %v", record.Place(rec.Source, rec.Member, rec.Index, rec.ID), rec.Err))
		}
	})
	a.console.endProgress()
	if err != nil {
		if ctx.Err() != nil {
			a.console.say("interrupted; to resume:", "  "+resumeCommand(os.Args, id, batch.ID()))
		}
		return err
	}
	if batch.IsResumed() { // only now is it known to be of this input
		a.printID(batch.ID())
	}

	what := fmt.Sprintf("sent %s, %s invalid", report.Count(int(in.read.Load()), "grid"), report.Number(int(invalid.Load())))
	if in.shared != nil {
		what = fmt.Sprintf("shared %s, %s", report.Count(len(in.Files()), "file"), report.Size(in.bytes()))
	}
	files := record.CountsOf(in.Reader)
	a.summarize(report.SummaryLines("batch "+batch.ID()+": "+what, &files, time.Since(a.began)))
	a.suggestSharing(ctx, c, in)
	if invalid.Load() > 0 || in.shared == nil && in.read.Load() == 0 && files.Skipped > 0 {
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
