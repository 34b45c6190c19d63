package field

import (
	"bytes"
	"math"
	"reflect"
	"slices"
	"strconv"

	"github.com/parquet-go/parquet-go/format"
)

// A Kind is the kind of a Type.
type Kind byte

// The kinds.
const (
	Null Kind = iota // no value has shown more
	Bool
	Int
	Float
	String
	Cells  // the record's grid
	List   // of its one item
	Struct // of its items
	Any    // JSON that no other kind fits
	// Special is a type that only Parquet has, such as a time. It is stored as an integer, or as bytes in base64.
	Special
	// Map has a key and a value as its items. It is stored as a list of pairs.
	Map
)

// A Type is what the values of a column have in common.
type Type struct {
	Kind  Kind
	Name  string // in its Struct
	Items []Type
	// Leaf is the exact type, if it came from Parquet.
	Leaf *format.SchemaElement
	// Required is for an item that Parquet has declared never to be null.
	Required bool
}

// Parquet's readers refuse a schema that is much deeper or wider.
const maxDepth, maxMembers = 16, 1000

// TypeOf returns the type of a Field's JSON.
func TypeOf(value []byte) Type { return typeOf(value, 0) }

func typeOf(value []byte, depth int) Type {
	switch {
	case IsNull(value):
		return Type{}
	case value[0] == gridMark:
		return Type{Kind: Cells}
	case value[0] == '"':
		return Type{Kind: String}
	case value[0] == 't' || value[0] == 'f':
		return Type{Kind: Bool}
	case depth == maxDepth:
		return Type{Kind: Any}
	case value[0] == '[':
		return listOf(value, depth)
	case value[0] == '{':
		return structOf(value, depth)
	}
	return Type{Kind: numberKind(value)}
}

func listOf(list []byte, depth int) Type {
	if isDigitList(list) {
		return Type{Kind: List, Items: []Type{{Kind: Int}}}
	}
	var item Type
	hasHadDigits := false
	for v := range Items(list) {
		isDigits := isDigitList(v)
		if isDigits && hasHadDigits {
			continue // it has the type of an earlier one
		}
		hasHadDigits = hasHadDigits || isDigits
		item, _ = Merge(item, typeOf(v, depth+1)) // only Parquet's own types can fail
	}
	return Type{Kind: List, Items: []Type{item}}
}

// isDigitList reports whether a value is a list such as [0,1,0]. Most of those are rows of a grid that is kept, so they have short cuts.
func isDigitList(value []byte) bool {
	if len(value) < 3 || len(value)%2 == 0 || value[0] != '[' {
		return false
	}
	for i := 1; i < len(value); i += 2 {
		if value[i]-'0' > 9 || i > 1 && value[i-1] != ',' {
			return false
		}
	}
	return true
}

func structOf(object []byte, depth int) Type {
	t := Type{Kind: Struct}
	for name, v := range Members(object) {
		if t.Member(name) >= 0 || len(t.Items) == maxMembers {
			return Type{Kind: Any}
		}
		member := typeOf(v, depth+1)
		member.Name = name
		t.Items = append(t.Items, member)
	}
	if len(t.Items) == 0 {
		return Type{Kind: Any}
	}
	return t
}

func numberKind(number []byte) Kind {
	if _, err := strconv.ParseInt(string(number), 10, 64); err == nil {
		return Int
	}
	value, err := strconv.ParseFloat(string(number), 64)
	if err == nil && (bytes.ContainsAny(number, ".eE") || math.IsNaN(value) || math.IsInf(value, 0)) {
		return Float
	}
	return Any
}

// Member returns the place of a struct's member, or -1.
func (t *Type) Member(name string) int {
	return slices.IndexFunc(t.Items, func(item Type) bool { return item.Name == name })
}

// Merge returns a type for the values of both, under the first one's name. It fails if that would have to be Any, and one is not JSON.
func Merge(a, b Type) (_ Type, ok bool) {
	a.Required = a.Required && b.Required
	b.Required = a.Required
	if min(a.Kind, b.Kind) == Cells && max(a.Kind, b.Kind) == List {
		a, b = a.asList(), b.asList()
	}
	sameLeaf := a.Leaf == b.Leaf || reflect.DeepEqual(a.Leaf, b.Leaf)
	switch {
	case b.Kind == Null, a.Kind == b.Kind && a.Items == nil && sameLeaf:
		return a, true
	case a.Kind == Null:
		b.Name = a.Name
		return b, true
	case a.Kind == b.Kind && a.Items == nil && a.Kind != Special:
		return Type{Kind: a.Kind, Name: a.Name}, true
	case min(a.Kind, b.Kind) == Int && max(a.Kind, b.Kind) == Float:
		return Type{Kind: Float, Name: a.Name}, true
	case a.Kind == b.Kind && a.Items != nil && hasSameMembers(a, b):
		return mergeItems(a, b)
	}
	return Type{Kind: Any, Name: a.Name}, a.isJSON() && b.isJSON()
}

// asList returns the type that a grid has as JSON.
func (t *Type) asList() Type {
	if t.Kind != Cells {
		return *t
	}
	return Type{Kind: List, Name: t.Name, Required: t.Required, Items: []Type{{Kind: List, Items: []Type{{Kind: Int}}}}}
}

// hasSameMembers is needed because a struct cannot tell a member that is missing from one that is null.
func hasSameMembers(a, b Type) bool {
	return len(a.Items) == len(b.Items) && !slices.ContainsFunc(a.Items, func(item Type) bool { return b.Member(item.Name) < 0 })
}

func mergeItems(a, b Type) (_ Type, ok bool) {
	a.Items = slices.Clone(a.Items)
	for i, item := range a.Items {
		if a.Items[i], ok = Merge(item, b.Items[b.Member(item.Name)]); !ok {
			return a, false
		}
	}
	return a, true
}

// HasGrid reports whether the record's grid is in the type, at any depth.
func (t *Type) HasGrid() bool {
	return t.Kind == Cells || slices.ContainsFunc(t.Items, func(item Type) bool { return item.HasGrid() })
}

func (t *Type) isJSON() bool {
	return t.Kind < Special && !slices.ContainsFunc(t.Items, func(item Type) bool { return !item.isJSON() })
}
