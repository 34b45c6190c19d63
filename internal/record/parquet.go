package record

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/field"
)

const (
	// maxParquetCells is there because the writer takes a record whole, and keeps several copies at 24 bytes a cell.
	maxParquetCells = 2048 * 2048
	// groupBytes bounds a row group, which waits in memory.
	groupBytes = 32 << 20
)

// A parquetWriter takes each record apart, into the entries of its leaves.
type parquetWriter struct {
	writer  *parquet.GenericWriter[any] // it is given only the values of columns
	columns []field.Type
	leaves  []parquet.Kind
	size    int // of the row group so far

	// These are of the current record.
	entries [][]parquet.Value // by leaf
	grid    grid.Grid
	isUnfit bool
}

func newParquet(out io.Writer, columns []field.Type, more ...parquet.WriterOption) (*parquetWriter, error) {
	var b schemaBuilder
	root := b.node(&field.Type{Kind: field.Struct, Items: columns})
	if b.err != nil {
		return nil, b.err
	}
	writer := parquet.NewGenericWriter[any](out, append(more, parquet.NewSchema("schema", root), parquet.Compression(&parquet.Snappy), parquet.DataPageVersion(1))...)
	return &parquetWriter{writer: writer, columns: columns, leaves: b.leaves, entries: make([][]parquet.Value, len(b.leaves))}, nil
}

func checkParquet(name string, f *field.Field, g grid.Grid) error {
	if g.Rows()*g.Cols() > maxParquetCells && (f.KeepsGrid || f.HoldsGrid()) {
		return unfit(name, fmt.Sprintf("has more than %d cells, over the limit for writing Parquet", maxParquetCells))
	}
	return nil
}

func (t *parquetWriter) Add(values []Value, g grid.Grid) error {
	if err := t.addToGroup(values, g); err != nil || t.size < groupBytes {
		return err
	}
	t.size = 0
	return t.writer.Flush()
}

func (t *parquetWriter) addToGroup(values []Value, g grid.Grid) error {
	t.grid = g
	leaf := 0
	for i := range values {
		if values[i].kind == fieldValue {
			if err := checkParquet(t.columns[i].Name, values[i].field, g); err != nil {
				return err
			}
		}
		leaf = t.addValue(&t.columns[i], &values[i], leaf)
		if t.isUnfit {
			return unfit(t.columns[i].Name, "has fractions, and a whole number that is too large to be stored among them")
		}
	}
	for i, column := range t.writer.ColumnWriters() {
		if _, err := column.WriteRowValues(t.entries[i]); err != nil {
			return err
		}
		t.entries[i] = t.entries[i][:0]
	}
	t.size += 2 * len(g.PBM())
	return nil
}

func (t *parquetWriter) Flush() error { return nil }

func (t *parquetWriter) Close() error { return t.writer.Close() }

// addValue adds a whole column's value, and returns the leaf after its last.
func (t *parquetWriter) addValue(typ *field.Type, v *Value, leaf int) int {
	var value parquet.Value
	t.size += 8
	switch v.kind {
	case absent:
		return t.shred(typ, nil, position{leaf: leaf})
	case fieldValue:
		t.size += len(v.field.JSON)
		return t.shred(typ, v.field.JSON, position{leaf: leaf})
	case intValue:
		value = parquet.Int64Value(int64(v.number))
	case boolValue:
		value = parquet.BooleanValue(v.number != 0)
	case hashValue:
		value = parquet.ByteArrayValue(v.appendPlain(nil))
		t.size += 2 * len(v.hash)
	case textValue:
		value = parquet.ByteArrayValue([]byte(strings.ToValidUTF8(v.text, "\ufffd")))
		t.size += len(v.text)
	}
	t.put(value, leaf, 0, 1)
	return leaf + 1
}

// A position has the first leaf of a value, the levels of its first entry if it is null, and the number of lists around it.
type position struct{ leaf, repetition, definition, lists int }

// inside returns the position of item i of the list that is here.
func (p position) inside(i int) position {
	p.definition, p.lists = p.definition+2, p.lists+1
	if i > 0 {
		p.repetition = p.lists
	}
	return p
}

func leavesOf(t *field.Type) (n int) {
	for i := range t.Items {
		n += leavesOf(&t.Items[i])
	}
	return max(n, 1)
}

