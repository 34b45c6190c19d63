package footer

import (
	"encoding/binary"
	"maps"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
)

// A value is a part of a footer, as it is stored. A footer is changed in this form, since parquet-go's
// structs do not give back what they were given: a count of nulls that was unknown would become 0.
// The methods take only what Decode has walked through, and treat a value of another type as empty.
type value struct {
	kind thrift.Type
	data []byte
}

// fields are those of a struct, by their numbers.
type fields map[int16]value

func (v value) walker() *walker { return &walker{in: compact.NewReaderFromBytes(v.data), data: v.data} }

func (w *walker) next(kind thrift.Type) value {
	start := w.in.BytesRead()
	_ = w.value(kind, 0) // it has been walked through before
	return value{kind, w.data[start:w.in.BytesRead()]}
}

func (v value) fields() fields {
	all, w := fields{}, v.walker()
	for id := int16(0); v.kind == thrift.STRUCT; {
		field, err := w.in.ReadField()
		if err != nil || field.Type == thrift.STOP {
			break
		}
		if field.Delta {
			field.ID += id
		}
		id = field.ID
		all[id] = value{kind: field.Type}
		if field.Type != thrift.TRUE && field.Type != thrift.FALSE {
			all[id] = w.next(field.Type)
		}
	}
	return all
}

func (v value) items() (all []value) {
	if v.kind != thrift.LIST {
		return nil
	}
	w := v.walker()
	list, _ := w.in.ReadList() // an error leaves no items
	for range list.Size {
		all = append(all, w.next(list.Type))
	}
	return all
}

func (v value) number() int64 {
	n, _ := binary.Varint(v.data)
	return n
}

func (v value) text() string {
	text, _ := v.walker().in.ReadString() // an error leaves none
	return text
}

// add changes a number, if the struct has it.
func (f fields) add(id int16, n int64) {
	if old, isThere := f[id]; isThere {
		f[id] = value{old.kind, binary.AppendVarint(nil, old.number()+n)}
	}
}

func textValue(text string) value {
	return value{thrift.BINARY, append(binary.AppendUvarint(nil, uint64(len(text))), text...)}
}

func (f fields) value() value {
	var data []byte
	var last int16
	for _, id := range slices.Sorted(maps.Keys(f)) {
		if step := id - last; step > 0 && step <= 15 {
			data = append(data, byte(step)<<4|byte(f[id].kind))
		} else {
			data = binary.AppendVarint(append(data, byte(f[id].kind)), int64(id))
		}
		data, last = append(data, f[id].data...), id
	}
	return value{thrift.STRUCT, append(data, byte(thrift.STOP))}
}

func listValue(kind thrift.Type, items []value) value {
	const longList = 15
	data := []byte{byte(min(len(items), longList))<<4 | byte(kind)}
	if len(items) >= longList {
		data = binary.AppendUvarint(data, uint64(len(items)))
	}
	for _, item := range items {
		data = append(data, item.data...)
	}
	return value{thrift.LIST, data}
}
