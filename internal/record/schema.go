package record

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/snakeq/snakeq/internal/field"
)

// An orderedGroup keeps its fields in their order, where a parquet.Group sorts them.
type orderedGroup struct {
	parquet.Group
	names []string
}

func (g orderedGroup) Fields() []parquet.Field {
	fields := g.Group.Fields()
	slices.SortFunc(fields, func(a, b parquet.Field) int { return slices.Index(g.names, a.Name()) - slices.Index(g.names, b.Name()) })
	return fields
}

// A schemaBuilder notes the physical type of each leaf.
type schemaBuilder struct {
	leaves []parquet.Kind
	err    error
	lists  int // around the current node
}

// node makes everything optional but a map's keys, as Arrow does.
func (b *schemaBuilder) node(t *field.Type) parquet.Node {
	switch t.Kind {
	case field.Struct:
		g := orderedGroup{Group: parquet.Group{}}
		for i, item := range t.Items {
			g.Group[item.Name], g.names = parquet.Optional(b.node(&t.Items[i])), append(g.names, item.Name)
		}
		if len(g.Group) < len(g.names) {
			b.err = unfit(t.Name, "has two members of one name")
		}
		return g
	case field.List:
		b.lists++
		defer func() { b.lists-- }()
		return parquet.List(parquet.Optional(b.node(&t.Items[0])))
	case field.Map:
		return parquet.Map(b.node(&t.Items[0]), parquet.Optional(b.node(&t.Items[1])))
	case field.Cells:
		b.leaves = append(b.leaves, parquet.Int32)
		cell := parquet.Encoded(parquet.Int(8), &parquet.RLEDictionary)
		return parquet.List(parquet.Optional(parquet.List(parquet.Optional(cell))))
	}
	leaf := b.leaf(t)
	b.leaves = append(b.leaves, leaf.Type().Kind())
	if b.lists >= 2 && t.Kind == field.Int { // it may be the cells of a grid that is kept
		return parquet.Encoded(leaf, &parquet.RLEDictionary)
	}
	return parquet.Encoded(leaf, &parquet.Plain)
}

func (b *schemaBuilder) leaf(t *field.Type) parquet.Node {
	switch {
	case t.Leaf != nil:
		exact, err := typeOfElement(*t.Leaf)
		if err == nil {
			return parquet.Leaf(exact)
		}
		b.err = unfit(t.Name, "has a type that cannot be written")
	case t.Kind == field.Bool:
		return parquet.Leaf(parquet.BooleanType)
	case t.Kind == field.Int:
		return parquet.Int(64)
	case t.Kind == field.Float:
		return parquet.Leaf(parquet.DoubleType)
	case t.Kind == field.Any:
		return parquet.JSON()
	}
	return parquet.String()
}

// typeOfElement opens a file of one empty column, since parquet-go has no other way from an element to its type.
func typeOfElement(element format.SchemaElement) (_ parquet.Type, err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("the type is damaged")
		}
	}()
	root := format.SchemaElement{Name: "root", NumChildren: thrift.New[int32](1)}
	element.Name, element.RepetitionType = "leaf", thrift.New(format.Required)
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), &format.FileMetaData{Version: 1, Schema: []format.SchemaElement{root, element}})
	if err != nil {
		return nil, err
	}
	data := slices.Concat([]byte("PAR1"), footer, binary.LittleEndian.AppendUint32(nil, uint32(len(footer))), []byte("PAR1"))
	file, err := parquet.OpenFile(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	exact := file.Root().Column("leaf").Type()
	if element.LogicalType.Value != nil && exact.LogicalType() == nil {
		return nil, errors.New("parquet-go does not know the type")
	}
	return exact, nil
}
