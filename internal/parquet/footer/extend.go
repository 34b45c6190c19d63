package footer

import (
	"bytes"
	"encoding/binary"
	"io"
	"maps"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// The numbers of the fields that are read or changed, from parquet.thrift.
const (
	fileSchema, fileRows, fileGroups, fileKeyValues, fileOrders, fileEncryption = 2, 3, 4, 5, 7, 8
	elementName, elementChildren                                                = 4, 5
	groupChunks, groupBytes, groupRows, groupCompressedBytes                    = 1, 2, 3, 6
	chunkOtherFile, chunkMeta                                                   = 1, 3
	metaPath, metaSize, metaData, metaDictionary                                = 3, 7, 9, 11
	pairKey, pairValue                                                          = 1, 2
)

// pageIndexFields are dropped from every chunk, since some readers want them for all columns or for none.
var pageIndexFields = []int16{4, 5, 6, 7}

// A Table is a footer that can be given more columns.
type Table struct {
	// Start is the size of all that comes before the footer.
	Start int64
	// Columns are the names at the top of the schema.
	Columns []string
	// Rows has the count of each row group that has any.
	Rows []int64

	file   fields
	schema []value
	places []int // of Columns in schema
	groups []value
}

// ReadTable returns an error unless a file has all its columns in itself, and not encrypted.
func ReadTable(file io.ReaderAt, size int64) (*Table, error) {
	footer, err := ReadFooter(file, size, new(struct{}))
	if err != nil {
		return nil, err
	}
	t := &Table{Start: footer.Start, file: value{thrift.STRUCT, footer.data}.fields()}
	t.schema = t.file[fileSchema].items()
	var beneath int64 // elements that the current column has yet
	for i := 1; i < len(t.schema); i++ {
		element := t.schema[i].fields()
		if beneath == 0 {
			t.Columns, t.places, beneath = append(t.Columns, element[elementName].text()), append(t.places, i), 1
		}
		beneath += max(element[elementChildren].number(), 0) - 1
	}
	if _, isEncrypted := t.file[fileEncryption]; isEncrypted || len(t.Columns) == 0 || beneath != 0 {
		return nil, ErrDamaged
	}
	for _, stored := range t.file[fileGroups].items() {
		group := stored.fields()
		if rows := group[groupRows].number(); rows > 0 {
			t.Rows, t.groups = append(t.Rows, rows), append(t.groups, stored)
			if !allLieBefore(group[groupChunks].items(), t.Start) {
				return nil, ErrDamaged
			}
		}
	}
	return t, nil
}

func allLieBefore(chunks []value, end int64) bool {
	for _, stored := range chunks {
		chunk := stored.fields()
		meta := chunk[chunkMeta].fields()
		start := meta[metaData].number()
		if dictionary := meta[metaDictionary].number(); dictionary > 0 {
			start = min(start, dictionary)
		}
		if chunk[chunkOtherFile].text() != "" || meta[metaSize].number() > end-start {
			return false
		}
	}
	return true
}

// HasSchemaOf reports whether two tables have the same columns, of the same types.
func (t *Table) HasSchemaOf(other *Table) bool {
	return slices.EqualFunc(t.schema[1:], other.schema[1:], func(a, b value) bool { return bytes.Equal(a.data, b.data) })
}

// Extend returns the end of a file that has all before the table's footer, and then the chunks of more columns. added
// describes those, with the same rows in each row group, and has the file's metadata. names are for the table's own columns.
func (t *Table) Extend(names []string, added *format.FileMetaData) ([]byte, error) {
	data, err := thrift.Marshal(&compact, added)
	if err != nil {
		return nil, err
	}
	more, file := value{thrift.STRUCT, data}.fields(), maps.Clone(t.file)

	schema, newNames := slices.Clone(t.schema), map[string]string{}
	for i, place := range t.places {
		element := schema[place].fields()
		if old := element[elementName].text(); old != names[i] {
			newNames[old], element[elementName] = names[i], textValue(names[i])
			schema[place] = element.value()
		}
	}
	root := schema[0].fields()
	root.add(elementChildren, int64(added.Schema[0].NumChildren.V))
	schema[0] = root.value()
	file[fileSchema] = listValue(thrift.STRUCT, append(schema, more[fileSchema].items()[1:]...))

	groups := more[fileGroups].items()
	for i := range groups {
		groups[i] = joinGroups(t.groups[i].fields(), groups[i].fields(), newNames)
	}
	file[fileGroups] = listValue(thrift.STRUCT, groups)
	if orders := file[fileOrders].items(); orders != nil {
		file[fileOrders] = listValue(thrift.STRUCT, append(orders, more[fileOrders].items()...))
	}
	file[fileKeyValues] = listValue(thrift.STRUCT, more[fileKeyValues].items())

	return endOfFile(file), nil
}

func endOfFile(footer fields) []byte {
	end := footer.value().data
	return append(binary.LittleEndian.AppendUint32(end, uint32(len(end))), Magic...)
}

// WithoutRows returns a whole file that has the table's columns and metadata, and no row.
func (t *Table) WithoutRows() []byte {
	file := maps.Clone(t.file)
	file[fileGroups] = listValue(thrift.STRUCT, nil)
	file.add(fileRows, -file[fileRows].number())
	return append([]byte(Magic), endOfFile(file)...)
}

// Schema returns its elements, the root first.
func (t *Table) Schema() ([]format.SchemaElement, error) {
	elements := make([]format.SchemaElement, len(t.schema))
	for i, stored := range t.schema {
		if err := thrift.Unmarshal(&compact, stored.data, &elements[i]); err != nil {
			return nil, err
		}
	}
	return elements, nil
}

func joinGroups(group, added fields, newNames map[string]string) value {
	var chunks []value
	for _, stored := range group[groupChunks].items() {
		chunks = append(chunks, changeChunk(stored, newNames))
	}
	group[groupChunks] = listValue(thrift.STRUCT, append(chunks, added[groupChunks].items()...))
	group.add(groupBytes, added[groupBytes].number())
	group.add(groupCompressedBytes, added[groupCompressedBytes].number())
	return group.value()
}

func changeChunk(stored value, newNames map[string]string) value {
	chunk := stored.fields()
	meta := chunk[chunkMeta].fields()
	if path := meta[metaPath].items(); len(path) > 0 && newNames[path[0].text()] != "" {
		path[0] = textValue(newNames[path[0].text()])
		meta[metaPath] = listValue(thrift.BINARY, path)
	}
	for _, id := range pageIndexFields {
		delete(chunk, id)
	}
	chunk[chunkMeta] = meta.value()
	return chunk.value()
}
