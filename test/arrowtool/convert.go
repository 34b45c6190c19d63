package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
)

// groupCells is about how many cells a row group has.
const groupCells = 32_000_000

// A form is one way to store grids. Each of a grid's rows has a byte, 0 or 1, for each cell.
type form struct {
	fields []arrow.Field
	codec  compress.Compression
	add    func(to *array.RecordBuilder, index int, rows [][]byte)
}

var cells = form{
	fields: []arrow.Field{optional("id", arrow.PrimitiveTypes.Int64), optional("grid", arrow.ListOf(arrow.ListOf(arrow.PrimitiveTypes.Int64)))},
	codec:  compress.Codecs.Snappy,
	add: func(to *array.RecordBuilder, index int, rows [][]byte) {
		to.Field(0).(*array.Int64Builder).Append(int64(index))
		grids := to.Field(1).(*array.ListBuilder)
		lists := grids.ValueBuilder().(*array.ListBuilder)
		numbers := lists.ValueBuilder().(*array.Int64Builder)
		grids.Append(true)
		for _, row := range rows {
			lists.Append(true)
			for _, cell := range row {
				numbers.Append(int64(cell))
			}
		}
	},
}

// rowStrings draws each maze with spaces and #. Its second list stands for a solution, and has two letters for each row.
var rowStrings = form{
	fields: []arrow.Field{optional("maze", arrow.ListOf(arrow.BinaryTypes.String)), optional("steps", arrow.ListOf(arrow.BinaryTypes.String))},
	codec:  compress.Codecs.Zstd,
	add: func(to *array.RecordBuilder, _ int, rows [][]byte) {
		mazes, steps := to.Field(0).(*array.ListBuilder), to.Field(1).(*array.ListBuilder)
		mazes.Append(true)
		steps.Append(true)
		for _, row := range rows {
			steps.ValueBuilder().(*array.StringBuilder).AppendValues([]string{"RD"[row[0]:][:1], "DR"[row[1]:][:1]}, nil)
			for c, cell := range row {
				row[c] = " #"[cell]
			}
			mazes.ValueBuilder().(*array.StringBuilder).BinaryBuilder.Append(row)
		}
	},
}

// convert leaves dictionaries and the size of pages as Arrow has them by default.
func convert(name string, as form) error {
	file, err := os.Create(name)
	if err != nil {
		return err
	}
	schema := arrow.NewSchema(as.fields, nil)
	w, err := pqarrow.NewFileWriter(schema, file, parquet.NewWriterProperties(parquet.WithCompression(as.codec)), pqarrow.NewArrowWriterProperties(pqarrow.WithStoreSchema()))
	if err != nil {
		return err
	}
	in, group := bufio.NewReader(os.Stdin), array.NewRecordBuilder(memory.DefaultAllocator, schema)
	for index := 0; ; index++ {
		rows, err := readPBM(in)
		if err != nil {
			return err
		}
		count := group.Field(0).Len()
		if count > 0 && (rows == nil || count*len(rows)*len(rows[0]) >= groupCells) {
			if err := w.Write(group.NewRecordBatch()); err != nil {
				return err
			}
		}
		if rows == nil {
			return w.Close()
		}
		as.add(group, index, rows)
	}
}

// readPBM returns nil at the end.
func readPBM(in *bufio.Reader) ([][]byte, error) {
	if _, err := in.Peek(1); errors.Is(err, io.EOF) {
		return nil, nil
	}
	var height, width int
	if _, err := fmt.Fscanf(in, "P4\n%d %d\n", &width, &height); err != nil {
		return nil, err
	}
	rows, bits := make([][]byte, height), make([]byte, (width+7)/8)
	for r := range rows {
		if _, err := io.ReadFull(in, bits); err != nil {
			return nil, err
		}
		rows[r] = make([]byte, width)
		for c := range width {
			rows[r][c] = bits[c/8] >> (7 - c%8) & 1
		}
	}
	return rows, nil
}