func (t *parquetWriter) put(value parquet.Value, leaf, repetition, definition int) {
	t.entries[leaf] = append(t.entries[leaf], value.Level(repetition, definition, leaf))
}

// shred adds an optional value, and returns the leaf after its last.
func (t *parquetWriter) shred(typ *field.Type, value []byte, at position) int {
	end := at.leaf + leavesOf(typ)
	isEmpty := (typ.Kind == field.List || typ.Kind == field.Map) && string(value) == "[]"
	switch {
	case isEmpty || field.IsNull(value):
		if isEmpty {
			at.definition++
		}
		for leaf := at.leaf; leaf < end; leaf++ {
			t.put(parquet.Value{}, leaf, at.repetition, at.definition)
		}
	case typ.Kind == field.Cells:
		t.shredGrid(at)
	case typ.Kind == field.Struct:
		members := make([][]byte, len(typ.Items))
		for name, member := range field.Members(value) {
			members[typ.Member(name)] = member
		}
		at.definition++
		for i, member := range members {
			at.leaf = t.shred(&typ.Items[i], member, at)
		}
	case typ.Kind == field.List || typ.Kind == field.Map:
		for i, item := range slices.Collect(field.Items(value)) {
			t.shredItem(typ, item, at.inside(i))
		}
	default:
		t.put(t.leafValue(typ, value, t.leaves[at.leaf]), at.leaf, at.repetition, at.definition+1)
	}
	return end
}

func (t *parquetWriter) shredItem(of *field.Type, item []byte, at position) {
	if of.Kind == field.List {
		t.shred(&of.Items[0], item, at)
		return
	}
	pair, ofKey := slices.Collect(field.Items(item)), at
	ofKey.definition-- // a key is required, so it adds no level
	at.leaf = t.shred(&of.Items[0], pair[0], ofKey)
	t.shred(&of.Items[1], pair[1], at)
}

func (t *parquetWriter) shredGrid(at position) {
	entries := slices.Grow(t.entries[at.leaf], t.grid.Rows()*t.grid.Cols())
	cell := func(at position, wall int32) parquet.Value {
		return parquet.Int32Value(wall).Level(at.repetition, at.definition+1, at.leaf)
	}
	later := at.inside(0).inside(1)
	for r := range t.grid.Rows() {
		first := at.inside(r).inside(0)
		free, wall := cell(first, 0), cell(first, 1)
		for c := range t.grid.Cols() {
			if c == 1 {
				free, wall = cell(later, 0), cell(later, 1)
			}
			if t.grid.Wall(r, c) {
				entries = append(entries, wall)
			} else {
				entries = append(entries, free)
			}
		}
	}
	t.entries[at.leaf] = entries
}

// leafValue reads a value whose form its type has been checked against.
func (t *parquetWriter) leafValue(typ *field.Type, value []byte, kind parquet.Kind) parquet.Value {
	switch {
	case typ.Kind == field.Any:
		var text bytes.Buffer
		w := buffer{out: &text}
		_ = w.addField(value, t.grid, func(b, part []byte) []byte { return append(b, part...) }) // memory cannot fail
		_ = w.Close()
		return parquet.ByteArrayValue(text.Bytes())
	case kind == parquet.Boolean:
		return parquet.BooleanValue(value[0] == 't')
	case kind == parquet.Int32 || kind == parquet.Int64:
		n, _ := strconv.ParseInt(string(value), 10, 64)
		if kind == parquet.Int32 {
			return parquet.Int32Value(int32(n)) // an unsigned one keeps its bits
		}
		return parquet.Int64Value(n)
	case kind == parquet.Float:
		number, _ := strconv.ParseFloat(string(value), 32)
		return parquet.FloatValue(float32(number))
	case kind == parquet.Double:
		if n, err := strconv.ParseInt(string(value), 10, 64); err == nil {
			_, accuracy := new(big.Float).SetInt64(n).Float64()
			t.isUnfit = t.isUnfit || accuracy != big.Exact
		}
		number, _ := strconv.ParseFloat(string(value), 64)
		return parquet.DoubleValue(number)
	case typ.Kind == field.Special:
		raw, _ := base64.StdEncoding.AppendDecode(nil, field.Unquote(value))
		return kind.Value(raw)
	}
	return parquet.ByteArrayValue(field.Unquote(value))
}
