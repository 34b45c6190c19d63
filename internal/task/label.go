package task

import (
	"cmp"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/grid/gridfile"
)

// A Label says where a grid came from. Workers pass labels on unread.
type Label struct {
	Source, Member string
	Index          int
	ID             string
	Expected       *int
	Error          string // why there is no grid
}

// LabelOf gives a record either a grid or an error, never both or neither.
func LabelOf(rec *gridfile.Record) (Label, grid.Grid) {
	label := Label{Source: rec.Source, Member: rec.Member, Index: max(rec.Index, 0), ID: rec.ID, Expected: rec.Expected}
	switch {
	case rec.Err != nil:
		label.Error = cmp.Or(rec.Err.Error(), "unreadable")
	case rec.Grid.Rows() == 0:
		label.Error = "the record has no grid"
	default:
		return label, rec.Grid
	}
	return label, grid.Grid{}
}

// Labels are encoded labels. The zero value has none.
type Labels struct {
	encoded []byte
	count   int
	place   Label // of the last one
}

// Count returns how many labels have been added.
func (l *Labels) Count() int { return l.count }

// Reset drops the labels, and keeps their memory.
func (l *Labels) Reset() { *l = Labels{encoded: l.encoded[:0]} }

// Add adds a label, and returns how many bytes it takes.
func (l *Labels) Add(label *Label) int {
	before, size := &l.place, len(l.encoded)
	if l.count == 0 {
		before = nil
	}
	l.encoded = label.append(l.encoded, before)
	l.place.Source, l.place.Member, l.place.Index = label.Source, label.Member, label.Index
	l.count++
	return len(l.encoded) - size
}

// A label is a set of these flags, then the fields that they name. Without
// newPlace, it is the next grid of the same file.
const (
	newPlace = 1 << iota
	hasID
	hasExpected
	hasError
)

func (l *Label) append(b []byte, before *Label) []byte {
	at := len(b)
	b = append(b, 0)
	if before == nil || l.Source != before.Source || l.Member != before.Member || l.Index != before.Index+1 {
		b = appendInt(appendBytes(appendBytes(b, l.Source), l.Member), l.Index)
		b[at] |= newPlace
	}
	if l.ID != "" {
		b = appendBytes(b, l.ID)
		b[at] |= hasID
	}
	if l.Expected != nil {
		b = appendInt(b, *l.Expected)
		b[at] |= hasExpected
	}
	if l.Error != "" {
		b = appendBytes(b, l.Error)
		b[at] |= hasError
	}
	return b
}

// next replaces l with the label after it.
func (l *Label) next(d *decoder) {
	*l = Label{Source: l.Source, Member: l.Member, Index: l.Index + 1}
	flags := d.take(1)
	if flags == nil {
		return
	}
	if flags[0]&newPlace != 0 {
		l.Source, l.Member, l.Index = d.string(), d.string(), d.size()
	}
	if flags[0]&hasID != 0 {
		l.ID = d.string()
	}
	if flags[0]&hasExpected != 0 {
		l.Expected = new(d.int())
	}
	if flags[0]&hasError != 0 {
		l.Error = d.string()
	}
}

// Mismatches counts the answers that differ from the expected ones. It takes one answer for each label without an error.
func (l *Labels) Mismatches(answers []Answer) (n int) {
	d := decoder{rest: l.encoded}
	var label Label
	for len(answers) > 0 && len(d.rest) > 0 && d.err == nil {
		if d.rest[0] == 0 { // most labels say nothing
			d.rest, answers = d.rest[1:], answers[1:]
			continue
		}
		label.next(&d)
		if label.Error != "" {
			continue
		}
		if label.Expected != nil && *label.Expected != answers[0].Moves {
			n++
		}
		answers = answers[1:]
	}
	return n
}
