// Command arrowtool lets tests use Apache Arrow's Parquet reader and writer. It is a
// module of its own, so that snakeq does not depend on Arrow.
//
//	arrowtool read FILE...  prints each column's type and values, as one JSON object; the files must have one schema
//	arrowtool write FILE    writes a sample that has grids, and columns of many types
package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
)

func main() {
	var err error
	switch args := os.Args[1:]; {
	case len(args) >= 2 && args[0] == "read":
		err = read(args[1:])
	case len(args) == 2 && args[0] == "write":
		err = write(args[1])
	default:
		log.Fatal("usage: arrowtool read FILE... | write FILE")
	}
	if err != nil {
		log.Fatal(err)
	}
}

type column struct {
	Type   string
	Values []json.RawMessage
}

func read(names []string) error {
	columns := map[string]column{}
	var schema string
	for _, name := range names {
		data, err := os.ReadFile(name)
		if err != nil {
			return err
		}
		table, err := pqarrow.ReadTable(context.Background(), bytes.NewReader(data), nil, pqarrow.ArrowReadProperties{}, memory.DefaultAllocator)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		// DuckDB declares some columns required in a file where they have no nulls.
		own := strings.NewReplacer(", nullable", "", " nullable", "").Replace(table.Schema().String())
		if schema = cmp.Or(schema, own); own != schema {
			return fmt.Errorf("%s has the %s\nand the files before it have the %s", name, own, schema)
		}
		if err := addValues(columns, table); err != nil {
			return err
		}
	}
	return json.NewEncoder(os.Stdout).Encode(columns)
}

func addValues(columns map[string]column, table arrow.Table) error {
	for i, f := range table.Schema().Fields() {
		c := column{Type: f.Type.String(), Values: columns[f.Name].Values}
		for _, chunk := range table.Column(i).Data().Chunks() {
			for row := range chunk.Len() {
				value, err := json.Marshal(chunk.GetOneForMarshal(row))
				if err != nil {
					return err
				}
				c.Values = append(c.Values, value)
			}
		}
		columns[f.Name] = c
	}
	return nil
}

const sample = `[
	{"maze": [[0,0,1],[0,0,0]], "small": -8, "unsigned": 4000000000, "huge": "18446744073709551615", "single": 0.1, "double": 2, "half": 1.5,
	 "flag": true, "text": "é\n\"", "blob": "AP8=", "day": "2024-02-29", "time": "2024-02-29T12:00:00.123456Z", "price": "-12.34",
	 "lists": [[1,null],[],null], "record": {"z": 1, "a": ["x"]}, "counts": [{"key":"k","value":1},{"key":"l","value":null}],
	 "records": [{"z": 1, "a": []}, null, {"z": null, "a": ["y","z"]}]},
	{"maze": [[0,0],[0,0]]},
	{"maze": [[0,0],[0,0]], "lists": [], "record": {"z": null, "a": null}, "counts": [], "records": [], "text": ""}
]`

func write(name string) error {
	numbers := arrow.PrimitiveTypes
	record := arrow.StructOf(optional("z", numbers.Int16), optional("a", arrow.ListOf(arrow.BinaryTypes.String)))
	schema := arrow.NewSchema([]arrow.Field{
		optional("maze", arrow.ListOf(arrow.ListOf(numbers.Int64))), optional("small", numbers.Int8), optional("unsigned", numbers.Uint32),
		optional("huge", numbers.Uint64), optional("single", numbers.Float32), optional("double", numbers.Float64),
		optional("half", arrow.FixedWidthTypes.Float16), optional("flag", arrow.FixedWidthTypes.Boolean),
		optional("text", arrow.BinaryTypes.String), optional("blob", arrow.BinaryTypes.Binary), optional("day", numbers.Date32),
		optional("time", arrow.FixedWidthTypes.Timestamp_us), optional("price", &arrow.Decimal128Type{Precision: 20, Scale: 2}),
		optional("lists", arrow.ListOf(arrow.ListOf(numbers.Int32))), optional("record", record),
		optional("counts", arrow.MapOf(arrow.BinaryTypes.String, numbers.Int64)), optional("records", arrow.ListOf(record)),
	}, nil)
	rows, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(sample))
	if err != nil {
		return err
	}
	file, err := os.Create(name)
	if err != nil {
		return err
	}
	return pqarrow.WriteTable(array.NewTableFromRecords(schema, []arrow.RecordBatch{rows}), file, 2, nil, pqarrow.DefaultWriterProps())
}

func optional(name string, t arrow.DataType) arrow.Field {
	return arrow.Field{Name: name, Type: t, Nullable: true}
}
