package writer

import (
	"bytes"
	"math"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
)

// bounds are the least and the greatest value of a column chunk, by which a query can skip it.
type bounds struct {
	hasAny, isUnknown bool
	ints              [2]int64
	floats            [2]float64
	texts             [2][]byte
}

const maxBoundBytes = 128

func (b *bounds) addInt(n int64) {
	if !b.hasAny {
		b.hasAny, b.ints = true, [2]int64{n, n}
	}
	b.ints = [2]int64{min(b.ints[0], n), max(b.ints[1], n)}
}

func (b *bounds) addFloat(number float64) {
	if !b.hasAny {
		b.hasAny, b.floats = true, [2]float64{number, number}
	}
	b.floats = [2]float64{min(b.floats[0], number), max(b.floats[1], number)}
	b.isUnknown = b.isUnknown || math.IsNaN(number)
}

func (b *bounds) addText(text []byte) {
	b.isUnknown = b.isUnknown || len(text) == 0 || len(text) > maxBoundBytes
	if b.isUnknown {
		return
	}
	if !b.hasAny || bytes.Compare(text, b.texts[0]) < 0 {
		b.texts[0] = append(b.texts[0][:0], text...)
	}
	b.hasAny = true
	if bytes.Compare(text, b.texts[1]) > 0 {
		b.texts[1] = append(b.texts[1][:0], text...)
	}
}

// encoded returns nothing for a type whose order is not that of signed numbers or of text.
func (b *bounds) encoded(e *format.SchemaElement) (least, most []byte) {
	integer, isInteger := e.LogicalType.Value.(*format.IntType)
	converted := e.ConvertedType
	isOldUnsigned := converted.Valid && deprecated.Uint8 <= converted.V && converted.V <= deprecated.Uint64
	isUnsigned := isInteger && !integer.IsSigned || isOldUnsigned
	switch kind := e.Type.V; {
	case !b.hasAny || b.isUnknown || isUnsigned:
	case kind == format.Int32 || kind == format.Int64:
		return appendPlainInt(nil, kind, b.ints[0]), appendPlainInt(nil, kind, b.ints[1])
	case kind == format.Float || kind == format.Double:
		return appendPlainFloat(nil, kind, b.floats[0]), appendPlainFloat(nil, kind, b.floats[1])
	case kind == format.ByteArray && converted.Valid && converted.V == deprecated.UTF8:
		return b.texts[0], b.texts[1]
	}
	return nil, nil
}
