// Package writer writes Parquet: a new file, or the copy of one with more columns.
package writer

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

// A Writer writes a file whose columns keep their types. A column may come late, since
// the footer says where its chunks are. The row groups before it then get chunks of nulls.
type Writer struct {
	// Last names the columns that come after all others, in their order. If it is set, a grid that is null has its column too.
	Last []string
	// Metadata, if set, returns the keys and values of the footer.
	Metadata func(columns []field.Type) []format.KeyValue

	out     countedWriter
	encoder encoder
	shredder

	columns []*column
	current []field.Type // of the records that are being added
	chosen  []*column    // for each of those, or nil
	groups  []int64      // the rows of each that has been written
	rows    int64        // of the current one
	weight  int          // about the bytes of its values

	headings []Heading // of the footer
}

type column struct {
	field.Type
	declared *field.Type // the type of its latest value, which need not be compared again
	// These are set at its first value.
	root     node
	elements []format.SchemaElement
	rows     int64 // that it has in the current row group
}

// Capacity is what Parquet can hold.
var Capacity = field.Capacity{Bytes: true, Infinities: true}

// New returns a writer that keeps any temporary files in a folder, or in the usual one if that is empty.
func New(out io.Writer, tempDir string) *Writer {
	return &Writer{out: countedWriter{out: out}, encoder: encoder{dir: tempDir}}
}

// SetColumns gives those of the next records.
func (w *Writer) SetColumns(columns []field.Type) error {
	w.current, w.chosen = columns, make([]*column, len(columns))
	return field.CheckNames(columns)
}

// SetAllColumns is SetColumns for columns that the file has even without records.
func (w *Writer) SetAllColumns(columns []field.Type) error {
	if err := w.SetColumns(columns); err != nil {
		return err
	}
	return w.Declare(make([]field.Value, len(columns)), grid.Grid{})
}

// Declare makes sure that the file has a column for each value.
func (w *Writer) Declare(values []field.Value, g grid.Grid) error {
	for i := range values {
		v, t := &values[i], &w.current[i]
		if v.Kind == field.FieldValue {
			if err := Capacity.Check(t.Name, v.Field); err != nil {
				return err
			}
			if v.IsOwnGrid() && g.Rows() == 0 && w.Last == nil {
				continue // a column of only nulls, named grid, would hide the grids of another
			}
			t = cmp.Or(v.Field.Type, t)
		}
		if w.chosen[i] == nil {
			w.chosen[i] = w.columnNamed(w.current[i].Name)
		}
		c := w.chosen[i]
		if c.declared == t || c.declared != nil && v.Kind == field.Absent {
			continue
		}
		own := *t
		own.Name = c.Name
		if c.elements != nil && !reflect.DeepEqual(own, c.Type) {
			return field.Unfit(c.Name, field.AnotherType)
		}
		c.Type, c.declared = own, t
	}
	if len(w.columns) > field.MaxColumns {
		return field.Unfit(w.columns[field.MaxColumns].Name, field.TooManyColumns)
	}
	return nil
}

func (w *Writer) columnNamed(name string) *column {
	if i := slices.IndexFunc(w.columns, func(c *column) bool { return field.Fold(c.Name) == field.Fold(name) }); i >= 0 {
		return w.columns[i]
	}
	w.columns = append(w.columns, &column{Type: field.Type{Name: name}})
	return w.columns[len(w.columns)-1]
}

// Add takes a value for each column. The grid may be zero, and is then null.
func (w *Writer) Add(values []field.Value, g grid.Grid) error {
	if err := w.addToGroup(values, g); err != nil || w.weight < groupBytes {
		return err
	}
	return w.endGroup()
}

func (w *Writer) addToGroup(values []field.Value, g grid.Grid) error {
	if err := w.Declare(values, g); err != nil {
		return err
	}
	w.grid = g
	for i, c := range w.chosen {
		v := &values[i]
		isMissingGrid := v.Kind == field.FieldValue && g.Rows() == 0 && bytes.Equal(v.Field.JSON, field.Grid)
		if v.Kind == field.Absent || isMissingGrid {
			continue
		}
		if err := w.catchUp(c); err != nil {
			return err
		}
		w.addValue(&c.root, v)
		if w.fault != "" {
			return field.Unfit(c.Name, w.fault)
		}
		c.rows++
	}
	w.rows++
	w.weight++
	return nil
}

// catchUp gives a column a null for each record that it has missed.
func (w *Writer) catchUp(c *column) error {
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

func (c *column) padTo(rows int64) {
	for ; c.rows < rows; c.rows++ {
		c.root.addNull(0, 0)
	}
}

func (w *Writer) endChunks(c *column, rows int64) error {
	weight := w.weight
	c.padTo(rows)
	c.rows, w.weight = 0, weight
	err := w.begin()
	for i := 0; i < len(c.root.leaves) && err == nil; i++ {
		err = c.root.leaves[i].endChunk(&w.out)
	}
	return err
}

func (w *Writer) begin() (err error) {
	if w.out.offset == 0 {
		_, err = io.WriteString(&w.out, footer.Magic)
	}
	return err
}

// endGroup writes the first column first, even if it has had no value. Spark reads a row
// group only if that column's offset, plus half of the group's size, lies in the file.
func (w *Writer) endGroup() error {
	w.sortColumns()
	if err := w.catchUp(w.columns[0]); err != nil {
		return err
	}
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

// sortColumns puts them in the order of the file. The first keeps its place once a row group has been written.
func (w *Writer) sortColumns() {
	movable := w.columns[min(len(w.groups), 1):]
	slices.SortStableFunc(movable, func(a, b *column) int { return slices.Index(w.Last, a.Name) - slices.Index(w.Last, b.Name) })
}

// Headings returns the columns that a closed file has.
func (w *Writer) Headings() []Heading { return w.headings }

// Flush has nothing to pass on, since a file cannot be read without its footer.
func (w *Writer) Flush() error { return nil }

// Close writes the footer.
func (w *Writer) Close() error {
	defer w.Abort()
	if len(w.columns) == 0 {
		w.columnNamed("grid").Kind = field.Cells // a table needs one
	}
	meta, err := w.footer()
	if err != nil {
		return err
	}
	data, err := thrift.Marshal(new(thrift.CompactProtocol), meta)
	if err != nil {
		return err
	}
	if err := w.begin(); err != nil {
		return err
	}
	_, err = w.out.Write(append(binary.LittleEndian.AppendUint32(data, uint32(len(data))), footer.Magic...))
	return err
}

// Abort frees the temporary files.
func (w *Writer) Abort() {
	for _, c := range w.columns {
		for _, l := range c.root.leaves {
			l.free()
		}
	}
}

// footer writes the rows that are left, and returns the footer that describes the file.
func (w *Writer) footer() (*format.FileMetaData, error) {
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
	w.sortColumns()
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
	if w.Metadata != nil {
		file.KeyValueMetadata = w.Metadata(types)
	}
	return file, nil
}
