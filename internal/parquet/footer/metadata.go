package footer

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"slices"

	flatbuffers "github.com/google/flatbuffers/go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/snakeq/snakeq/internal/base/fault"
	"github.com/snakeq/snakeq/internal/base/field"
)

// A Column is one of a file that is made from a table.
type Column struct {
	Name string
	// From is its place among the table's columns, or else -1. It then has a Kind.
	From int
	Kind field.Kind
}

// arrowKey holds the types that Parquet has no words for, such as a list of fixed size or a time zone.
const arrowKey = "ARROW:schema"

// otherSchemaKeys repeat the old schema. A reader that trusts one would fail, or miss the new columns.
var otherSchemaKeys = []string{"org.apache.spark.sql.parquet.row.metadata", "parquet.avro.schema", "avro.schema"}

// changes reports whether a column is one of the table's under another name, or has the name of one and other values.
// pandas would then give it the type that the table's metadata has for that name.
func (t *Table) changes(c Column) bool {
	if c.From >= 0 {
		return c.Name != t.Columns[c.From]
	}
	return slices.ContainsFunc(t.Columns, func(name string) bool { return field.Fold(name) == field.Fold(c.Name) })
}

// Metadata returns the table's keys and values for a file of other columns. allOptional means that each of those may be null.
func (t *Table) Metadata(columns []Column, allOptional bool) (pairs []format.KeyValue) {
	dropped := otherSchemaKeys
	if slices.ContainsFunc(columns, t.changes) {
		dropped = append(slices.Clip(dropped), "pandas")
	}
	for _, stored := range t.file[fileKeyValues].items() {
		pair := format.KeyValue{Key: stored.fields()[pairKey].text(), Value: stored.fields()[pairValue].text()}
		var err error
		if pair.Key == arrowKey {
			// flatbuffers panics on damaged data.
			err = fault.Catch(func() (err error) {
				pair.Value, err = t.changeArrowSchema(pair.Value, columns, allOptional, dropped)
				return err
			})
		}
		if err == nil && !slices.Contains(dropped, pair.Key) {
			pairs = append(pairs, pair)
		}
	}
	return pairs
}

// The numbers of the slots and of the types, from Arrow's Message.fbs and Schema.fbs.
const (
	messageVersion, messageHeaderType, messageHeader               = 0, 1, 2
	schemaFields, schemaMetadata                                   = 1, 2
	fieldName, fieldNullable, fieldTypeType, fieldType             = 0, 1, 2, 3
	fieldDictionary, fieldChildren, fieldMetadata, fieldSlots      = 4, 5, 6, 7
	keyValueKey                                                    = 0
	intBits, intSigned                                             = 0, 1
	headerSchema, arrowInt, arrowString, arrowBool, arrowList byte = 1, 2, 5, 6, 12
)

// An arrowSchema is built around an old one, which it holds whole. Its fields point to the types in that, so it need not know them.
type arrowSchema struct {
	*flatbuffers.Builder
	oldStart flatbuffers.UOffsetT // offsets count from the end
}

var errNoArrowType = errors.New("a column has no known type in Arrow")

// changeArrowSchema also drops some keys from the schema's own copy of the metadata, which is the one that pyarrow reads.
func (t *Table) changeArrowSchema(encoded string, columns []Column, allOptional bool, dropped []string) (string, error) {
	const continuation = "\xff\xff\xff\xff" // old writers lack it
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return "", err
	}
	if string(data[:4]) == continuation {
		data = data[4:]
	}
	data = data[4:] // its length
	message := flatbuffers.Table{Bytes: data, Pos: flatbuffers.GetUOffsetT(data)}
	old := flatbuffers.Table{Bytes: data, Pos: target(message, messageHeader)}
	list := flatbuffers.UOffsetT(old.Offset(slot(schemaFields)))
	if message.GetByteSlot(slot(messageHeaderType), 0) != headerSchema || list == 0 || old.VectorLen(list) != len(t.Columns) {
		return "", ErrDamaged
	}

	s := arrowSchema{Builder: flatbuffers.NewBuilder(len(data))}
	s.Prep(8, len(data))
	for _, b := range slices.Backward(data) {
		s.PlaceByte(b)
	}
	s.oldStart = s.Offset()
	fields := make([]flatbuffers.UOffsetT, len(columns))
	for i, c := range columns {
		if c.From >= 0 {
			fields[i] = s.copyField(itemOf(old, list, c.From), c.Name, allOptional)
		} else if fields[i] = s.fieldOfKind(c.Name, c.Kind); fields[i] == 0 {
			return "", errNoArrowType
		}
	}
	vector := s.CreateVectorOfTables(fields)
	metadata := s.CreateVectorOfTables(s.pairsWithout(old, dropped))
	s.StartObject(schemaMetadata + 1)
	s.PrependUOffsetTSlot(schemaFields, vector, 0)
	s.PrependUOffsetTSlot(schemaMetadata, metadata, 0)
	schema := s.EndObject()
	s.StartObject(messageHeader + 1)
	s.PrependInt16Slot(messageVersion, message.GetInt16Slot(slot(messageVersion), 0), 0)
	s.PrependByteSlot(messageHeaderType, headerSchema, 0)
	s.PrependUOffsetTSlot(messageHeader, schema, 0)
	s.Finish(s.EndObject())
	built := s.FinishedBytes()
	return base64.StdEncoding.EncodeToString(append(binary.LittleEndian.AppendUint32([]byte(continuation), uint32(len(built))), built...)), nil
}

