package footer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
)

// MaxNesting bounds the depth of a schema that is read.
const MaxNesting = 64

// TypeNames describes the type of each column of a schema, as in "list<int64>". Columns that a reader
// takes for one type get one description, however their writers have spelled it.
func TypeNames(schema []format.SchemaElement) (names []string) {
	for rest := schema[1:]; len(rest) > 0; {
		var name string
		name, rest = typeName(rest, 0, false)
		names = append(names, name)
	}
	return names
}

// typeName describes the first of some elements, and returns those after it and its children.
func typeName(elements []format.SchemaElement, depth int, isInList bool) (name string, rest []format.SchemaElement) {
	e, rest := &elements[0], elements[1:]
	_, isList := e.LogicalType.Value.(*format.ListType)
	isList = isList || e.ConvertedType.Valid && e.ConvertedType.V == deprecated.List
	isRepeated := e.RepetitionType.V == format.Repeated
	var members []string
	for len(members) < int(e.NumChildren.V) && len(rest) > 0 && depth < MaxNesting {
		member := rest[0].Name
		name, rest = typeName(rest, depth+1, isList)
		members = append(members, member+": "+name)
	}
	switch isWrapper := isList || isInList && isRepeated; {
	case len(members) == 0:
		name = leafName(e)
	case len(members) > 1 || !isWrapper:
		slices.Sort(members)
		name = "struct<" + strings.Join(members, ", ") + ">"
	}
	if isRepeated {
		name = "list<" + name + ">"
	}
	return name, rest
}

// convertedNames are for the types that a writer may give in the old way, or in the new.
var convertedNames = map[deprecated.ConvertedType]string{
	deprecated.UTF8: "string", deprecated.Json: "json", deprecated.Date: "date",
	deprecated.Int8: "int8", deprecated.Int16: "int16", deprecated.Int32: "int32", deprecated.Int64: "int64",
	deprecated.Uint8: "uint8", deprecated.Uint16: "uint16", deprecated.Uint32: "uint32", deprecated.Uint64: "uint64",
}

func leafName(e *format.SchemaElement) string {
	switch logical := e.LogicalType.Value.(type) {
	case nil:
	case *format.IntType:
		if logical.IsSigned {
			return fmt.Sprint("int", logical.BitWidth)
		}
		return fmt.Sprint("uint", logical.BitWidth)
	default:
		return strings.ToLower(fmt.Sprint(logical))
	}
	switch converted := e.ConvertedType.V; {
	case !e.ConvertedType.Valid:
		return strings.ToLower(e.Type.V.String())
	case converted == deprecated.Decimal:
		return fmt.Sprintf("decimal(%d,%d)", e.Precision.V, e.Scale.V)
	default:
		return cmp.Or(convertedNames[converted], fmt.Sprint("converted type ", int(converted)))
	}
}
