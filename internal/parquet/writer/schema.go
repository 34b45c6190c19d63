package writer

import (
	"slices"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/snakeq/snakeq/internal/base/field"
)

// A node is a part of a column of Parquet, with the leaves that its values go to.
type node struct {
	*field.Type
	items  []node
	leaves []*leaf // all beneath it
	// present is the definition level at which it is not null. again is the repetition level of a list's later items.
	present, again byte
}

// A schemaBuilder lists the elements of a column, depth first.
type schemaBuilder struct {
	elements []format.SchemaElement
	encoder  *encoder
	weight   *int
	err      error
}

// A position is what the groups around an element make of it.
type position struct {
	path              []string
	repeated, defined byte
}

// add returns the position inside an element.
func (b *schemaBuilder) add(e format.SchemaElement, name string, how format.FieldRepetitionType, at position) position {
	e.Name, e.RepetitionType = name, thrift.New(how)
	b.elements, at.path = append(b.elements, e), append(slices.Clip(at.path), name)
	if how != format.Required {
		at.defined++
	}
	if how == format.Repeated {
		at.repeated++
	}
	return at
}

func group(children int) format.SchemaElement {
	return format.SchemaElement{NumChildren: thrift.New(int32(children))}
}

func annotated(e format.SchemaElement, converted deprecated.ConvertedType, logical format.LogicalTypeValue) format.SchemaElement {
	e.ConvertedType, e.LogicalType.Value = thrift.New(converted), logical
	return e
}

func physical(kind format.Type) format.SchemaElement {
	return format.SchemaElement{Type: thrift.New(kind)}
}

var (
	cellType = field.Type{Kind: field.Int, Leaf: new(annotated(physical(format.Int32), deprecated.Int8, &format.IntType{BitWidth: 8, IsSigned: true}))}
	gridType = field.Type{Kind: field.List, Items: []field.Type{{Kind: field.List, Items: []field.Type{cellType}}}}
)

func (b *schemaBuilder) node(t *field.Type, name string, at position) node {
	how := format.Optional
	if t.Required {
		how = format.Required
	}
	n := node{Type: t}
	switch t.Kind {
	case field.Cells:
		n = b.node(&gridType, name, at)
		n.Type = t
		return n
	case field.Struct:
		at = b.add(group(len(t.Items)), name, how, at)
		n.present = at.defined
		for i, item := range t.Items {
			n.items = append(n.items, b.node(&t.Items[i], item.Name, at))
			if t.Member(item.Name) < i {
				b.err = field.Unfit(name, "has two members of one name")
			}
		}
	case field.List:
		at = b.add(annotated(group(1), deprecated.List, new(format.ListType)), name, how, at)
		n.present, n.again = at.defined, at.repeated+1
		n.items = []node{b.node(&t.Items[0], "element", b.add(group(1), "list", format.Repeated, at))}
	case field.Map:
		at = b.add(annotated(group(1), deprecated.Map, new(format.MapType)), name, how, at)
		n.present, n.again = at.defined, at.repeated+1
		key, pair := t.Items[0], b.add(group(2), "key_value", format.Repeated, at)
		key.Required = true
		n.items = []node{b.node(&key, "key", pair), b.node(&t.Items[1], "value", pair)}
	default:
		at = b.add(leafElement(t), name, how, at)
		l := &leaf{repeated: at.repeated, defined: at.defined, holdsCells: at.repeated >= 2 && t.Kind == field.Int, weight: b.weight}
		l.element, l.path, l.encoder = leafElement(t), at.path, b.encoder
		n.present, n.leaves = at.defined, []*leaf{l}
	}
	for _, item := range n.items {
		n.leaves = append(n.leaves, item.leaves...)
	}
	return n
}

func leafElement(t *field.Type) format.SchemaElement {
	switch {
	case t.Leaf != nil:
		return *t.Leaf
	case t.Kind == field.Bool:
		return physical(format.Boolean)
	case t.Kind == field.Int:
		return annotated(physical(format.Int64), deprecated.Int64, &format.IntType{BitWidth: 64, IsSigned: true})
	case t.Kind == field.Float:
		return physical(format.Double)
	case t.Kind == field.Any:
		return annotated(physical(format.ByteArray), deprecated.Json, new(format.JsonType))
	}
	return annotated(physical(format.ByteArray), deprecated.UTF8, new(format.StringType))
}
