package judge

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/snakeq/snakeq/grid/gridfile"
	"github.com/snakeq/snakeq/internal/field"
)

// This file reads a file of answers.

// An entry is one record or line of the file.
type entry struct {
	Claim
	place    string // such as "line 3"
	id       string
	isRecord bool
}

// A sink takes an entry, and returns false once it has had enough.
type sink func(entry) bool

func entryOf(place string, fields []field.Field) entry {
	e := entry{Claim: ClaimOf(fields), place: place, isRecord: true}
	if i := slices.IndexFunc(fields, func(f field.Field) bool { return isNamed(&f, "id") }); i >= 0 {
		e.id = string(field.Unquote(fields[i].JSON))
	}
	if !slices.ContainsFunc(fields, isClaim) {
		e.Fault = "the record of " + place + " has neither moves nor path"
	}
	return e
}

func isClaim(f field.Field) bool { return isNamed(&f, "moves") || isNamed(&f, "path") }

const maxLine = 32 << 20

// listStart finds a list of records or numbers. One of letters is a route.
var listStart = regexp.MustCompile(`^\[\s*($|[-{\d])`)

// readEntries tells the format by the content. An error means that the rest of the file is given up.
func readEntries(file io.Reader, out sink) error {
	in := bufio.NewReaderSize(file, 64<<10)
	switch magic, _ := in.Peek(4); { // a short file is text
	case string(magic) == "PAR1":
		return readParquet(in, out)
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		z, err := gzip.NewReader(in)
		if err != nil {
			return err
		}
		return readText(z, out)
	case string(magic) == "\x28\xb5\x2f\xfd":
		z, err := zstd.NewReader(in, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(128<<20))
		if err != nil {
			return err
		}
		defer z.Close()
		return readText(z, out)
	}
	return readText(in, out)
}

func readParquet(in io.Reader, out sink) error {
	opts := gridfile.Options{Stdin: in}
	field.Ask(&opts, field.Alone)
	r, err := gridfile.Open([]string{"-"}, opts)
	if err != nil {
		return err
	}
	for rec := range r.All() {
		if field.Of(rec) == nil {
			return rec.Err
		}
		if !out(entryOf(fmt.Sprint("record ", rec.Index+1), field.Of(rec))) {
			break
		}
	}
	return nil
}

func readText(text io.Reader, out sink) error {
	in := bufio.NewReaderSize(&plainLines{Reader: transform.NewReader(text, unicode.BOMOverride(transform.Nop))}, 64<<10)
	head, _ := in.Peek(in.Size()) // the next read has the error too
	first, _, _ := bytes.Cut(bytes.TrimSpace(head), []byte("\n"))
	first = bytes.TrimSpace(first)
	if bytes.IndexByte(head[:min(len(head), 512)], 0) >= 0 {
		return errors.New("it is binary, and no Parquet: give JSON Lines, CSV, or one claim to a line")
	}
	if string(first) == "{" || listStart.Match(first) {
		return readJSON(in, first[0] == '[', out)
	}
	if comma, above, found := findHeader(head); found {
		return readCSV(in, comma, above, out)
	}
	return readLines(in, out)
}

// plainLines ends every line in LF. It also bounds a line, and so what any reader of it holds for one.
type plainLines struct {
	io.Reader
	afterCR bool
	length  int
}

func (r *plainLines) Read(p []byte) (int, error) {
	if r.length > maxLine {
		return 0, errors.New("a line is longer than 32 MB, over the limit")
	}
	n, err := r.Reader.Read(p)
	kept := p[:0]
	for _, c := range p[:n] {
		switch {
		case c == '\n' && r.afterCR:
		case c == '\n' || c == '\r':
			kept, r.length = append(kept, '\n'), 0
		default:
			kept, r.length = append(kept, c), r.length+1
		}
		r.afterCR = c == '\r'
	}
	return len(kept), err
}

