package input

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// An Option is one of the [Options] that change which grids a file gives. Flags, settings, the
// parameters of an upload and the tasks of a shared batch all come from this one table.
type Option struct {
	// Name is that of its flag. A word of Usage in backquotes names the flag's value.
	Name, Usage string
	// Default is as Set takes it.
	Default string
	// IsList means that its value is a comma-separated list.
	IsList bool
	// Get returns "" for the default.
	Get func(*Options) string
	Set func(o *Options, value string) error
}

// ReadingOptions returns the table. Tasks store the options in this order, so a new one goes last.
func ReadingOptions() []Option {
	return []Option{
		{
			Name: "input-format", Default: "auto", Usage: "read every file as `FORMAT`: " + strings.Join(Formats(), ", "),
			Get: func(o *Options) string { return strings.TrimPrefix(o.Format, "auto") }, Set: setFormat,
		},
		{
			Name: "threshold", Default: strconv.Itoa(DefaultThreshold), Usage: "the darkest `GREY`, from 1 to 255, that is free in a picture",
			Get: getThreshold, Set: setThreshold,
		},
		{Name: "invert", Default: "false", Usage: "read 1 as free and 0 as a wall", Get: getInvert, Set: setInvert},
		{
			Name: "crop", Usage: "solve only the window `R0:R1,C0:C1` (half open, from 0; -1 is one from the far edge)",
			Get: getCrop, Set: setCrop,
		},
		textOption("key", "the only key, column or variable `NAME` that holds the grid (default: grid, else maze, board, map or matrix)",
			func(o *Options) *string { return &o.Key }),
		listOption("wall", "a comma-separated `LIST` of more symbols, numbers or colours that are walls",
			func(o *Options) *string { return &o.Wall }),
		listOption("free", "a comma-separated `LIST` of more symbols, numbers or colours that are free",
			func(o *Options) *string { return &o.Free }),
		listOption("include", "of folders and archives, read only the files that fit a `GLOB`; may be repeated",
			func(o *Options) *string { return &o.Include }),
		listOption("exclude", "of folders and archives, skip the files that fit a `GLOB`; may be repeated",
			func(o *Options) *string { return &o.Exclude }),
	}
}

func textOption(name, usage string, text func(*Options) *string) Option {
	return Option{
		Name: name, Usage: usage,
		Get: func(o *Options) string { return *text(o) },
		Set: func(o *Options, value string) error {
			*text(o) = value
			return nil
		},
	}
}

func listOption(name, usage string, text func(*Options) *string) Option {
	option := textOption(name, usage, text)
	option.IsList = true
	return option
}

func setFormat(o *Options, value string) error {
	if o.Format = value; !slices.Contains(Formats(), value) {
		return fmt.Errorf("%q is not one of %s", value, strings.Join(Formats(), ", "))
	}
	return nil
}

func getThreshold(o *Options) string {
	if o.Threshold == 0 || o.Threshold == DefaultThreshold {
		return ""
	}
	return strconv.Itoa(o.Threshold)
}

func setThreshold(o *Options, value string) (err error) {
	if o.Threshold, err = strconv.Atoi(value); err != nil || o.Threshold < 1 || o.Threshold > 255 {
		return fmt.Errorf("%q is not a whole number from 1 to 255", value)
	}
	return nil
}

func getInvert(o *Options) string {
	if o.Invert {
		return "true"
	}
	return ""
}

func setInvert(o *Options, value string) (err error) {
	if o.Invert, err = strconv.ParseBool(value); err != nil {
		return fmt.Errorf("%q is not true or false", value)
	}
	return nil
}

// getCrop writes the far edge as 0, as tasks store it. Nobody may type it so, since 3:0 is more likely a mistake.
func getCrop(o *Options) string {
	if c := o.Crop; c != (Crop{}) {
		return fmt.Sprintf("%d:%d,%d:%d", c.Top, c.Bottom, c.Left, c.Right)
	}
	return ""
}

func setCrop(o *Options, value string) (err error) {
	if value != "" {
		o.Crop, err = parseCrop(value)
	}
	return err
}
