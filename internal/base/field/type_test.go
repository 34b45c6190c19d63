package field

import (
	"reflect"
	"testing"
)

func TestListsOfDigitsGetTheTypesOfOtherLists(t *testing.T) {
	list := func(item Type) Type { return Type{Kind: List, Items: []Type{item}} }
	ints, floats, mixed := list(Type{Kind: Int}), list(Type{Kind: Float}), list(Type{Kind: Any})
	for value, want := range map[string]Type{
		`[0]`: ints, `[0,1,9]`: ints, `[1,234]`: ints, `[-1,10]`: ints, `[1.5]`: floats, `[1e5]`: floats, `[1,"2"]`: mixed,
		`[]`: list(Type{}), `[[0,1],[1,0]]`: list(ints), `[[0],null,[],[1]]`: list(ints), `[[0],[1.5],[1]]`: list(floats), `[[0],1,[1]]`: mixed,
	} {
		if got := TypeOf([]byte(value)); !reflect.DeepEqual(got, want) {
			t.Errorf("%s has the type %+v, want %+v", value, got, want)
		}
	}
}
