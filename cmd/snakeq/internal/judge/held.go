package judge

import (
	"bufio"
	"context"
	"encoding/gob"
	"fmt"
	"io"
	"math"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/grid/gridfile"
	"github.com/snakeq/snakeq/internal/field"
	"github.com/snakeq/snakeq/internal/record"
	"github.com/snakeq/snakeq/internal/storage"
)

// heldRecords wait in a temporary file. The zero value has none.
type heldRecords struct {
	file    *storage.Temporary
	writer  *bufio.Writer
	encoder *gob.Encoder
	count   int
	latest  heldRecord
	// The types of fields stay in memory, since the records of a file share them.
	types       []*field.Type
	typeNumbers map[*field.Type]int
}

// A heldRecord has no pointers, since gob would drop one that points to zero.
type heldRecord struct {
	Row      record.Row
	Number   int
	Expected []int
	PBM      []byte
	Fields   []heldField
}

type heldField struct {
	Name, Fault      string
	JSON, Stored     []byte
	Binary, Infinite bool
	Type             int
}

func (h *heldRecords) add(r *record.Record) (err error) {
	if h.file == nil {
		if h.file, err = storage.CreateTemporary(""); err != nil {
			return err
		}
		h.writer, h.typeNumbers = bufio.NewWriterSize(h.file, 64<<10), map[*field.Type]int{}
		h.encoder = gob.NewEncoder(h.writer)
	}
	held := &h.latest
	*held = heldRecord{Row: *r.Row, Number: r.Number, Expected: held.Expected[:0], PBM: r.Input.Grid.PBM(), Fields: held.Fields[:0]}
	if r.Expected != nil {
		held.Row.Expected, held.Expected = nil, append(held.Expected, *r.Expected)
	}
	for _, f := range r.Input.Fields {
		held.Fields = append(held.Fields, heldField{
			Name: f.Name, Fault: f.Fault, JSON: f.JSON, Stored: f.Stored, Binary: f.Binary, Infinite: f.Infinite, Type: h.numberOf(f.Type),
		})
	}
	h.count++
	return h.encoder.Encode(held)
}

func (h *heldRecords) numberOf(t *field.Type) int {
	number, isKnown := h.typeNumbers[t]
	if !isKnown {
		number = len(h.types)
		h.types, h.typeNumbers[t] = append(h.types, t), number
	}
	return number
}

// replay passes the records on, in order.
func (h *heldRecords) replay(ctx context.Context, see func(*record.Record) error) error {
	if h.file == nil {
		return nil
	}
	if err := h.writer.Flush(); err != nil {
		return err
	}
	decoder := gob.NewDecoder(bufio.NewReaderSize(io.NewSectionReader(h.file, 0, math.MaxInt64), 64<<10))
	for i := 0; i < h.count && ctx.Err() == nil; i++ {
		var held heldRecord
		if err := decoder.Decode(&held); err != nil {
			return fmt.Errorf("reading a temporary file: %w", err)
		}
		if err := see(h.recordOf(&held)); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (h *heldRecords) recordOf(held *heldRecord) *record.Record {
	if held.Expected != nil {
		held.Row.Expected = &held.Expected[0]
	}
	input := new(gridfile.Record)
	input.Grid, _ = grid.FromPBM(held.PBM) // without bytes, it is zero
	for _, f := range held.Fields {
		input.Fields = append(input.Fields, field.Field{
			Name: f.Name, Fault: f.Fault, JSON: f.JSON, Stored: f.Stored, Binary: f.Binary, Infinite: f.Infinite, Type: h.types[f.Type],
		})
	}
	return &record.Record{Row: &held.Row, Input: input, Number: held.Number}
}

func (h *heldRecords) close() {
	if h.file != nil {
		h.file.Close()
	}
}