// pairsWithout returns the places of an old schema's keys and values, but for those of some keys.
func (s arrowSchema) pairsWithout(old flatbuffers.Table, dropped []string) (pairs []flatbuffers.UOffsetT) {
	list := flatbuffers.UOffsetT(old.Offset(slot(schemaMetadata)))
	if list == 0 {
		return nil
	}
	for i := range old.VectorLen(list) {
		pair := itemOf(old, list, i)
		key := flatbuffers.UOffsetT(pair.Offset(slot(keyValueKey)))
		if key != 0 && !slices.Contains(dropped, pair.String(pair.Pos+key)) {
			pairs = append(pairs, s.oldStart-pair.Pos)
		}
	}
	return pairs
}

// itemOf returns a table from a list of them. list is the offset of that in t.
func itemOf(t flatbuffers.Table, list flatbuffers.UOffsetT, i int) flatbuffers.Table {
	return flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(t.Vector(list) + flatbuffers.UOffsetT(4*i))}
}

func slot(number int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*number) }

// target returns the place that a slot points to, or 0.
func target(t flatbuffers.Table, number int) flatbuffers.UOffsetT {
	if offset := t.Offset(slot(number)); offset != 0 {
		return t.Indirect(t.Pos + flatbuffers.UOffsetT(offset))
	}
	return 0
}

// pointTo lets a slot of the current object point where that of an old one does.
func (s arrowSchema) pointTo(old flatbuffers.Table, number int) {
	if place := target(old, number); place != 0 {
		s.PrependUOffsetTSlot(number, s.oldStart-place, 0)
	}
}

func (s arrowSchema) copyField(old flatbuffers.Table, name string, isOptional bool) flatbuffers.UOffsetT {
	s.startField(name, isOptional || old.GetBoolSlot(slot(fieldNullable), false), old.GetByteSlot(slot(fieldTypeType), 0))
	for _, number := range []int{fieldType, fieldDictionary, fieldChildren, fieldMetadata} {
		s.pointTo(old, number)
	}
	return s.EndObject()
}

func (s arrowSchema) startField(name string, isOptional bool, kind byte) {
	text := s.CreateString(name)
	s.StartObject(fieldSlots)
	s.PrependUOffsetTSlot(fieldName, text, 0)
	s.PrependBoolSlot(fieldNullable, isOptional, false)
	s.PrependByteSlot(fieldTypeType, kind, 0)
}

// fieldOfKind returns 0 unless the kind is that of a column of snakeq's own.
func (s arrowSchema) fieldOfKind(name string, kind field.Kind) flatbuffers.UOffsetT {
	switch kind {
	case field.Bool:
		return s.newField(name, arrowBool, 0)
	case field.Int:
		return s.newField(name, arrowInt, 64)
	case field.String:
		return s.newField(name, arrowString, 0)
	case field.Cells:
		return s.newField(name, arrowList, 0, s.newField("element", arrowList, 0, s.newField("element", arrowInt, 8)))
	}
	return 0
}

func (s arrowSchema) newField(name string, kind byte, bits int32, children ...flatbuffers.UOffsetT) flatbuffers.UOffsetT {
	s.StartObject(intSigned + 1)
	s.PrependInt32Slot(intBits, bits, 0)
	s.PrependBoolSlot(intSigned, kind == arrowInt, false)
	details := s.EndObject()
	vector := s.CreateVectorOfTables(children)
	s.startField(name, true, kind)
	s.PrependUOffsetTSlot(fieldType, details, 0)
	s.PrependUOffsetTSlot(fieldChildren, vector, 0)
	return s.EndObject()
}
