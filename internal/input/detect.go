package input

import (
	"bytes"
	"slices"

	"github.com/snakeq/snakeq/internal/input/bracket"
	"github.com/snakeq/snakeq/internal/input/keyed"
	"github.com/snakeq/snakeq/internal/input/npy"
	"github.com/snakeq/snakeq/internal/input/picture"
	"github.com/snakeq/snakeq/internal/input/rowpack"
	"github.com/snakeq/snakeq/internal/input/table"
	"github.com/snakeq/snakeq/internal/parquet/footer"
)

// A detector tells the format of a file by its head: one of Formats, "html" or "binary".
type detector struct {
	forced string // or empty
	ext    string
	rules  keyed.Rules
	isCell bool // it is one value of a record, and holds no records itself
}

func (r *Reader) newDetector(name string) detector {
	d := detector{forced: r.opts.Format, ext: extension(name), rules: r.rules}
	if d.forced == "auto" {
		d.forced = ""
	}
	d.rules.IsForced = d.forced != ""
	return d
}

func (d detector) arrayRules() npy.Rules {
	return npy.Rules{Symbols: d.rules.Symbols, NoChannels: d.forced == "npy"}
}

// formatOf is for a file that is neither a container nor in UTF-16.
func (d detector) formatOf(head []byte) format {
	if name := d.binaryFormat(head); name != "" {
		return formatNamed(name)
	}
	return formatNamed(d.textFormat(bytes.TrimPrefix(head, []byte(rowpack.BOM))))
}

// binaryFormat returns "" for what must be decoded as text before its format can be told.
func (d detector) binaryFormat(head []byte) string {
	switch {
	case d.forced != "" && formatNamed(d.forced).isBinary:
		return d.forced
	case d.forced != "":
		return ""
	case bytes.HasPrefix(head, []byte(npy.Magic)):
		return "npy"
	case bytes.HasPrefix(head, []byte(footer.Magic)) && hasControls(head):
		return "parquet"
	}
	return picture.Format(head)
}

// The lines of a map's header.
const (
	mapType    = `type[ \t]+\S[^\r\n]*\s+`
	mapLetters = `(free|obstacles?)[ \t]+\S[^\r\n]*\s+`
	mapSide    = `(height|width)[ \t]+\d+\s+`
)

var (
	pnmHeader = rowpack.Pattern(`^P[1-6](\s|#[^\r\n]*)+\d+(\s|#[^\r\n]*)+\d+(\s|#|$)`)
	mapHeader = rowpack.Pattern(`^\s*(?i:(` + mapType + `)?(` +
		`(` + mapLetters + `)+(` + mapType + `)?` + mapSide + `|(` + mapSide + `)+(map|free|obstacle|[.@]|[GSOTW]+[.@\r\n])))`)
	// opening finds a text that begins with a bracket, but for comments and a code fence.
	opening = rowpack.Pattern("^(\\s|(//|```)[^\\r\\n]*)*[\\[{]")
	// rowsALine finds a text that begins with two lines that are each one flat list.
	rowsALine = rowpack.Pattern("^\\s*(```.*\\s*)?([\\[{][^\\[\\]{}:\\r\\n]+[\\]}][ \\t,]*(\\s+|$)){2}")
)

func (d detector) textFormat(head []byte) string {
	first := head[:min(len(head), 512)]
	if end := bytes.IndexAny(first, "\r\n"); end >= 0 {
		first = first[:end]
	}
	switch {
	case d.forced != "":
		return d.forced
	case len(head) == 0:
		return "table"
	case head[0] == 'P' && pnmHeader().Match(head):
		return "pbm"
	case d.isCell && bytes.HasPrefix(head, []byte("[[")):
		return "brackets"
	case formOf(head).advice != "":
		return "binary"
	case d.isJSON(head) && !hasControls(first): // a damaged line further on costs only itself
		return "json"
	case hasControls(head):
		return "binary"
	case mapHeader().Match(head):
		return "map"
	}
	if _, found := d.recordHeader(head); found {
		return "csv"
	}
	if rowpack.IsHTML(head) {
		return "html"
	}
	return d.proseFormat(head)
}

func (d detector) isJSON(head []byte) bool {
	if d.isCell || !slices.Contains([]string{"", ".json", ".jsonl", ".ndjson"}, d.ext) || !opening().Match(head) {
		return false
	}
	isTable := rowpack.IsRowOfR(bytes.TrimSpace(head[:min(len(head), 512)])) || rowsALine().Match(head)
	return d.ext != "" || !isTable || d.rules.Symbols.HoldsBrackets(head)
}

func (d detector) isNamedLines() bool {
	return d.forced == "jsonl" || d.forced == "" && (d.ext == ".jsonl" || d.ext == ".ndjson")
}

// proseFormat is for grids that may stand among other text.
func (d detector) proseFormat(head []byte) string {
	if isBracketed, _ := table.IsBracketed(head, d.rules.Symbols); isBracketed {
		return "brackets"
	}
	// The grids may come after a long preface.
	if len(head) == headSize && !table.HasRows(head, 1, d.rules.Symbols) && (opening().Match(head) || bytes.ContainsAny(head, "\r\n")) {
		return "brackets"
	}
	return "table"
}

func (d detector) recordHeader(head []byte) (keyed.Header, bool) {
	if d.isCell {
		return keyed.Header{}, false
	}
	isCSV := slices.Contains([]string{".csv", ".tsv"}, d.ext) || slices.Contains([]string{"csv", "tsv"}, d.forced)
	return keyed.FindHeader(head, d.rules, isCSV, func(value []byte) bool { return bracket.HoldsGrid(value, d.rules.Symbols) })
}