// readLines takes an empty line among plain ones for a claim that is left out, so that the later ones keep their places.
func readLines(in *bufio.Reader, out sink) error {
	empty, amongRecords := 0, false
	for number, isLast := 1, false; !isLast; number++ {
		line, err := in.ReadBytes('\n')
		isLast = errors.Is(err, io.EOF)
		if err != nil && !isLast {
			return fmt.Errorf("line %d: %w", number, err)
		}
		line = bytes.TrimSpace(line)
		if len(line) == 0 {
			empty++
		} else if !bytes.HasPrefix(line, []byte("```")) {
			amongRecords = amongRecords || line[0] == '{'
			for ; empty > 0 && !amongRecords; empty-- {
				if !out(entry{place: fmt.Sprint("line ", number-empty)}) {
					return nil
				}
			}
			if !out(entryOfValue(fmt.Sprint("line ", number), line)) {
				return nil
			}
		}
	}
	return nil
}

func entryOfValue(place string, value []byte) entry {
	if value[0] != '{' {
		return entry{Claim: claimOfLine(string(value)), place: place}
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, value); err != nil {
		return entry{Claim: unreadable("%v", err), place: place}
	}
	var fields []field.Field
	for name, member := range field.Members(compact.Bytes()) {
		fields = append(fields, field.Field{Name: name, JSON: member})
	}
	return entryOf(place, fields)
}

// readJSON reads one list, or records that span lines.
func readJSON(in io.Reader, isList bool, out sink) error {
	d := json.NewDecoder(in)
	if isList {
		_, _ = d.Token() // the caller has seen the bracket
	}
	number := 1
	for ; d.More(); number++ {
		var value json.RawMessage
		if err := d.Decode(&value); err != nil {
			return fmt.Errorf("record %d: %w", number, err)
		}
		if !out(entryOfValue(fmt.Sprint("record ", number), value)) {
			return nil
		}
	}
	if end, _ := d.Token(); isList && (end != json.Delim(']') || d.More()) {
		return fmt.Errorf("the list does not end after record %d, or more follows it", number-1)
	}
	return nil
}

// findHeader looks for a line with a column moves or path, and returns how many bytes stand above it.
func findHeader(head []byte) (comma rune, above int, found bool) {
	const maxTitles = 5
	for _, line := range bytes.SplitAfterN(head, []byte("\n"), maxTitles+2)[:min(bytes.Count(head, []byte("\n")), maxTitles)] {
		if bytes.HasPrefix(bytes.TrimSpace(line), []byte("{")) {
			break
		}
		for _, comma := range ",;\t" {
			names := strings.Split(strings.ReplaceAll(string(line), `"`, ""), string(comma))
			if slices.ContainsFunc(names, func(name string) bool { return isClaim(field.Field{Name: name}) }) {
				return comma, above, true
			}
		}
		above += len(line)
	}
	return 0, 0, false
}

func readCSV(in *bufio.Reader, comma rune, above int, out sink) error {
	titles, _ := in.Peek(above) // they are in the buffer
	lines := bytes.Count(titles, []byte("\n"))
	_, _ = in.Discard(above)
	budget := &io.LimitedReader{R: in, N: maxLine}
	r := csv.NewReader(budget)
	r.Comma, r.FieldsPerRecord, r.TrimLeadingSpace = comma, -1, comma != '\t'
	names, err := r.Read()
	if err != nil {
		return err
	}
	for {
		budget.N = maxLine
		values, err := r.Read()
		var syntax *csv.ParseError
		var e entry
		switch {
		case budget.N == 0:
			return errors.New("a record is longer than 32 MB, over the limit")
		case errors.Is(err, io.EOF):
			return nil
		case errors.As(err, &syntax):
			e = entry{Claim: unreadable("%v", syntax.Err), place: fmt.Sprint("line ", lines+syntax.StartLine)}
		case err != nil:
			return err
		case len(names) > 1 && len(values) == 1 && strings.TrimSpace(values[0]) == "":
			continue
		default:
			line, _ := r.FieldPos(0)
			e = entryOfRow(fmt.Sprint("line ", lines+line), names, values)
		}
		if !out(e) {
			return nil
		}
	}
}

func entryOfRow(place string, names, values []string) entry {
	var fields []field.Field
	for i, name := range names[:min(len(names), len(values))] {
		fields = append(fields, field.Text(name, field.Unguard(values[i])))
	}
	e := entryOf(place, fields)
	if len(values) < len(names) || strings.Join(values[len(names):], "") != "" {
		e.Claim = unreadable("it has %d fields, and the header %d (a route with commas needs quotes)", len(values), len(names))
	}
	return e
}
