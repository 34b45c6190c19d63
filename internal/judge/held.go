package judge

import (
	"context"
	"encoding/binary"
	"io"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/base/field"
	"github.com/snakeq/snakeq/internal/base/wire"
	"github.com/snakeq/snakeq/internal/input"
	"github.com/snakeq/snakeq/internal/output/record"
	"github.com/snakeq/snakeq/solver"
)

// heldRecords wait on a shelf, each with the number of its group of claims.
// With gob, they would take a third of a job's time.
type heldRecords struct {
	shelf
	count       int
	data, frame []byte
	// The types of fields stay in memory, since the records of a file share them.
	types       []*field.Type
	typeNumbers map[*field.Type]int
}

func (h *heldRecords) add(r *record.Record, group int) error {
	b := h.data[:0]
	b = append(b, r.Hash[:]...)
	expected := 0
	if r.Expected != nil {
		expected = *r.Expected
	}
	for _, n := range [...]int{group, r.Number, r.Index, r.Rows, r.Cols, r.Moves, expected, wire.Flags(r.Expected != nil, r.Cached)} {
		b = wire.AppendInt(b, n)
	}
	for _, text := range [...]string{r.Source, r.Member, r.ID, string(r.Outcome), r.Path, r.Error} {
		b = wire.AppendBytes(b, text)
	}
	b = wire.AppendBytes(b, r.Input.Grid.PBM())
	for _, f := range r.Input.Fields {
		b = wire.AppendBytes(wire.AppendBytes(b, f.Name), f.Fault)
		b = wire.AppendBytes(wire.AppendBytes(b, f.JSON), f.Stored)
		b = wire.AppendInt(wire.AppendInt(b, h.numberOf(f.Type)), wire.Flags(f.Binary, f.Infinite))
	}
	h.data, h.frame = b, wire.AppendBytes(h.frame[:0], b)
	h.count++
	return h.put(h.frame)
}

func (h *heldRecords) decode(d *wire.Decoder) (_ *record.Record, group int) {
	r := &record.Record{Row: new(record.Row), Input: new(input.Record)}
	copy(r.Hash[:], d.Take(len(r.Hash)))
	group, r.Number, r.Index, r.Rows, r.Cols, r.Moves = d.Int(), d.Int(), d.Int(), d.Int(), d.Int(), d.Int()
	expected, flags := d.Int(), d.Int()
	if flags&1 != 0 {
		r.Expected = &expected
	}
	r.Cached = flags&2 != 0
	r.Source, r.Member, r.ID, r.Outcome, r.Path, r.Error = d.Text(), d.Text(), d.Text(), solver.Outcome(d.Text()), d.Text(), d.Text()
	r.Input.Grid, _ = grid.FromPBM(d.Bytes()) // without bytes, it is zero
	for len(d.Rest) > 0 {
		f := field.Field{Name: d.Text(), Fault: d.Text(), JSON: d.Bytes()}
		if stored := d.Bytes(); len(stored) > 0 {
			f.Stored = stored
		}
		f.Type, flags = h.types[d.Size()], d.Int()
		f.Binary, f.Infinite = flags&1 != 0, flags&2 != 0
		r.Input.Fields = append(r.Input.Fields, f)
	}
	return r, group
}

func (h *heldRecords) numberOf(t *field.Type) int {
	number, isKnown := h.typeNumbers[t]
	if isKnown {
		return number
	}
	if h.typeNumbers == nil {
		h.typeNumbers = map[*field.Type]int{}
	}
	h.types, h.typeNumbers[t] = append(h.types, t), len(h.types)
	return len(h.types) - 1
}

// replay passes the records on, in order.
func (h *heldRecords) replay(ctx context.Context, see func(r *record.Record, group int) error) error {
	if err := h.flush(); err != nil {
		return err
	}
	in := h.reader()
	for i := 0; i < h.count && ctx.Err() == nil; i++ {
		size, err := binary.ReadVarint(in)
		if err != nil {
			return unreadShelf(err)
		}
		d := wire.Decoder{Rest: make([]byte, size)}
		if _, err := io.ReadFull(in, d.Rest); err != nil {
			return unreadShelf(err)
		}
		if err := see(h.decode(&d)); err != nil {
			return err
		}
	}
	return ctx.Err()
}
