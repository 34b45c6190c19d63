package record

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"io"
	"reflect"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/base/field"
	"github.com/snakeq/snakeq/internal/parquet/footer"
)

// groupBytes bounds a row group, which waits in memory.
const groupBytes = 16 << 20

// A parquetWriter is a dataset whose columns keep their types. A column may come late, since
// the footer says where its chunks are. The row groups before it then get chunks of nulls.
type parquetWriter struct {
	out     countedWriter
	encoder encoder
	shredder
	// last is as for a spool. metadata, if set, returns the pairs for the footer.
	last     []string
	metadata func(columns []field.Type) []format.KeyValue

	columns []*parquetColumn
	current []field.Type     // of the records that are being added
	chosen  []*parquetColumn // for each of those, or nil
	groups  []int64          // the rows of each that has been written
	rows    int64            // of the current one
	weight  int              // of that

	headings []Heading // of the footer
}

type parquetColumn struct {
	field.Type
	declared *field.Type // what that was last compared with
	// These are set at its first value.
	root     node
	elements []format.SchemaElement
	rows     int64 // that it has in the current row group
}

func newParquet(to Target) *parquetWriter {
	return &parquetWriter{out: countedWriter{out: to.Out}, encoder: encoder{dir: to.Dir}}
}

func (w *parquetWriter) SetColumns(columns []field.Type) error {
	w.current, w.chosen = columns, make([]*parquetColumn, len(columns))
	return checkNames(columns)
}

// setAllColumns is SetColumns for columns that the file has even without records.
func (w *parquetWriter) setAllColumns(columns []field.Type) error {
	return cmp.Or(w.SetColumns(columns), w.declare(make([]Value, len(columns)), grid.Grid{}))
}

// declare makes sure that the file has a column for each value.
func (w *parquetWriter) declare(values []Value, g grid.Grid) error {
	for i := range values {
		v, t := &values[i], &w.current[i]
		if v.kind == fieldValue {
			if err := checkFit(t.Name, v.field, Parquet); err != nil {
				return err
			}
			if v.field == &gridField && g.Rows() == 0 && w.last == nil {
				continue // a column of only nulls, named grid, would hide the grids of another
			}
			t = cmp.Or(v.field.Type, t)
		}
		if w.chosen[i] == nil {
			w.chosen[i] = w.columnNamed(w.current[i].Name)
		}
		c := w.chosen[i]
		if c.declared == t || c.declared != nil && v.kind == absent {
			continue
		}
		own := *t
		if own.Name = c.Name; c.elements != nil && !reflect.DeepEqual(own, c.Type) {
			return unfit(c.Name, anotherType)
		}
		c.Type, c.declared = own, t
	}
	if len(w.columns) > maxColumns {
		return unfit(w.columns[maxColumns].Name, tooManyColumns)
	}
	return nil
}

func (w *parquetWriter) columnNamed(name string) *parquetColumn {
	if i := slices.IndexFunc(w.columns, func(c *parquetColumn) bool { return fold(c.Name) == fold(name) }); i >= 0 {
		return w.columns[i]
	}
	w.columns = append(w.columns, &parquetColumn{Type: field.Type{Name: name}})
	return w.columns[len(w.columns)-1]
}

func (w *parquetWriter) Add(values []Value, g grid.Grid) error {
	if err := w.addToGroup(values, g); err != nil || w.weight < groupBytes {
		return err
	}
	return w.endGroup()
}

func (w *parquetWriter) addToGroup(values []Value, g grid.Grid) error {
	if err := w.declare(values, g); err != nil {
		return err
	}
	w.grid = g
	for i, c := range w.chosen {
		if v := &values[i]; v.kind == absent || v.kind == fieldValue && g.Rows() == 0 && bytes.Equal(v.field.JSON, field.Grid) {
			continue
		}
		if err := w.catchUp(c); err != nil {
			return err
		}
		if w.addValue(&c.root, &values[i]); w.fault != "" {
			return unfit(c.Name, w.fault)
		}
		c.rows++
	}
	w.rows++
	w.weight++
	return nil
}

