package gen

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"strings"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/base/field"
	"github.com/snakeq/snakeq/internal/output/record"
)

// Formats are those that a dataset can have.
var Formats = []string{record.JSONL, record.CSV, record.Parquet, "pbm", "npy"}

type writer struct {
	add   func(index int, g grid.Grid, moves int) error
	close func() error
}

func (d *Dataset) newWriter(w io.Writer) (writer, error) {
	switch {
	case d.Format == "pbm":
		out := bufio.NewWriterSize(w, 256<<10)
		add := func(_ int, g grid.Grid, _ int) error {
			_, err := out.Write(g.PBM())
			return err
		}
		return writer{add, out.Flush}, nil
	case d.Format == "npy":
		return d.newStack(bufio.NewWriterSize(w, 256<<10))
	case d.Format == record.JSONL && !d.WithAnswers:
		out := record.NewGridLines(w)
		return writer{func(_ int, g grid.Grid, _ int) error { return out.Add(g) }, out.Close}, nil
	}
	return d.newTable(record.Target{Out: w, Format: d.Format})
}

func (d *Dataset) newTable(to record.Target) (writer, error) {
	type item struct{ index, moves int }
	columns := record.Columns[item]{
		{Name: "id", Kind: field.String, Value: func(it *item, v *field.Value) { v.SetText(fmt.Sprintf("seed%d-%d", d.Seed, it.index)) }},
		{Name: "grid", Kind: field.Cells, Value: func(_ *item, v *field.Value) { v.SetGrid() }},
		{Name: "expected", Kind: field.Int, Value: func(it *item, v *field.Value) { v.SetInt(it.moves) }},
	}
	if !d.WithAnswers {
		columns = columns[1:2]
	}
	out, err := record.NewWriter(to, columns.Types())
	if err != nil {
		return writer{}, err
	}
	var values []field.Value
	add := func(index int, g grid.Grid, moves int) error {
		values = columns.Values(values, &item{index, moves})
		return out.Add(values, g)
	}
	return writer{add, out.Close}, nil
}

// newStack writes one NumPy array of bytes.
func (d *Dataset) newStack(out *bufio.Writer) (writer, error) {
	const magic, alignment = "\x93NUMPY\x01\x00", 64
	header := fmt.Sprintf("{'descr': '|u1', 'fortran_order': False, 'shape': (%d, %d, %d), }", d.Count, d.rows.Min, d.cols.Min)
	header += strings.Repeat(" ", alignment-1-(len(magic)+2+len(header))%alignment) + "\n"
	_, err := out.Write(append(binary.LittleEndian.AppendUint16([]byte(magic), uint16(len(header))), header...))
	row := make([]byte, d.cols.Min)
	add := func(_ int, g grid.Grid, _ int) (err error) {
		for r := 0; r < g.Rows() && err == nil; r++ {
			for c := range row {
				row[c] = 0
				if g.Wall(r, c) {
					row[c] = 1
				}
			}
			_, err = out.Write(row)
		}
		return err
	}
	return writer{add, out.Flush}, err
}
