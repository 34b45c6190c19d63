package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/internal/fault"
	"github.com/snakeq/snakeq/internal/record"
	"github.com/snakeq/snakeq/internal/storage"
)

// A console keeps rows, messages and the progress bar from writing over each other.
// It is the log handler of the commands that a person watches.
type console struct {
	mu    sync.Mutex
	bar   *progressbar.ProgressBar
	ended bool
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
	if c.bar != nil {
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
	c.say(strings.Split(strings.ReplaceAll(strings.TrimSpace("snakeq: "+withoutSecretArgs(fault.Explain(err), os.Args)), "\n\t", "\n  "), "\n")...)
}

// withoutSecretArgs is for the errors that quote an argument, which may be a URL in the wrong place.
func withoutSecretArgs(message string, args []string) string {
	for _, arg := range args {
		if flag, value, hasValue := strings.Cut(arg, "="); hasValue && strings.HasPrefix(flag, "-") {
			arg = value
		}
		if public := storage.Redact(arg); public != arg && strings.ContainsAny(arg, "@?=") {
			message = strings.NewReplacer(strconv.Quote(arg), strconv.Quote(public), arg, public).Replace(message)
		}
	}
	return message
}

// showProgress draws a bar on a terminal, if the work lasts. measure returns
// the grids done and their likely total, which is -1 if unknown.
func (c *console) showProgress(what string, measure func() (done, total int)) {
	if !isTerminal(os.Stderr) || os.Getenv("TERM") == "dumb" {
		return
	}
	go func() {
		for time.Sleep(400 * time.Millisecond); c.draw(what, measure); {
			time.Sleep(100 * time.Millisecond)
		}
	}()
}

func (c *console) draw(what string, measure func() (done, total int)) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ended {
		return false
	}
	done, total := measure()
	if total >= 0 {
		total = max(total, done+1) // a bar that has been full draws no more
	}
	if c.bar == nil {
		c.bar = progressbar.NewOptions(total, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription(what),
			progressbar.OptionSetWidth(16), progressbar.OptionShowCount(), progressbar.OptionShowIts(),
			progressbar.OptionSetItsString("grids"), progressbar.OptionUseANSICodes(true), progressbar.OptionSetSpinnerChangeInterval(0))
	} else if total >= 0 && c.bar.GetMax() != total {
		c.bar.ChangeMax(total)
	}
	_ = c.bar.Set(done) // a bar is not worth an error
	return true
}

func (c *console) endProgress() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.hideBar()
	c.bar, c.ended = nil, true
}

// followStatus returns a function that shows a batch's status as progress.
func (c *console) followStatus(what string) func(enqueue.Status) {
	var done, total atomic.Int64
	c.showProgress(what, func() (int, int) { return int(done.Load()), cmp.Or(int(total.Load()), -1) })
	return func(s enqueue.Status) {
		done.Store(int64(s.Done))
		total.Store(int64(likelyTotal(s)))
	}
}

// likelyTotal returns how many grids a batch is going to have, or -1.
func likelyTotal(s enqueue.Status) int {
	if s.Bytes > 0 {
		return estimate(int64(s.Done), float64(s.BytesDone)/float64(s.Bytes))
	}
	return s.Total
}

// estimate scales the grids read so far by the share of the input that they came from.
func estimate(grids int64, share float64) int {
	if share < 0 || grids == 0 {
		return -1
	}
	return int(float64(grids) / max(share, 1e-6))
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
