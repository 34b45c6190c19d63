package writer

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go/format"
	"github.com/x448/float16"

	"github.com/snakeq/snakeq/grid"
)

// A page ends with the record that gives it so many bytes or entries. Only a large grid is cut inside a record.
const pageBytes, pageEntries = 512 << 10, 1 << 20

// A leaf is a column of values in Parquet. It collects a page of entries, each a value or a null or an empty list in its place.
type leaf struct {
	columnChunk
	// These are the highest levels.
	repeated, defined byte
	// holdsCells is set for whole numbers in lists of lists. For as long as those are from 0 to 255, each is its own index in a dictionary.
	holdsCells, hasOtherNumbers bool

	repetitions, definitions []byte
	values                   []byte // in the plain encoding; or a byte for each, if they are indexes or booleans
	nulls                    int
	highest                  byte // of the indexes

	weight *int // of the row group: about the bytes of its values
	bounds bounds
}

func (l *leaf) usesDictionary() bool { return l.holdsCells && !l.hasOtherNumbers }

func (l *leaf) hasFullPage() bool {
	return len(l.definitions) >= pageEntries || len(l.values) >= pageBytes && !l.usesDictionary()
}

// addLevels begins an entry.
func (l *leaf) addLevels(repetition, definition byte) {
	if repetition == 0 && l.hasFullPage() {
		l.endPage()
	}
	if l.repeated > 0 {
		l.repetitions = append(l.repetitions, repetition)
	}
	l.definitions = append(l.definitions, definition)
}

func (l *leaf) addNull(repetition, definition byte) {
	l.addLevels(repetition, definition)
	l.nulls++
	*l.weight++
}

func (l *leaf) addBool(repetition byte, value bool) {
	l.addLevels(repetition, l.defined)
	l.values = append(l.values, 0)
	if value {
		l.values[len(l.values)-1] = 1
	}
	*l.weight++
}

func (l *leaf) addInt(repetition byte, n int64) {
	if l.usesDictionary() && uint64(n) > math.MaxUint8 {
		l.endPage()
		l.hasOtherNumbers = true
	}
	l.addLevels(repetition, l.defined)
	if l.usesDictionary() {
		l.values, l.highest = append(l.values, byte(n)), max(l.highest, byte(n))
		*l.weight++
		return
	}
	l.values = appendPlainInt(l.values, l.element.Type.V, n)
	l.bounds.addInt(n)
	*l.weight += 8
}

// appendPlainInt keeps the bits of an unsigned number.
func appendPlainInt(b []byte, kind format.Type, n int64) []byte {
	if kind == format.Int32 {
		return binary.LittleEndian.AppendUint32(b, uint32(n))
	}
	return binary.LittleEndian.AppendUint64(b, uint64(n))
}

func (l *leaf) addFloat(repetition byte, number float64) {
	l.addLevels(repetition, l.defined)
	l.values = appendPlainFloat(l.values, l.element.Type.V, number)
	l.bounds.addFloat(number)
	*l.weight += 8
}

func appendPlainFloat(b []byte, kind format.Type, number float64) []byte {
	switch kind {
	case format.Double:
		return binary.LittleEndian.AppendUint64(b, math.Float64bits(number))
	case format.Float:
		return binary.LittleEndian.AppendUint32(b, math.Float32bits(float32(number)))
	}
	return binary.LittleEndian.AppendUint16(b, float16.Fromfloat32(float32(number)).Bits())
}

func (l *leaf) addBytes(repetition byte, value []byte) {
	l.addLevels(repetition, l.defined)
	if l.element.Type.V == format.ByteArray {
		l.values = binary.LittleEndian.AppendUint32(l.values, uint32(len(value)))
	}
	l.values = append(l.values, value...)
	l.bounds.addText(value)
	*l.weight += 4 + len(value)
}

// addGrid adds a grid as a list of rows, straight from its bits.
func (l *leaf) addGrid(repetition byte, g grid.Grid) {
	cols, stride := g.Cols(), (g.Cols()+7)/8
	for rest := g.PBM()[len(g.PBM())-g.Rows()*stride:]; len(rest) > 0; repetition = l.repeated - 1 {
		if repetition == 0 && len(l.definitions) >= pageEntries || len(l.definitions) >= 4*pageEntries {
			l.endPage()
		}
		rows, start := min(len(rest)/stride, pageEntries/cols), len(l.values)
		l.addRows(repetition, rows, cols)
		l.values = slices.Grow(l.values, rows*cols+8)[:start+rows*cols]
		for row := range rows {
			cells := l.values[start+row*cols : cap(l.values)]
			for i, eight := range rest[row*stride:][:stride] {
				binary.LittleEndian.PutUint64(cells[8*i:], cellBytes[eight])
			}
		}
		rest = rest[rows*stride:]
	}
	l.highest = max(l.highest, 1)
	*l.weight += 2 * len(g.PBM())
}

// addRows adds the levels of some lists of one length.
func (l *leaf) addRows(repetition byte, rows, cols int) {
	start := len(l.repetitions)
	l.definitions, l.repetitions = appendSame(l.definitions, l.defined, rows*cols), appendSame(l.repetitions, l.repeated, rows*cols)
	l.repetitions[start] = repetition
	for row := 1; row < rows; row++ {
		l.repetitions[start+row*cols] = l.repeated - 1
	}
}

func appendSame(b []byte, value byte, count int) []byte {
	b = slices.Grow(b, count+8)
	added, eight := b[len(b):cap(b)], uint64(value)*0x0101010101010101
	for i := 0; i < count; i += 8 {
		binary.LittleEndian.PutUint64(added[i:], eight)
	}
	return b[:len(b)+count]
}

// cellBytes has the eight cells of each byte, as a byte each.
var cellBytes = func() (cells [256]uint64) {
	for eight := range cells {
		for i := range 8 {
			cells[eight] |= uint64(eight>>(7-i)&1) << (8 * i)
		}
	}
	return cells
}()

// endPage passes the entries to the chunk.
func (l *leaf) endPage() {
	if len(l.definitions) == 0 {
		return
	}
	e := l.encoder
	header := format.DataPageHeader{
		NumValues: int32(len(l.definitions)), Encoding: format.Plain, DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
		Statistics: format.Statistics{NullCount: int64(l.nulls)},
	}
	e.page = e.page[:0]
	e.addLevels(l.repetitions, l.repeated)
	e.addLevels(l.definitions, l.defined)
	switch {
	case l.usesDictionary() && len(l.values) > 0:
		highest := max(l.highest, 1)
		header.Encoding, l.dictionarySize = format.RLEDictionary, max(l.dictionarySize, int(highest)+1)
		e.page = append(append(e.page, byte(bits.Len8(highest))), e.asRuns(l.values, highest)...)
	case l.element.Type.V == format.Boolean:
		for i, value := range l.values {
			if i%8 == 0 {
				e.page = append(e.page, 0)
			}
			e.page[len(e.page)-1] |= value << (i % 8)
		}
	default:
		e.page = append(e.page, l.values...)
	}
	l.addPage(header)
	l.repetitions, l.definitions, l.values, l.nulls, l.highest = l.repetitions[:0], l.definitions[:0], l.values[:0], 0, 0
}

// endChunk writes the leaf's part of a row group.
func (l *leaf) endChunk(out *countedWriter) error {
	l.endPage()
	least, most := l.bounds.encoded(&l.element)
	if l.holdsCells { // the indexes were not compared
		least, most = nil, nil
	}
	l.hasOtherNumbers, l.bounds = false, bounds{}
	return l.write(out, least, most)
}
