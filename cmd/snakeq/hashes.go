package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/snakeq/snakeq/enqueue"
)

const (
	maxHashLine = 64 << 10
	// maxHashes are looked up together. They are many, since short ones take a pass over Redis's keys each time.
	maxHashes = 20_000
)

var hashDigits = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[0-9a-fA-F]{12,64}$`) })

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
			return isHeader || hashDigits().MatchString(word) && strings.Trim(word, "01EFef") != ""
		}
	}
}

// A wantedHash is a hash, whole or short, or the fault of a line that has none.
type wantedHash struct{ digits, fault string }

// A hashLookup gathers hashes, and prints their rows in order.
type hashLookup struct {
	client  *enqueue.Client
	opts    enqueue.LookupOptions
	emit    func([]enqueue.Row) error
	waiting []wantedHash
}

func (h *hashLookup) flush(ctx context.Context) error {
	var hashes []string
	for _, w := range h.waiting {
		if w.fault == "" {
			hashes = append(hashes, w.digits)
		}
	}
	found, err := h.client.LookupHashes(ctx, hashes, h.opts)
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
	return h.emit(rows)
}

// readLines also answers while the lines pause.
func (h *hashLookup) readLines(ctx context.Context, in *bufio.Reader) error {
	lines, wanted := bufio.NewScanner(in), make(chan wantedHash, 1024)
	go func() {
		defer close(wanted)
		for number := 1; lines.Scan(); number++ {
			switch word := firstWord(lines.Text()); {
			case word == "" || word == "hash":
			case hashDigits().MatchString(word):
				wanted <- wantedHash{digits: word}
			default:
				wanted <- wantedHash{fault: fmt.Sprintf("line %d: %.24q is not 12 to 64 hex digits", number, word)}
			}
		}
	}()
	for pause := time.NewTicker(200 * time.Millisecond); ; {
		select {
		case w, more := <-wanted:
			if !more {
				if err := h.flush(ctx); err != nil || lines.Err() == nil {
					return err
				}
				return fmt.Errorf("reading hashes from stdin, where a line may have 64 KB: %w", lines.Err())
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
		if err := h.flush(ctx); err != nil {
			return err
		}
	}
}
