package keyed

import (
	"bytes"
	"encoding/csv"
	"io"
	"slices"

	"github.com/snakeq/snakeq/internal/base/field"
	"github.com/snakeq/snakeq/internal/input/rowpack"
)

// A Header begins a CSV file that has one record to a line, with its grid in a column.
type Header struct {
	rules        Rules
	sep          rune
	names        []string
	kinds        []Kind
	start, lines int // of the text above it
	// hasBackslashes means that a quote inside quotes follows a backslash, as Spark writes it, and is not doubled.
	hasBackslashes bool
	// isPadded means that spaces follow the separators, as people type them. In any other file, spaces belong to their values.
	isPadded bool
	// skipsLongRecords means that a record past the limit is a Line with an error, and does not end the file.
	skipsLongRecords bool
}

// So many lines may stand above a header. They are fewer where no grid confirms it.
const maxTitles, maxFieldsTitles = 20, 5

// FindHeader looks for a header above a record with a grid. holdsGrid tells whether a value is one. Unless the
// file is known to be CSV, the header must have a name that it knows, or be a first line of several plain names.
func FindHeader(head []byte, rules Rules, isCSV bool, holdsGrid func(value []byte) bool) (Header, bool) {
	h, found := findHeader(head, rules, maxTitles, func(h *Header, below []byte) bool {
		return h.hasKnownName() && h.hasRecord(below, holdsGrid)
	})
	if found || !bytes.ContainsAny(head, `"[{(`) {
		return h, found
	}
	return findHeader(head, rules, maxTitles, func(h *Header, below []byte) bool {
		isInQuotes := bytes.Count(head[:len(head)-len(below)], []byte(`"`))%2 == 1
		isPlainFirstLine := h.lines == 0 && h.hasPlainNames()
		if isCSV && isPlainFirstLine && rules.Symbols.HoldsBrackets(below) {
			return true // even if the grids lack their quotes
		}
		mayBeHeader := isPlainFirstLine || isCSV && h.isNoTitle()
		return mayBeHeader && !isInQuotes && h.hasRecord(below, holdsGrid)
	})
}

// FindFieldsHeader looks for the header of a file without grids, by its names alone. isHeader sees the first lines in order.
func FindFieldsHeader(head []byte, isHeader func(names []string) bool) (Header, bool) {
	h, found := findHeader(head, Rules{}, maxFieldsTitles, func(h *Header, _ []byte) bool { return isHeader(h.names) })
	h.skipsLongRecords = true
	return h, found
}

// LoneHeader returns the columns of a text that has nothing but a header with a name that it knows, or several plain ones. Else it returns nil.
func LoneHeader(text []byte, rules Rules) []field.Field {
	h, found := findHeader(append(slices.Clip(text), '\n'), rules, 1, func(h *Header, below []byte) bool {
		return len(bytes.TrimSpace(below)) == 0 && (h.hasKnownName() || h.hasPlainNames())
	})
	if !found {
		return nil
	}
	return h.Fields(make([]string, len(h.names)))
}

func findHeader(head []byte, rules Rules, titles int, isHeader func(h *Header, below []byte) bool) (Header, bool) {
	if !bytes.Contains(head, []byte("\n")) {
		head = bytes.ReplaceAll(head, []byte("\r"), []byte("\n"))
	}
	h := Header{rules: rules, hasBackslashes: bytes.Contains(head, []byte(`\"`)) && escapedQuote().Match(head)}
	for ; h.lines < titles; h.lines++ {
		line, rest, ended := bytes.Cut(head[h.start:], []byte("\n"))
		if !ended || rules.Symbols.HoldsBrackets(line) || bytes.ContainsAny(line, "{") {
			break
		}
		h.readNames(line, rest)
		if isHeader(&h, rest) {
			return h, true
		}
		h.start += len(line) + 1
	}
	return Header{}, false
}

func (h *Header) hasKnownName() bool {
	return slices.ContainsFunc(h.kinds, func(k Kind) bool { return k != Other })
}

// isNoTitle is false for a line that a spreadsheet has padded with empty cells, and for "sep=,".
func (h *Header) isNoTitle() bool {
	return len(h.names) == 1 || len(h.names) > 1 && slices.ContainsFunc(h.names[1:], isFilled)
}

