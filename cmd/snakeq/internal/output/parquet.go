package output

import (
	"bytes"
	"encoding/base64"
	"io"
	"math/big"
	"slices"
	"strconv"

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

// A parquetTable takes each record apart, into the entries of its leaves.
type parquetTable struct {
	writer  *parquet.GenericWriter[any] // it is given only the values of columns
	columns []field.Type
	leaves  []parquet.Kind
	size    int // of the row group so far

	// These are of the current record.
	entries [][]parquet.Value // by leaf
	grid    grid.Grid
	isUnfit bool
}

func newParquet(out io.Writer, columns []field.Type) (*parquetTable, error) {
	var b schemaBuilder
	root := b.node(&field.Type{Kind: field.Struct, Items: columns})
	if b.err != nil {
		return nil, b.err
	}
	writer := parquet.NewGenericWriter[any](out, parquet.NewSchema("schema", root), parquet.Compression(&parquet.Snappy), parquet.DataPageVersion(1))
	return &parquetTable{writer: writer, columns: columns, leaves: b.leaves, entries: make([][]parquet.Value, len(b.leaves))}, nil
}

func (t *parquetTable) add(values [][]byte, g grid.Grid) error {
	t.grid = g
	leaf := 0
	for i, value := range values {
		leaf = t.shred(&t.columns[i], value, place{leaf: leaf})
		if t.isUnfit {
			return unfit(t.columns[i].Name, "has fractions, and a whole number that is too large to be stored among them")
		}
		t.size += len(value) + 8
	}
	for i, column := range t.writer.ColumnWriters() {
		if _, err := column.WriteRowValues(t.entries[i]); err != nil {
			return err
		}
		t.entries[i] = t.entries[i][:0]
	}
	t.size += 2 * len(g.PBM())
	if t.size < groupBytes {
		return nil
	}
	t.size = 0
	return t.writer.Flush()
}

func (t *parquetTable) close() error { return t.writer.Close() }

// A place has the first leaf of a value, the levels of its first entry if it is null, and the number of lists around it.
type place struct{ leaf, repetition, definition, lists int }

// inside returns the place of item i of the list that is here.
func (p place) inside(i int) place {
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

func (t *parquetTable) put(value parquet.Value, leaf, repetition, definition int) {
	t.entries[leaf] = append(t.entries[leaf], value.Level(repetition, definition, leaf))
}

// shred adds an optional value, and returns the leaf after its last.
func (t *parquetTable) shred(typ *field.Type, value []byte, at place) int {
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

func (t *parquetTable) shredItem(of *field.Type, item []byte, at place) {
	if of.Kind == field.List {
		t.shred(&of.Items[0], item, at)
		return
	}
	pair, ofKey := slices.Collect(field.Items(item)), at
	ofKey.definition-- // a key is required, so it adds no level
	at.leaf = t.shred(&of.Items[0], pair[0], ofKey)
	t.shred(&of.Items[1], pair[1], at)
}

func (t *parquetTable) shredGrid(at place) {
	entries := slices.Grow(t.entries[at.leaf], t.grid.Rows()*t.grid.Cols())
	cell := func(at place, wall int32) parquet.Value {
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
func (t *parquetTable) leafValue(typ *field.Type, value []byte, kind parquet.Kind) parquet.Value {
	switch {
	case typ.Kind == field.Any:
		var text bytes.Buffer
		w := behind{out: &text}
		_ = w.addValue(value, t.grid, func(b, part []byte) []byte { return append(b, part...) }) // memory cannot fail
		_ = w.close()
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

// A Converter takes whole lines of JSON, and writes them as Parquet.
type Converter struct {
	table  *parquetTable
	root   field.Type
	values [][]byte
}

// NewConverter is for lines whose members are among these columns, and have their types.
func NewConverter(out io.Writer, columns []field.Type) (*Converter, error) {
	table, err := newParquet(out, columns)
	return &Converter{table: table, root: field.Type{Items: columns}, values: make([][]byte, len(columns))}, err
}

func (c *Converter) Write(lines []byte) (int, error) {
	for line := range bytes.Lines(lines) {
		clear(c.values)
		for name, value := range field.Members(bytes.TrimSpace(line)) {
			c.values[c.root.Member(name)] = value
		}
		if err := c.table.add(c.values, grid.Grid{}); err != nil {
			return 0, err
		}
	}
	return len(lines), nil
}

// Close ends the Parquet.
func (c *Converter) Close() error { return c.table.close() }
