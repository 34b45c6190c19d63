// Package hashes reads lists of grids' hashes, and looks them up in the cache.
package hashes

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/grid/gridfile"
)

const (
	maxLine = 64 << 10
	// maxHashes are looked up together. They are many, since short ones take a pass over Redis's keys each time.
	maxHashes = 20_000
)

// ErrLongLine is for a list that cannot be read to its end.
var ErrLongLine = errors.New("a line of hashes may have 64 KB")

// IsHash reports whether a word is a hash, whole or short.
func IsHash(word string) bool {
	return len(word) >= 12 && len(word) <= 64 && strings.Trim(word, "0123456789abcdefABCDEF") == ""
}

// Detect tells a list of hashes from a file of grids that would be read with opts. all has the whole of r.
func Detect(r io.Reader, opts gridfile.Options) (all io.Reader, isList bool) {
	in := bufio.NewReaderSize(r, maxLine)
	return in, opts.Format == "auto" && opts.Wall+opts.Free == "" && beginsWithHash(in)
}

// firstWord also takes the lines of sha256sum, and of jq without -r.
func firstWord(line string) string {
	words := append(strings.Fields(strings.TrimPrefix(line, "\ufeff")), "")
	return strings.Trim(words[0], `",`)
}

// beginsWithHash looks at the first line that has anything. Only 0 and 1 are a row of a grid.
func beginsWithHash(in *bufio.Reader) bool {
	for {
		head, err := in.Peek(in.Buffered() + 1)
		if err == nil {
			head, _ = in.Peek(in.Buffered())
		}
		if first, _, isWhole := bytes.Cut(bytes.TrimLeft(head, " \t\r\n"), []byte("\n")); isWhole || err != nil {
			word := firstWord(string(first))
			isHeader := word == "hash" // of --fields hash, as CSV
			return isHeader || IsHash(word) && strings.Trim(word, "01EFef") != ""
		}
	}
}

// A wantedHash is a hash, whole or short, or the fault of a line that has none.
type wantedHash struct{ digits, fault string }

// A Lookup gathers hashes, and emits their rows in order.
type Lookup struct {
	Client  *enqueue.Client
	Options enqueue.LookupOptions
	Emit    func([]enqueue.Row) error
	waiting []wantedHash
}

// Add gathers a hash for the next Flush.
func (h *Lookup) Add(digits string) { h.waiting = append(h.waiting, wantedHash{digits: digits}) }

// Flush looks up what has been gathered.
func (h *Lookup) Flush(ctx context.Context) error {
	var hashes []string
	for _, w := range h.waiting {
		if w.fault == "" {
			hashes = append(hashes, w.digits)
		}
	}
	found, err := h.Client.LookupHashes(ctx, hashes, h.Options)
	if err != nil {
		return err
	}
	rows := make([]enqueue.Row, len(h.waiting))
	for i, w := range h.waiting {
		if w.fault != "" {
			rows[i] = enqueue.Row{Outcome: enqueue.Invalid, Error: w.fault}
			continue
		}
		rows[i], found = found[0], found[1:]
	}
	h.waiting = h.waiting[:0]
	return h.Emit(rows)
}

// ReadLines looks up one hash for each line. It also answers while the lines pause.
func (h *Lookup) ReadLines(ctx context.Context, in io.Reader) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	lines, wanted := bufio.NewScanner(in), make(chan wantedHash, 1024)
	go func() {
		defer close(wanted)
		for number := 1; lines.Scan(); number++ {
			word := firstWord(lines.Text())
			if word == "" || word == "hash" {
				continue
			}
			w := wantedHash{digits: word}
			if !IsHash(word) {
				w = wantedHash{fault: fmt.Sprintf("line %d: %.24q is not 12 to 64 hex digits", number, word)}
			}
			select {
			case wanted <- w:
			case <-ctx.Done():
				return
			}
		}
	}()
	for pause := time.NewTicker(200 * time.Millisecond); ; {
		select {
		case w, more := <-wanted:
			if !more {
				if errors.Is(lines.Err(), bufio.ErrTooLong) {
					return cmp.Or(h.Flush(ctx), ErrLongLine)
				}
				return cmp.Or(h.Flush(ctx), lines.Err())
			}
			h.waiting = append(h.waiting, w)
			if len(h.waiting) < maxHashes {
				continue
			}
		case <-pause.C:
			if len(wanted) > 0 || len(h.waiting) == 0 {
				continue
			}
		case <-ctx.Done():
			return ctx.Err()
		}
		if err := h.Flush(ctx); err != nil {
			return err
		}
	}
}