var plainName = rowpack.Pattern(`^[\pL_][\pL\pN_ .:-]+$`)

// hasPlainNames allows for the nameless index of pandas.
func (h *Header) hasPlainNames() bool {
	return len(h.names) > 1 && (h.names[0] == "" || plainName().MatchString(h.names[0])) &&
		!slices.ContainsFunc(h.names[1:], func(name string) bool { return !plainName().MatchString(name) })
}

func (h *Header) newReader(in io.Reader) *csv.Reader {
	r := csv.NewReader(in)
	r.Comma, r.FieldsPerRecord, r.ReuseRecord = h.sep, -1, true
	r.TrimLeadingSpace = h.isPadded
	return r
}

func (h *Header) readNames(line, below []byte) {
	h.sep = rune(rowpack.Separator(line))
	if h.sep == ' ' {
		h.sep = ','
	}
	h.isPadded = h.sep != '\t' && h.showsPadding(line, below)
	h.names, _ = h.newReader(bytes.NewReader(line)).Read() // an error leaves too few names
	h.kinds = h.kinds[:0]
	for _, name := range h.names {
		h.kinds = append(h.kinds, h.rules.KindOf(bytes.TrimSpace([]byte(name))))
	}
}

// showsPadding looks for a space after each separator of the header, or after one that a quoted value follows.
func (h *Header) showsPadding(line, below []byte) bool {
	sep := string(h.sep)
	if n := bytes.Count(line, []byte(sep)); n > 0 && n == bytes.Count(line, []byte(sep+" ")) {
		return true
	}
	for _, text := range [][]byte{line, below} {
		isInQuotes := false
		for piece := range bytes.SplitSeq(text, []byte(`"`)) {
			trimmed := bytes.TrimRight(piece, " ")
			isAtValue := bytes.HasSuffix(trimmed, []byte(sep)) || bytes.HasSuffix(trimmed, []byte("\n"))
			if !isInQuotes && len(trimmed) < len(piece) && isAtValue && !bytes.HasSuffix(text, piece) {
				return true
			}
			isInQuotes = !isInQuotes || h.hasBackslashes && bytes.HasSuffix(piece, []byte(`\`))
		}
	}
	return false
}

// hasRecord reports whether the text below the header is records.
func (h *Header) hasRecord(text []byte, holdsGrid func([]byte) bool) bool {
	// Grids that lack their quotes must be refused, or their answers would be lost.
	mustBeRecords := slices.Contains(h.kinds, Grid) || slices.ContainsFunc(h.kinds, Kind.IsAnswer)
	if h.lines == 0 && len(h.kinds) > 1 && mustBeRecords && h.rules.Symbols.HoldsBrackets(text) {
		return true
	}
	if h.hasBackslashes {
		text, _ = io.ReadAll(newStandardQuotes(bytes.NewReader(text))) // memory cannot fail
	}
	r := h.newReader(bytes.NewReader(text))
	r.LazyQuotes = true // the head may end inside a grid
	// Below a first line, many records may lack their grids. Below a title, so long a search would be made for each line.
	for tries := 0; tries < maxTitles || h.lines == 0 && h.hasPlainNames(); tries++ {
		start := r.InputOffset()
		values, err := r.Read()
		if err != nil {
			break
		}
		// A grid without quotes falls into pieces, unless the separator is none of its own.
		isQuoted := bytes.Contains(text[start:r.InputOffset()], []byte(`"`))
		isWhole := len(values) == len(h.kinds) && (isQuoted || h.sep != ',')
		isShortFirst := start == 0 && len(values) < len(h.kinds)
		mayBeCut := isQuoted && r.InputOffset() == int64(len(text)) && (h.hasKnownName() || isShortFirst)
		fits := isWhole || mayBeCut
		for i := 0; i < len(values) && fits; i++ {
			isNamed := i < len(h.kinds) && (h.kinds[i] == Grid || h.kinds[i] == UsualGrid)
			if value := []byte(values[i]); holdsGrid(value) || isNamed && isQuoted && HasSeveralParts(value) { // even a bad one
				return true
			}
		}
	}
	return false
}
