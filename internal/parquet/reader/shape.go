package reader

import (
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/snakeq/snakeq/internal/base/field"
)

// A shape is a part of the schema by what it means: a value, a list, a map or a struct.
type shape struct {
	kind   field.Kind
	name   string
	leaves []*leaf // all beneath it
	items  []shape

	isRequired bool
	isKeptGrid bool // it is or holds the grid, which is not marked
	// It is null if the definition level is below present. A list or a map is empty if that is
	// below filled, and goes on while the repetition level is again.
	present, filled, again byte
}

// shapeOf takes a repeated node for a list of itself.
func shapeOf(n *node) shape {
	if n.RepetitionType.V != format.Repeated {
		return shapeOfOne(n)
	}
	list := shape{name: n.Name, leaves: n.leaves, isRequired: true}
	return list.repeating(field.List, n, shapeOfOne(n))
}

func (s shape) repeating(kind field.Kind, n *node, items ...shape) shape {
	s.kind, s.items, s.filled, s.again = kind, items, n.defined, byte(len(n.lists))
	return s
}

// shapeOfOne follows the format's rules for lists and maps, old files' too.
func shapeOfOne(n *node) shape {
	s := shape{name: n.Name, leaves: n.leaves, present: n.defined, isRequired: n.RepetitionType.V != format.Optional}
	if len(n.children) == 0 {
		s.kind = n.fieldKind()
		return s
	}
	_, isList := n.LogicalType.Value.(*format.ListType)
	_, isMap := n.LogicalType.Value.(*format.MapType)
	isList, isMap = isList || n.isConverted(deprecated.List), isMap || n.isConverted(deprecated.Map, deprecated.MapKeyValue)
	switch inner := n.children[0]; {
	case len(n.children) > 1 || inner.RepetitionType.V != format.Repeated:
	case isMap && len(inner.children) == 2:
		key, value := shapeOf(inner.children[0]), shapeOf(inner.children[1])
		key.name, value.name = "key", "value"
		return s.repeating(field.Map, inner, key, value)
	case isList && len(inner.children) == 1 && inner.Name != "array" && !strings.HasSuffix(inner.Name, "_tuple"):
		return s.repeating(field.List, inner, shapeOf(inner.children[0]))
	case isList:
		return s.repeating(field.List, inner, shapeOfOne(inner))
	}
	s.kind = field.Struct
	for _, child := range n.children {
		s.items = append(s.items, shapeOf(child))
	}
	return s
}

// markGrid turns the part that is the grid into field.Cells.
func (s *shape) markGrid(grid *leaf) {
	isPicture := grid.isPicture() && len(s.items) <= 2 && slices.ContainsFunc(s.items, func(item shape) bool { return item.name == "bytes" })
	switch {
	case !slices.Contains(s.leaves, grid):
	case isPicture || s.kind != field.Struct && len(s.leaves) == 1:
		*s = shape{kind: field.Cells, name: s.name}
	case s.kind == field.Struct:
		var others []*leaf
		for i := range s.items {
			s.items[i].markGrid(grid)
			others = append(others, s.items[i].leaves...)
		}
		s.leaves = others
	}
}

func (s *shape) fieldType() field.Type {
	t := field.Type{Kind: s.kind}
	for _, item := range s.items {
		inner := item.fieldType()
		if inner.Required = item.isRequired && item.kind != field.Null && item.kind != field.Any; s.kind != field.List {
			inner.Name = item.name
		}
		t.Items = append(t.Items, inner)
	}
	if s.items == nil && s.kind != field.Cells {
		e := s.leaves[0].SchemaElement
		t.Leaf = &format.SchemaElement{
			Type: e.Type, TypeLength: e.TypeLength, ConvertedType: e.ConvertedType, Scale: e.Scale, Precision: e.Precision, LogicalType: e.LogicalType,
		}
	}
	return t
}

// fieldKind says Special for whatever JSON has no like of.
func (l *leaf) fieldKind() field.Kind {
	isInteger := l.Type.V == format.Int32 || l.Type.V == format.Int64
	isPlain := l.LogicalType.Value == nil && !l.ConvertedType.Valid
	switch logical := l.LogicalType.Value.(type) {
	case *format.NullType:
		return field.Null
	case *format.IntType:
		isPlain = logical.IsSigned || logical.BitWidth < 64
	}
	fitsInt64 := isPlain || l.isConverted(
		deprecated.Int8, deprecated.Int16, deprecated.Int32, deprecated.Int64, deprecated.Uint8, deprecated.Uint16, deprecated.Uint32,
	)
	switch {
	case l.Type.V == format.Boolean:
		return field.Bool
	case l.Type.V == format.Float || l.Type.V == format.Double || l.isHalf():
		return field.Float
	case isInteger && !l.isConverted(deprecated.Decimal) && fitsInt64:
		return field.Int
	case l.isJSON():
		return field.Any
	case l.isBytes() && (hasType[*format.StringType](l) || hasType[*format.EnumType](l) || l.isConverted(deprecated.UTF8, deprecated.Enum)):
		return field.String
	}
	return field.Special
}

func hasType[T format.LogicalTypeValue](l *leaf) bool {
	_, has := l.LogicalType.Value.(T)
	return has
}

func (l *leaf) isJSON() bool {
	return l.isBytes() && (hasType[*format.JsonType](l) || l.isConverted(deprecated.Json))
}

func (l *leaf) isHalf() bool {
	return hasType[*format.Float16Type](l) && l.Type.V == format.FixedLenByteArray && l.TypeLength.V == 2
}
