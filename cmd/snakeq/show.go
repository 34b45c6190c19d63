package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/snakeq/snakeq/cmd/snakeq/internal/draw"
	"github.com/snakeq/snakeq/cmd/snakeq/internal/report"
	"github.com/snakeq/snakeq/grid/gridfile"
	"github.com/snakeq/snakeq/internal/source"
)

func (a *app) showCommand() *cobra.Command {
	var index uint
	var output string
	cmd := &cobra.Command{
		Use:   "show PATH",
		Short: "Draw a grid and its best route",
		Long: `Show draws a grid and its best route, or shades what the snake can reach if there
is none. It needs no Redis. NO_COLOR turns colour off.`,
		Example: `  snakeq show examples/corridor.json
  snakeq show grids.jsonl --index 3 -o route.svg`,
		Args: takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error { return a.show(cmd.Context(), args[0], index, output) },
	}
	cmd.Flags().UintVar(&index, "index", 0, "draw grid `N` of the input, from 0")
	cmd.Flags().StringVarP(&output, "output", "o", "", "write an .svg or .png `FILE`")
	return withKeys(cmd, inputKeys)
}

func (a *app) show(ctx context.Context, path string, index uint, output string) error {
	encode, known := map[string]func(*draw.Picture, io.Writer) error{
		".svg": (*draw.Picture).SVG, ".png": (*draw.Picture).PNG,
	}[strings.ToLower(filepath.Ext(output))]
	if output != "" && !known {
		return usagef("--output: %q does not end in .svg or .png", output)
	}
	rec, err := a.pick(ctx, path, index)
	if err != nil {
		return err
	}
	place := report.Place(rec.Source, rec.Member, rec.Index, rec.ID)
	if rec.Err != nil {
		a.console.say(fmt.Sprintf("invalid: %s: %v", place, rec.Err))
		return errFaulty
	}
	picture := draw.New(rec.Grid)
	caption := place + ": " + picture.Caption()
	if output != "" {
		a.console.say(caption)
		err = writeFile(output, func(w io.Writer) error { return encode(picture, w) })
	} else {
		width, _, notTerminal := term.GetSize(int(os.Stdout.Fd()))
		if notTerminal != nil || width == 0 {
			width = 128
		}
		colour := notTerminal == nil && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
		_, err = fmt.Println(picture.Terminal(width, colour) + caption)
	}
	if moves := picture.Result().Moves; err == nil && rec.Expected != nil && *rec.Expected != moves {
		a.console.say(fmt.Sprintf("mismatch: %s is %d, expected %d", place, moves, *rec.Expected))
		return errFaulty
	}
	return err
}

func (a *app) pick(ctx context.Context, path string, index uint) (gridfile.Record, error) {
	input, err := a.open(ctx, []string{path})
	if err != nil {
		return gridfile.Record{}, err
	}
	var n uint
	for rec := range input.All() {
		if errors.Is(rec.Err, gridfile.ErrRead) {
			return rec, rec.Err
		}
		n++
		if n > index {
			if input.Notes().Coloured != (gridfile.Names{}) {
				a.log.Warn("strong colours were read as greys; --wall and --free can name colours, such as #ff0000")
			}
			return rec, nil
		}
	}
	return gridfile.Record{}, usagef("--index: there is no grid %d; %s has %s, counted from 0", index, source.Redact(path), report.Count(int(n), "grid"))
}

func writeFile(name string, write func(io.Writer) error) error {
	f, err := os.Create(name)
	if err != nil {
		return usageError{err}
	}
	return errors.Join(write(f), f.Close())
}