// catchUp gives a column a null for each record that it has missed.
func (w *parquetWriter) catchUp(c *parquetColumn) error {
	if c.elements == nil {
		b := schemaBuilder{encoder: &w.encoder, weight: &w.weight}
		c.root = b.node(new(c.Type), c.Name, position{})
		if c.elements = b.elements; b.err != nil {
			return b.err
		}
		for _, rows := range w.groups {
			if err := w.endChunks(c, rows); err != nil {
				return err
			}
		}
	}
	c.padTo(w.rows)
	return nil
}

func (c *parquetColumn) padTo(rows int64) {
	for ; c.rows < rows; c.rows++ {
		c.root.addNull(0, 0)
	}
}

func (w *parquetWriter) endChunks(c *parquetColumn, rows int64) error {
	weight := w.weight
	c.padTo(rows)
	c.rows, w.weight = 0, weight
	err := w.begin()
	for i := 0; i < len(c.root.leaves) && err == nil; i++ {
		err = c.root.leaves[i].endChunk(&w.out)
	}
	return err
}

func (w *parquetWriter) begin() (err error) {
	if w.out.offset == 0 {
		_, err = io.WriteString(&w.out, footer.Magic)
	}
	return err
}

func (w *parquetWriter) endGroup() error {
	for _, c := range w.columns {
		if c.elements == nil {
			continue
		}
		if err := w.endChunks(c, w.rows); err != nil {
			return err
		}
	}
	w.groups, w.rows, w.weight = append(w.groups, w.rows), 0, 0
	return nil
}

func (w *parquetWriter) Flush() error { return nil }

func (w *parquetWriter) Close() error {
	defer w.Abort()
	if len(w.columns) == 0 {
		w.columnNamed("grid").Kind = field.Cells // a table needs one
	}
	meta, err := w.footer()
	if err != nil {
		return err
	}
	data, err := thrift.Marshal(new(thrift.CompactProtocol), meta)
	if err = cmp.Or(err, w.begin()); err == nil {
		_, err = w.out.Write(append(binary.LittleEndian.AppendUint32(data, uint32(len(data))), footer.Magic...))
	}
	return err
}

// Abort frees the temporary files.
func (w *parquetWriter) Abort() {
	for _, c := range w.columns {
		for _, l := range c.root.leaves {
			l.free()
		}
	}
}

// footer writes all that is left before it.
func (w *parquetWriter) footer() (*format.FileMetaData, error) {
	for _, c := range w.columns {
		if err := w.catchUp(c); err != nil {
			return nil, err
		}
	}
	if w.rows > 0 {
		if err := w.endGroup(); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(w.columns, func(a, b *parquetColumn) int { return slices.Index(w.last, a.Name) - slices.Index(w.last, b.Name) })
	root := group(len(w.columns))
	root.Name = "schema"
	file := &format.FileMetaData{Version: 2, CreatedBy: "snakeq version 1.0.0", Schema: []format.SchemaElement{root}}
	for i, rows := range w.groups {
		file.NumRows, file.RowGroups = file.NumRows+rows, append(file.RowGroups, format.RowGroup{NumRows: rows, Ordinal: int16(i)})
	}
	var types []field.Type
	var names []string
	for _, c := range w.columns {
		file.Schema, types = append(file.Schema, c.elements...), append(types, c.Type)
		names = append(names, c.Name)
		for _, l := range c.root.leaves {
			file.ColumnOrders = append(file.ColumnOrders, format.ColumnOrder{Value: new(format.TypeDefinedOrder)})
			for i, chunk := range l.written {
				g := &file.RowGroups[i]
				g.Columns = append(g.Columns, chunk)
				g.TotalByteSize += chunk.MetaData.TotalUncompressedSize
				g.TotalCompressedSize += chunk.MetaData.TotalCompressedSize
			}
		}
	}
	w.headings = headingsOf(names, file.Schema)
	if w.metadata != nil {
		file.KeyValueMetadata = w.metadata(types)
	}
	return file, nil
}
