package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strconv"
	"strings"
	"sync"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/snakeq/snakeq/internal/base/fault"
	"github.com/snakeq/snakeq/internal/output/record"
	"github.com/snakeq/snakeq/internal/storage/stores"
)

// A console keeps rows, messages and the progress bar from writing over each other.
// It is the log handler of the commands that a person watches.
type console struct {
	mu      sync.Mutex
	bar     *progressbar.ProgressBar
	isDrawn bool   // the last line has the bar, or what stands for it
	stage   string // what stands for the bar, until a grid is done
	ended   int    // counts the bars that have ended
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// terminalWidth returns 0 if stdout has none.
func terminalWidth() int {
	width, _, err := term.GetSize(int(os.Stdout.Fd()))
	if err != nil {
		return 0
	}
	return width
}

// Write writes to stdout.
func (c *console) Write(p []byte) (int, error) {
	if isTerminal(os.Stdout) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.hideBar()
	}
	return os.Stdout.Write(p)
}

func (c *console) hideBar() {
	if c.isDrawn {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
	}
}

// say writes lines to stderr. They may hold users' text.
func (c *console) say(lines ...string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.hideBar()
	for _, line := range lines {
		fmt.Fprintln(os.Stderr, record.Clean(line))
	}
}

func (c *console) error(err error) {
	c.say(strings.Split("snakeq: "+withoutSecretArgs(fault.Explain(err), os.Args), "\n")...)
}

// withSuggestionsAsAdvice is for an error of cobra, which puts the commands that may have been meant on lines of its text.
func withSuggestionsAsAdvice(err error) error {
	const heading = "Did you mean this?"
	text, commands, hasAny := strings.Cut(err.Error(), "\n\n"+heading)
	if !hasAny {
		return err
	}
	return fault.Advise(errors.New(text), "\n"+heading+strings.TrimRight(strings.ReplaceAll(commands, "\t", "  "), "\n"))
}

// withoutSecretArgs is for the errors that quote an argument, which may be a URL in the wrong place.
func withoutSecretArgs(message string, args []string) string {
	for _, arg := range args {
		if flag, value, hasValue := strings.Cut(arg, "="); hasValue && strings.HasPrefix(flag, "-") {
			arg = value // an error may quote that alone
		}
		if public := stores.Redact(arg); public != arg && strings.ContainsAny(arg, "@?=") {
			message = strings.NewReplacer(strconv.Quote(arg), strconv.Quote(public), arg, public).Replace(message)
		}
	}
	return message
}

func (c *console) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelInfo }
func (c *console) WithAttrs([]slog.Attr) slog.Handler               { return c }
func (c *console) WithGroup(string) slog.Handler                    { return c }

func (c *console) Handle(_ context.Context, r slog.Record) error {
	line := "snakeq: " + r.Message
	for attr := range r.Attrs {
		line += " " + withAdvice(nil, attr).String()
	}
	c.say(line)
	return nil
}

// warnings passes on only warnings and errors.
type warnings struct{ slog.Handler }

func (warnings) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }

// withAdvice makes a log say what to do about an error.
func withAdvice(_ []string, attr slog.Attr) slog.Attr {
	if err, isError := attr.Value.Any().(error); isError {
		return slog.String(attr.Key, fault.Explain(err))
	}
	return attr
}
